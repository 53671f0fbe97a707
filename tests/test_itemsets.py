import re
from itertools import combinations
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

import alsobought as ab
from alsobought.kernels.families import TOO_MANY_SETS
from alsobought.mining.families import Families
from alsobought.orders.rows import Rows, codes
from tests import naive
from tests.shops import letters, skewed

pytestmark = pytest.mark.kernels
baskets = st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=8), min_size=1, max_size=25)
kinds = st.sampled_from(["all", "closed", "maximal"])


def found(data, **options):
    table = ab.frequent_itemsets(data, **options)
    assert table["count"].is_sorted(descending=True)
    return sorted(table.select("products", "count").rows())


@given(baskets, st.integers(1, 4), kinds, st.integers(1, 3), st.none() | st.integers(0, 3))
def test_equals_brute_force(shop, count, kind, smallest, more):
    largest = None if more is None else smallest + more
    expected = naive.itemsets(shop, count, kind, smallest, largest)
    assert found(shop, min_count=count, kind=kind, min_size=smallest, max_size=largest) == expected


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize(("orders", "products", "count"), [(6000, 60, 3), (3000, 900, 2)])
def test_equals_brute_force_on_many_orders(kind, orders, products, count):
    shop = [basket[-7:] for basket in skewed(1, orders, products, 4)]
    assert found(shop, min_count=count, kind=kind) == naive.itemsets(shop, count, kind)


@given(baskets, st.integers(1, 30), st.sampled_from(["all", "closed"]), st.integers(1, 2))
def test_top_is_the_start_of_everything(shop, top, kind, smallest):
    everything = ab.frequent_itemsets(shop, min_count=1, kind=kind, min_size=smallest)
    assert ab.frequent_itemsets(shop, top=top, kind=kind, min_size=smallest).equals(
        everything.head(top)
    )


@pytest.mark.parametrize("kind", ["all", "closed"])
@pytest.mark.parametrize("size", [2, None])
def test_the_sequence_depends_on_nothing_but_the_orders(kind, size):
    shop = [basket[-8:] for basket in skewed(2, 20_000, 3000, 5)]
    low = ab.frequent_itemsets(shop, min_count=2, kind=kind, max_size=size)
    other = ab.frequent_itemsets(
        [basket[::-1] for basket in shop[::-1]], min_count=3, kind=kind, max_size=size, threads=5
    )
    assert other.equals(low.head(other.height)) and low["count"][other.height] == 2


@given(baskets, kinds)
def test_exclude_acts_as_if_never_sold(shop, kind):
    gone = shop[0][0]
    rest = [[product for product in basket if product != gone] for basket in shop]
    table = ab.frequent_itemsets(shop, min_count=1, kind=kind, exclude=gone)
    assert sorted(table.select("products", "count").rows()) == naive.itemsets(rest, 1, kind)
    assert table["support"].to_list() == [count / len(shop) for count in table["count"]]


def test_support_of_maximal_sets():
    table = ab.frequent_itemsets(letters("xy, xz, z"), min_count=1, kind="maximal")
    assert sorted(table.rows()) == [
        (["x", "y"], ["x", "y"], 1, 1 / 3),
        (["x", "z"], ["x", "z"], 1, 1 / 3),
    ]


def test_one_huge_basket():
    huge = [list(range(30))]
    assert len(found(huge, min_count=1, min_size=2, max_size=2)) == 435
    with pytest.raises(ab.LimitError, match=r"max_size=3.*kind='closed'"):
        found(huge, min_count=1)
    with pytest.raises(ab.LimitError, match="max_size=3"):
        ab.association_rules(huge, min_count=1, max_size=None)


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_closed_and_maximal_do_not_list_everything(kind):
    shop = [list(range(200)), list(range(100, 300))] * 2
    sizes = sorted(len(products) for products, _ in found(shop, min_count=2, kind=kind))
    assert sizes == {"closed": [100, 200, 200], "maximal": [200, 200]}[kind]


def test_maximal_does_not_list_the_closed():
    shop = [[product for product in range(60) if product != gap] for gap in range(60)]
    assert sorted(products for products, _ in found(shop, min_count=1, kind="maximal")) == sorted(
        shop
    )


@pytest.mark.parametrize("mine", [ab.frequent_itemsets, ab.association_rules])
def test_limit_is_exact_and_names_a_threshold_that_does(mine):
    shop = skewed(2, 500, 40, 4)
    whole = mine(shop, min_count=2, max_size=4)
    assert mine(shop, min_count=2, max_size=4, max_results=whole.height).equals(whole)
    with pytest.raises(ab.LimitError) as refusal:
        mine(shop, min_count=2, max_size=4, max_results=whole.height - 1)
    advised = int(re.search(r"min_count=(\d+)", str(refusal.value))[1])
    assert mine(shop, min_count=advised, max_size=4, max_results=whole.height - 1).height > 0


def test_a_chosen_threshold_rises_until_it_works(caplog):
    caplog.set_level("INFO")
    assert found([list(range(40)), [1, 2], [1, 2]]) == [([1], 3), ([1, 2], 3), ([2], 3)]
    assert "No threshold given" in caplog.text


def test_a_refusal_names_two_settings_where_one_will_not_do():
    baskets = [[*range(30), *range(100 + 40 * i, 140 + 40 * i)] for i in range(5)]
    with pytest.raises(ab.LimitError, match=r"max_size=2 with min_count=\d"):
        ab.association_rules(baskets, min_count=1, max_size=None, max_results=1000)


@given(st.integers(2, 120), st.integers(0, 2), st.integers(1, 3))
def test_the_largest_sets_of_two_equal_orders(products, short, shared):
    shop = [list(range(products))] * 2 + [list(range(min(shared, products)))]
    sizes = range(max(products - short, 1), products + 1)
    expected = [list(each) for size in sizes for each in combinations(range(products), size)]
    assert [each for each, _ in found(shop, min_count=2, min_size=sizes[0])] == sorted(expected)


@pytest.mark.parametrize("products", [56, 62, 1500])
def test_no_set_is_dropped_where_floats_would_round(products):
    assert len(found([range(products)] * 2, min_count=2, min_size=products - 1)) == products + 1


@given(st.integers(0, 5), st.integers(0, 100) | st.integers(0, 100_000), st.data())
def test_a_family_is_counted_exactly(fixed, free, data):
    smallest = fixed + data.draw(st.integers(0, free) | st.integers(max(free - 3, 0), free))
    sizes = range(smallest, smallest + data.draw(st.integers(1, 4)))
    family = Families(Rows.one(codes(range(fixed + free))), codes([fixed]), codes([1]))
    sets, items = family.extent(codes([0]), sizes[0], sizes[-1])
    ways = {size: comb(free, size - fixed) for size in sizes}
    assert sets[-1] == min(sum(ways.values()), TOO_MANY_SETS)
    assert sets[-1] == TOO_MANY_SETS or items[-1] == sum(size * ways[size] for size in sizes)


def test_a_huge_limit_is_that_of_a_table():
    for mine in (ab.frequent_itemsets, ab.association_rules):
        assert mine(letters("abc, ab"), max_results=2**62).equals(mine(letters("abc, ab")))
    with pytest.raises(ab.LimitError, match="more than 2,147,483,647") as refusal:
        ab.frequent_itemsets([range(70)] * 2, min_count=2, max_results=2**62)
    assert "max_results" not in str(refusal.value)
