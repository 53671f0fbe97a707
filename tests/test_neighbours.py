import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alsobought as ab
from alsobought.kernels.neighbours import sort_best
from alsobought.neighbours import fallback, search
from alsobought.orders.rows import codes, count
from tests import naive
from tests.shops import letters, lines, skewed

pytestmark = pytest.mark.kernels
products = st.integers(0, 11)
shops = st.lists(
    st.tuples(st.none() | st.integers(1, 12), st.lists(products, min_size=1, max_size=5)),
    max_size=25,
).map(lambda orders: [(1, [0]), *orders])


def offers(data, **options):
    return ab.collaborative_filtering(data, **options)["product"].to_list()


@given(shops, st.integers(1, 14))
def test_neighbours_equal_brute_force(shop, k):
    everyone = naive.histories(shop)
    assert ab.similar_customers(lines(shop), k=k).rows() == [
        (customer, rank, other, shared / union, shared, union)
        for customer in sorted(everyone)
        for rank, (other, shared, union) in enumerate(naive.neighbours(everyone, customer, k), 1)
    ]


def _wholesale():
    rng = np.random.default_rng(0)
    return [
        np.flatnonzero(rng.random(80_000) < share).tolist()
        for share in (0.99, 0.95, 0.9, 0.1, 0.1, 0.01)
    ]


