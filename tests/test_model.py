"""Fitting, the kernels under it, and the model file."""

import json
import signal
import struct
import subprocess
import sys
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alsobought as ab
from alsobought.kernels import habits as habit
from alsobought.orders import Rows, ids
from alsobought.orders.index import Index
from alsobought.orders.rows import codes
from alsobought.recommender.ease import Ease
from alsobought.recommender.forest import Forest
from alsobought.recommender.links import Links, best_of, singles
from alsobought.recommender.statistics import Statistics
from alsobought.recommender.timeline import in_sequence
from tests.shops import letters, lines, skewed

pytestmark = pytest.mark.kernels
MODELS = Path(__file__).parent / "models"
WIDTH = 9
ragged = st.lists(st.lists(st.integers(0, WIDTH - 1), unique=True), min_size=WIDTH, max_size=WIDTH)
shops = st.lists(
    st.tuples(st.integers(1, 5), st.lists(st.integers(0, 7), min_size=1, max_size=4, unique=True)),
    min_size=1,
    max_size=20,
)


def rows(lists):
    return Rows.from_sizes(codes([len(each) for each in lists]), codes(sum(lists, [])))  # noqa: RUF017


def dense(links):
    out = np.zeros((len(links.rows), WIDTH))
    out[links.rows.owners(), links.rows.items] = links.weights
    return out


@given(ragged, ragged, ragged, st.integers(1, 10), st.integers(0, 99))
def test_links_equal_dense_algebra(table, seeds, others, n, seed):
    rng = np.random.default_rng(seed)
    table, seeds = (
        Links(each, singles(rng.integers(1, 4, len(each.items))))
        for each in (rows(table), rows(seeds))
    )
    sums, asked, scale = dense(seeds) @ dense(table), rows(others), singles(rng.random(WIDTH) < 0.8)
    out = np.empty(len(asked.items), np.float32)
    table.sums(seeds, asked, np.zeros(WIDTH, np.float32), out)
    assert out.tolist() == sums[asked.owners(), asked.items].tolist()

    heaviest = ((dense(seeds) > 0)[:, :, None] * dense(table)).max(axis=1)
    found = np.append(table.weights, 0)[table.strongest(seeds.rows, asked, WIDTH)]
    assert found.tolist() == heaviest[asked.owners(), asked.items].tolist()

    expected = sums * scale
    expected[asked.owners(), asked.items] = 0
    np.put_along_axis(expected, np.argsort(-expected, kind="stable")[:, n:], 0, axis=1)
    assert (dense(table.best(seeds, asked, scale, n)) == expected).all()
    assert (dense(best_of(singles(sums), codes(range(WIDTH)), asked, scale, n)) == expected).all()
    assert asked.within(table.rows).tolist() == [
        bool(dense(table)[row, item]) for row, items in enumerate(others) for item in items
    ]


@given(shops)
def test_habits_equal_their_definitions(shop):
    known = Statistics(in_sequence(ab.read_orders(lines(shop))), 10)
    everyone, own = codes(range(len(known.histories))), known.histories
    found = known.habits(everyone, own)
    for row, customer, product in zip(found, own.owners(), own.items, strict=True):
        who, what = known.orders.customers[int(customer)], known.orders.products[int(product), 0]
        mine = [basket for each, basket in shop if each == who][::-1]
        ago = [i for i, basket in enumerate(mine) if what in basket]
        expected = {
            habit.TIMES: len(ago),
            habit.SLOW: sum(0.9**i for i in ago),
            habit.FAST: sum(0.6**i for i in ago),
            habit.PORTION: sum(0.9**i / len(mine[i]) for i in ago),
            habit.RUNS: sum(0.9**i for i in ago if i - 1 in ago),
            habit.FIRST: ago[-1],
            habit.BEFORE: [*ago, 999][1],
            habit.LAST: ago[0],
        }
        assert row[list(expected)] == pytest.approx(list(expected.values()), rel=1e-5)


def test_ease_equals_its_closed_form():
    baskets = rows(skewed(0, 300, 40, 5))
    bought = np.zeros((300, 40))
    bought[baskets.owners(), baskets.items] = 1
    inverse = np.linalg.inv(bought.T @ bought + 75 * np.eye(40))
    expected = bought @ (np.eye(40) - inverse / inverse.diagonal())
    ease = Ease.fitted(baskets, 40)
    assert ease.sums(Links.even(baskets)) == pytest.approx(expected[:, ease.products], abs=1e-4)


