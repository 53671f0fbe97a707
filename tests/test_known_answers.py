"""Figures that are published, or that other tools agree on, for public data sets."""

import json
from collections import Counter

import polars as pl
import pytest

import alsobought as ab


def test_the_published_neighbours(data):
    table = ab.similar_customers(data / "instacart_100", customers=4789)
    assert table.select("neighbour", "shared", "union").rows() == [
        *[(42145, 38, 297), (138203, 38, 362), (87350, 37, 394), (49441, 26, 285)],
        *[(187754, 26, 285), (180461, 34, 373), (120660, 21, 243), (107931, 26, 311)],
        *[(73477, 37, 471), (154852, 17, 231)],
    ]
    assert ab.similar_customers(data / "instacart_100", customers=63138).height == 1


def test_the_published_recommendations(data):
    orders = ab.read_orders(data / "instacart_100")
    ours, near = ab.collaborative_filtering(orders), ab.similar_customers(orders)
    assert ours.filter(customer=4789)["score"].to_list() == [6, 5, 5, 5, 5, 5, 5, 4, 4, 4]
    assert ours.filter(customer=4789)["name"][0] == "Organic Granny Smith Apple"
    bought = {
        customer: set(orders.products["name"].gather(orders.histories[code]))
        for code, customer in enumerate(orders.customers)
    }
    published = json.loads((data / "instacart_100_published.json").read_text(encoding="utf-8"))
    assert len(published) == 99
    for customer, names in published.items():
        votes = Counter(
            name
            for other in near.filter(customer=int(customer))["neighbour"]
            for name in bought[other]
        )
        assert ours.filter(customer=int(customer))["score"].to_list() == sorted(
            (votes[name] for name in names), reverse=True
        )


@pytest.mark.parametrize(
    ("name", "lines", "orders", "customers"),
    [
        ("instacart_100", 19_840, 1901, 100),
        ("instacart_1689", 372_394, 38_266, 1689),
        ("tafeng.csv.gz", 571_933, 91_227, 13_858),
        ("online_retail.csv.gz", 541_909, 20_728, 4339),
        ("journey", 742_567, 78_383, 1238),
        ("groceries.csv", 43_367, 9835, 0),
    ],
)
def test_totals(data, name, lines, orders, customers):
    read = ab.read_orders(data / name, keep_fees=name.startswith("online"))
    assert (read.summary.lines, len(read), len(read.customers)) == (lines, orders, customers)


def test_online_retail(data):
    orders = ab.read_orders(data / "online_retail.csv.gz", keep_fees=True)
    assert sum(each.lines for each in orders.summary.set_aside) == 10_624
    assert (orders.width, orders.baskets.sizes.max(), orders.customers.dtype) == (
        3941,
        1110,
        pl.Int64,
    )
    rules = ab.association_rules(orders, min_count=100, sort="count")
    assert rules.height == 2 * 8106
    assert rules.select("antecedents", "consequents", "count").row(0) == (
        ["22386"],
        ["85099B"],
        825,
    )


def test_groceries(data):
    orders = ab.read_orders(data / "groceries.csv")
    sizes = ab.frequent_itemsets(orders, min_count=10)["products"].list.len()
    assert (len(sizes), (sizes == 2).sum()) == (13_492, 2981)
    assert ab.association_rules(orders, min_count=10).height == 2 * 2981
    assert (
        ab.association_rules(orders, min_support=0.001, min_confidence=0.5, max_size=None).height
        == 5668
    )
    assert (
        ab.association_rules(orders, min_support=0.006, min_confidence=0.25, max_size=None).height
        == 463
    )


@pytest.mark.parametrize(
    ("name", "threshold", "expected"),
    [
        ("retail", {"min_count": 9}, [240_852, 189_077, 75_200]),
        ("mushroom", {"min_support": 0.1}, [574_431, 4885, 547]),
        ("chess", {"min_support": 0.6}, [254_944, 98_392, 3323]),
    ],
)
def test_fimi(data, name, threshold, expected):
    orders = ab.read_orders(data / "fimi" / f"{name}.dat")
    assert [
        ab.frequent_itemsets(orders, kind=kind, **threshold).height
        for kind in ("all", "closed", "maximal")
    ] == expected