SHAPES = {
    "tiny": lambda: [[1], [1, 2], [3]],
    "skewed": lambda: skewed(0, 2500, 6000, 12),
    "many ties": lambda: skewed(1, 2000, 6, 1.5),
    "all alike": lambda: [[1, 2, 3]] * 1100,
    "long histories": lambda: skewed(2, 600, 3000, 300),
    "over 65,536 shared": _wholesale,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("k", [1, 10, 70])
def test_the_three_kernels_equal_brute_force(shape, k):
    shop = list(enumerate(SHAPES[shape]()))
    orders, everyone = ab.read_orders(lines(shop)), naive.histories(shop)
    queries = codes(np.random.default_rng(k).permutation(len(shop)))
    ordered = search.BySize.of(orders.histories, count(orders.histories.items, orders.width))
    scanned = search.scan_tiles(ordered, queries, k)
    walked = search.walk_buyers(orders.histories, orders.width, queries, k, np.ones(len(queries)))
    short = orders.histories.sizes[queries] < 100
    probed = search.probe_buyers(ordered, queries[short], k, np.ones(short.sum()))
    for best in (scanned, walked, probed):
        sort_best(best.ravel(), k)
    assert np.array_equal(probed, walked[short])
    assert np.array_equal(scanned, walked)
    for customer, best in zip(queries[:25], scanned, strict=False):
        assert [tuple(entry) for entry in best.tolist() if entry[1]] == naive.neighbours(
            everyone, customer, k
        )


def test_a_shop_large_enough_to_use_every_kernel():
    shop = list(enumerate(skewed(3, 30_000, 20_000, 10)))
    orders, everyone = ab.read_orders(lines(shop)), naive.histories(shop)
    table = ab.similar_customers(orders)
    assert table.equals(ab.similar_customers(orders, threads=5))
    assert table.filter(table["customer"] < 300).equals(
        ab.similar_customers(orders, customers=range(300))
    )
    for customer in range(0, 30_000, 3001):
        assert table.filter(customer=customer).select(
            "neighbour", "shared", "union"
        ).rows() == naive.neighbours(everyone, customer, 10)


@given(
    shops,
    st.integers(2, 5),
    st.integers(1, 13),
    st.lists(products, max_size=2),
    st.lists(products, max_size=2),
    st.integers(1, 2),
)
def test_recommendations_equal_brute_force(shop, k, n, cart, exclude, fewest):
    customers = [99, *sorted(naive.histories(shop))]
    table = ab.collaborative_filtering(
        lines(shop),
        k=k,
        n=n,
        customers=customers,
        cart=cart,
        exclude=exclude,
        min_neighbours=fewest,
    )
    assert table.select("customer", "rank", "product", "score", "source").rows() == [
        (customer, rank, *offer)
        for customer in customers
        for rank, offer in enumerate(
            naive.recommendations(shop, customer, k, n, cart, exclude, fewest), 1
        )
    ]


def test_reported_faults():
    assert ab.similar_customers(lines([(1, "aa"), (1, "ab"), (2, "ab")]))["jaccard"].to_list() == [
        1,
        1,
    ]
    assert offers(letters("a, a, a, b, b, c"), cart=[], exclude="a", n=2) == ["b", "c"]
    assert offers(letters("ab, ab, ac"), cart="a", exclude="b") == ["c"]
    assert offers(letters("ac, bc, abc"), cart=["a", "b"]) == ["c"]
    assert "m" not in offers(lines([(1, "ma"), (1, "mb"), (2, "mac")]), customers=1)


@pytest.mark.parametrize("method", ["neighbours", "rules", "ease"])
def test_no_reason_rests_on_one_other_customers_habit(method):
    shop = [(1, "ax")] * 30 + [(2, "ax")] + [(3 + i, "ab") for i in range(10)]
    shop = lines(shop[::2] + [(20 + i, "c") for i in range(200)] + shop[1::2])
    offers = ab.recommend(shop, cart="a", method=method)
    by_rule = offers.filter(offers["reason"].str.contains("orders with"))
    assert by_rule.select("product", "reason").rows() == [("b", "in 24% of orders with a")]
    assert [row["product"] for row in ab.fit(shop, method=method).bought_together("a")] == ["b"]


def test_reasons_are_true():
    shop = lines([(1, "a"), (2, "ab"), (3, "abc"), (None, "ad"), (None, "e")])
    assert ab.collaborative_filtering(shop, customers=1)["reason"].to_list() == [
        "2 of the 2 most similar customers buy it",
        "1 of the 2 most similar customers buys it",
        "in 25% of orders with a",
        "a top seller, in 20% of all orders",
    ]


@pytest.mark.parametrize("stranger", [7, "007", "zoe"])
def test_an_unknown_customer_is_said_to_be_unknown(stranger, caplog):
    shop = lines([(1, "ab"), (2, "b")])
    table = ab.collaborative_filtering(shop, customers=stranger)
    assert table.select("customer", "product", "source").rows() == [
        (stranger, "b", "top_sellers"),
        (stranger, "a", "top_sellers"),
    ]
    assert (
        table["reason"].str.starts_with("unknown customer").all()
        and "Unknown customer" in caplog.text
    )
    with pytest.raises(ab.UnknownCustomerError):
        ab.similar_customers(shop, customers=[1, stranger])


def test_customers_are_found_as_they_are_typed():
    assert ab.similar_customers(lines([(1, "a"), (2, "a")]), customers=["1", 1.0, " 2"])[
        "customer"
    ].to_list() == [1, 2]
    assert ab.similar_customers(lines([("Ann@x.org", "a"), ("007", "a")]), customers="ann@X.org")[
        "neighbour"
    ].to_list() == ["007"]
    huge = 10**30
    assert ab.similar_customers(lines([(str(huge), "a"), (str(huge + 1), "a")]), customers=huge)[
        "neighbour"
    ].to_list() == [huge + 1]


def test_no_customers():
    for job in (ab.similar_customers, ab.collaborative_filtering):
        with pytest.raises(ab.InputError, match="customer_column"):
            job(letters("ab"))


@given(shops, st.integers(1, 4), st.lists(products, max_size=2), st.integers(0, 4))
def test_the_ways_round_long_orders_change_no_offer(shop, n, exclude, short):
    customers = sorted(naive.histories(shop))
    with patch.multiple(fallback, _LONG_BASKET=0, _SHORT_HISTORY=short, _RULES_AT_ONCE=10):
        table = ab.collaborative_filtering(lines(shop), k=5, n=n, exclude=exclude, min_neighbours=5)
    assert table.select("customer", "product", "score", "source").rows() == [
        (customer, *offer)
        for customer in customers
        for offer in naive.recommendations(shop, customer, 5, n, [], exclude, 5)
    ]


def test_an_order_of_the_largest_size_takes_little_memory():
    shop = lines([(1, range(100_000)), (2, [0, -1]), (3, [-2]), (4, [-1, -3])])
    ab.recommend(shop.tail(9))
    tracemalloc.start()
    table = ab.recommend(shop, k=1, n=3)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert table.filter(customer=1)["product"].to_list() == [-1, -3, -2] and peak < 100e6