@pytest.mark.parametrize("leaves", [2, 24, 32])
def test_the_forest_kernel_equals_lightgbm(leaves):
    rng = np.random.default_rng(leaves)
    table = singles(np.c_[rng.normal(size=(3001, 4)), rng.integers(0, 3, 3001)])
    bought = table[:, 0] * table[:, 1] + table[:, 4] > rng.normal(size=3001)
    settings = {"objective": "binary", "num_leaves": leaves, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(table, bought), 30)
    out, odd = np.zeros(3001, np.float32), np.arange(1, 3001, 2)
    Forest.of(booster).score(singles(table.T), odd, out)
    expected = booster.predict(table, raw_score=True, num_threads=1)
    assert out[odd] == pytest.approx(expected[odd], abs=1e-4) and not out[::2].any()


@given(shops, st.integers(1, 4), st.lists(st.integers(0, 8), max_size=2))
def test_the_neighbour_model_is_the_exact_method(shop, k, cart):
    model = ab.fit(lines(shop), method="neighbours", k=k)
    expected = ab.collaborative_filtering(lines(shop), k=k, n=4, customers=[1, 2, 9], cart=cart)
    assert ab.recommend(model, n=4, customers=[1, 2, 9], cart=cart).equals(expected)


@pytest.mark.parametrize(
    ("column", "names"),
    [([7, 10**18], False), (["007", "Ann@X.org", "é", "b"], False), (["Straße", "ﬁg"], True)],
)
def test_one_id_is_found_as_many_are(column, names):
    typed = [7, "7.0", "07", "007", 10**18, " ann@x.ORG", "e\u0301", "B", "STRASSE", "fig", None]
    index = Index(pl.Series(column), names=names)
    found = ids.find(pl.Series(column), typed, names=names).tolist()
    assert [next(iter(index.find(each)), -1) for each in typed] == found


def test_every_character_has_one_key():
    characters = [chr(code) for code in range(33, 0x1F200) if chr(code).isprintable()]
    for names, pattern in ((True, "A{}b"), (False, "A{}b"), (False, "A{}@b")):
        column = pl.Series([pattern.format(each) for each in characters])
        assert ids.id_keys(column, names=names).to_list() == Index(column, names=names).keys
    orders = ab.read_orders({"order": [1, 2], "product name": ["ᾳ tea", "ΑΙ tea"]})  # noqa: RUF001
    assert orders.width == 1 and orders.match_products("ᾼ TEA") == [0]


def test_a_small_shop_gets_a_simpler_method_and_is_told(caplog):
    assert ab.fit(ab.sample_shop(customers=30)).method == "ease"
    assert ab.fit(letters("ab, ac")).method == "rules"
    assert caplog.text.count("simpler method") == 2


@pytest.mark.parametrize("basket", [lambda c, i: [c % 7], lambda c, i: [(3 * c + i) % 50, 60 + i]])
def test_the_ranker_learns_from_shops_with_no_novelty_or_no_repeats(basket):
    model = ab.fit(lines([(c, basket(c, i)) for c in range(300) for i in range(5)]))
    assert model.method == "ranker"
    assert model.recommend(1, [2], n=5, kind="any")["score"].is_finite().sum() == 5


@pytest.mark.parametrize(
    "options", [{"n": 0}, {"n": None}, {"kind": "old"}, {"max_per_aisle": 0}, {"max_per_aisle": 1}]
)
def test_bad_requests(options):
    with pytest.raises(ab.AlsoboughtError, match=next(iter(options))):
        ab.fit(letters("ab")).recommend(**options)


def test_bought_together_gives_the_rules(grocer):
    found = ab.fit(grocer, method="rules").bought_together("garlic", 5)
    rules = ab.association_rules(grocer, antecedent="Garlic", min_count=3, sort="confidence")
    expected = rules.select("count", "confidence", "lift").head(5).rows()
    assert [(row["count"], row["confidence"], row["lift"]) for row in found] == expected


@pytest.fixture
def saved(tmp_path):
    ab.fit(lines([(1, "ab"), (2, "ac")]), method="ease").save(tmp_path / "shop.model")
    return tmp_path / "shop.model"


