"""One contract that every method keeps."""

import multiprocessing
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import alsobought as ab
from alsobought.recommender.methods import METHODS
from tests import naive
from tests.shops import letters, lines

pytestmark = pytest.mark.kernels
KINDS = ("new", "again", "any")
WHO, CART = 1007, ["Spaghetti", "Garlic"]


@pytest.fixture(scope="module", params=METHODS)
def model(request, grocer):
    fitted = ab.fit(grocer, method=request.param)
    assert fitted.method == request.param
    return fitted


def names(model, *args, **options):
    return model.recommend(*args, **options)["name"].to_list()


def history(grocer, customer):
    return set(grocer.filter(customer_id=customer)["product_name"])


@pytest.mark.parametrize("customer", [WHO, None, "nobody"])
@pytest.mark.parametrize("cart", [[], CART])
@pytest.mark.parametrize("kind", KINDS)
def test_lists_hold_all_that_qualifies_and_nothing_else(model, grocer, customer, cart, kind):
    mine = history(grocer, customer if customer == WHO else 0)
    everything = set(grocer["product_name"])
    pool = {"new": everything - mine, "again": mine, "any": everything}[kind] - {*cart, "Bananas"}
    table = model.recommend(customer, cart, ["Bananas"], 1000, kind)
    assert table.columns == ["customer", "rank", "product", "name", "score", "source", "reason"]
    assert sorted(table["name"]) == sorted(pool)
    assert table["rank"].to_list() == list(range(1, len(pool) + 1))
    assert table["reason"].str.starts_with("unknown customer").all() or customer != "nobody"
    for n in (1, 5, 10):
        assert model.recommend(customer, cart, ["Bananas"], n, kind).equals(table.head(n))


@pytest.mark.parametrize("kind", KINDS)
def test_filters_do_not_reorder_or_shorten(model, kind):
    whole = names(model, WHO, CART, n=1000, kind=kind)
    assert names(model, WHO, CART, whole[:1], 2, kind) == whole[1:3]
    assert names(model, WHO, CART, n=4, kind=kind, only=whole[::3] + CART) == whole[::3][:4]
    assert names(model, WHO, only=[]) == []


@pytest.mark.parametrize(("most", "n"), [(1, 10), (2, 10), (1, 1000), (3, 60)])
def test_max_per_aisle(model, grocer, most, n):
    aisle, seen, expected = dict(grocer.select("product_name", "aisle").rows()), Counter(), []
    for name in names(model, WHO, CART, n=1000):
        seen[aisle[name]] += 1
        expected += [name] * (seen[aisle[name]] <= most)
    assert names(model, WHO, CART, n=n, max_per_aisle=most) == expected[:n]


@pytest.mark.parametrize("options", [{}, {"kind": "any", "max_per_aisle": 1, "n": 30}])
def test_many_lists_equal_single_ones(model, options):
    customers, carts = [*range(1001, 1300), None], [[], CART, ["Bananas"]] * 100
    one_by_one = [model.recommend(*each, **options) for each in zip(customers, carts, strict=True)]
    assert model.recommend_all(customers, carts, **options).equals(pl.concat(one_by_one))
    assert model.recommend_all([], **options).equals(one_by_one[0].clear())


def test_unknown_products_are_ignored_and_reported(model, caplog):
    assert names(model, WHO, [*CART, "Moon Rock"]) == names(model, WHO, CART)
    assert "Moon Rock" in caplog.text
    answer = model.answer("1007.0", [" spaghetti", -5])
    assert (answer.known_customer, answer.unknown_products) == (True, [-5])


def test_every_reason_is_true(model, grocer):
    baskets = grocer.group_by("order_id", "customer_id", "date").agg("product_name").rows()
    everyone = naive.histories([(customer, basket) for _, customer, _, basket in baskets])
    today, checked = grocer["date"].max().date(), set()
    customers = [*range(1001, 1013), None]
    carts = [CART, []] * 6 + [CART]
    table = pl.concat(model.recommend_all(customers, carts, kind=kind, n=12) for kind in KINDS)
    for customer, name, reason in table.select("customer", "name", "reason").rows():
        numbers = [float(each) for each in re.findall(r"[\d.]+", reason)]
        mine = [(when.date(), basket) for _, who, when, basket in baskets if who == customer]
        if "%" in reason:
            other = reason.partition(" with ")[2]
            among = [basket for *_, basket in baskets if not other or other in basket]
            share = 100 * sum(name in basket for basket in among) / len(among)
            assert numbers[0] == pytest.approx(share, abs=0.5 if share > 9 else 0.05)
        elif "similar" in reason:
            near = naive.neighbours(everyone, customer, int(numbers[1]))
            assert numbers == [sum(name in everyone[other] for other, *_ in near), len(near)]
        elif "every" in reason:
            days = sorted({day for day, basket in mine if name in basket})
            gap, ago = (days[-1] - days[0]).days / (len(days) - 1), (today - days[-1]).days
            assert numbers == [pytest.approx(gap, abs=0.5), ago][: 1 + bool(ago)]
        else:
            times = sum(name in basket for _, basket in mine)
            assert (numbers or [1, 1]) == [times, len(mine)]
        checked.add(re.sub(r"[\d.]+| with .*", "", reason))
    assert len(checked) >= 3


def test_lines_in_any_sequence_and_any_threads_give_one_model(model, grocer):
    again = ab.fit(grocer.sample(fraction=1, shuffle=True, seed=1), method=model.method, threads=1)
    assert again.recommend_all(kind="any").equals(model.recommend_all(kind="any"))


@pytest.mark.parametrize("mapped", [False, True])
def test_a_saved_model_gives_the_same_lists(model, tmp_path, mapped):
    model.save(tmp_path / "m")
    loaded = ab.load(tmp_path / "m", mapped=mapped)
    loaded.warm()
    for kind in KINDS:
        options = {"kind": kind, "max_per_aisle": 3}
        assert loaded.recommend_all(**options).equals(model.recommend_all(**options))
    assert loaded.recommend(cart=CART).equals(model.recommend(cart=CART))
    assert loaded.bought_together("Garlic") == model.bought_together("Garlic")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_a_forked_child(model):
    def ask(customer):
        return model.recommend(customer, CART).rows()

    asked = [*range(1001, 1040), None, "nobody"]
    expected = [ask(customer) for customer in asked]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, asked)) == expected
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    context.Process(target=lambda: theirs.send(list(map(ask, asked))), daemon=True).start()
    assert ours.poll(30) and ours.recv() == expected


@pytest.mark.parametrize("method", METHODS)
def test_the_small_cases(method):
    def offers(baskets, *args, **options):
        shop = lines(list(enumerate(letters(baskets), 1)))
        return ab.fit(shop, method=method).recommend(*args, **options)["product"].to_list()

    assert offers("a, a, a, b, b, c", exclude="a", n=2) == ["b", "c"]
    assert offers("ab, ab, ac", cart="a", exclude="b") == ["c"]
    assert offers("ac, bc, abc", cart=["a", "b"]) == ["c"]
    assert offers("a", 1) == []
    staples = ab.fit(lines([(1, "ma"), (1, "mb"), (2, "abc"), (2, "ab")]), method=method)
    assert staples.recommend(1, kind="again")["product"][0] == "m"
    assert "m" not in staples.recommend(1)["product"]