def test_a_damaged_model_is_refused(saved):
    whole, expected = saved.read_bytes(), ab.load(saved).recommend(1)
    for place in [*range(40), *range(40, len(whole), 53)]:
        saved.write_bytes(whole[:place])
        with pytest.raises(ab.InputError, match="damaged"):
            ab.load(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            assert ab.load(saved).recommend(1).equals(expected)  # the bit was padding
        except ab.InputError as error:
            assert "damaged" in str(error) or "newer" in str(error)


def test_a_newer_format_is_refused(saved):
    whole = saved.read_bytes()
    saved.write_bytes(whole[:16] + struct.pack("<I", 2) + whole[20:])
    with pytest.raises(ab.InputError, match="newer release"):
        ab.load(saved)


def test_a_loaded_model_outlives_its_file(saved):
    model, expected = ab.load(saved), ab.load(saved).recommend(1)
    saved.write_bytes(b"")
    assert model.recommend(1).equals(expected)


def test_killed_while_saving_leaves_the_old_model(saved):
    before = saved.read_bytes()
    script = (
        "import os, sys, alsobought as ab; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "ab.fit([['x', 'y']]).save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == -signal.SIGKILL
    assert saved.read_bytes() == before


def test_a_model_keeps_nothing_that_it_does_not_need(file, tmp_path):
    path = file("order,customer,item,phone,address\n1,7,tea,555-0100,Elm Road\n", "secret/o.csv")
    ab.fit(path, keep_columns="phone").save(tmp_path / "m")
    assert not any(word in (tmp_path / "m").read_bytes() for word in (b"555-", b"Elm", b"secret"))


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.model")), ids=lambda path: path.stem)
def test_models_of_every_released_format_open(path):
    model = ab.load(path)
    for request, expected in json.loads(path.with_suffix(".json").read_text()):
        found = model.answer(**request).rows
        assert found == [row | {"score": pytest.approx(row["score"], rel=1e-3)} for row in expected]


def test_the_command_line(cli, grocer, tmp_path, file):
    grocer.write_csv(data := tmp_path / "shop.csv")
    model = tmp_path / "shop.model"
    assert "method ease" in cli("fit", data, "-o", model, "--method", "ease").stderr
    assert len(cli("recommend", model).stdout.splitlines()) == 1 + 10 * grocer.n_unique(
        "customer_id"
    )
    stock = file("Bananas\nGarlic\n\nnever sold\n", "stock.txt")
    asked = ["--customer", 1007, "--cart", "Garlic", "--kind", "any", "--only-file", stock]
    for source in ([model], [data, "--method", "ease"]):
        found = pl.read_csv(cli("recommend", *source, *asked).stdout.encode())
        assert found["name"].to_list() == ["Bananas"]
    assert "already fitted" in cli("recommend", model, "-k", 3, status=2).stderr
    assert "not overwritten" in cli("fit", data, "-o", data, status=2).stderr
    assert "damaged" in cli("recommend", file("", "empty.model"), status=2).stderr


def test_a_reason_tells_namesakes_apart():
    shop = {
        "order": [1, 1, 2, 3],
        "sku": ["A", "J", "B", "J"],
        "item": ["tea", "jam", "tea", "jam"],
    }
    for source in (shop, ab.fit(shop)):
        assert ab.recommend(source, cart="A", n=1)["reason"][0] == "in 100% of orders with tea (A)"
    assert ab.fit(shop).answer(cart="J").rows[0]["reason"] == "in 50% of orders with jam"
    nearly = ab.fit([["a", "b"]] * 299 + [["a"]])
    assert nearly.answer(cart="a").rows[0]["reason"] == "in over 99% of orders with a"


def test_products_withheld_at_fitting_are_never_offered(tmp_path):
    ab.fit(lines([(1, "ap"), (1, "bp"), (2, "acp")]), exclude="p").save(tmp_path / "m")
    model = ab.load(tmp_path / "m")
    for kind in ("new", "again", "any"):
        assert "p" not in model.recommend_all([1, 2, None], kind=kind, only=list("abcp"))["product"]


def test_numpy_numbers_are_numbers(tmp_path):
    shop, two = lines([(1, "ab"), (1, "ac"), (2, "ad")]), np.int64(2)
    model = ab.fit(shop, method="neighbours", k=two)
    model.save(tmp_path / "m")
    assert model.recommend(two, n=two).height == 2
    assert (
        ab.evaluate(shop, methods="neighbours", n=two, k=np.arange(1, 3), tasks="next").height == 2
    )
    assert ab.association_rules(shop, min_count=two - 1, max_size=two).height == 6
    with pytest.raises(ab.OptionError, match="give customers"):
        ab.recommend(model, customer=1)


def test_an_undated_order_keeps_its_place():
    shop = {"order": [1, 2, 3, 4], "customer": [7] * 4, "item": list("abcd")}
    orders = ab.read_orders(shop | {"date": ["2026-01-09", "2026-01-01", None, "2026-01-05"]})
    assert in_sequence(orders).details["order"].to_list() == [2, 3, 4, 1]
