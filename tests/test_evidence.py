"""The columns that speak of chance, on shops where the truth is known."""

from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import alsobought as ab
from alsobought.kernels import chance
from alsobought.mining.tallies import PrefixTree, size_classes
from alsobought.orders import Rows
from alsobought.orders.rows import codes, count
from benchmarks.evidence import among_other_customers, passing, shuffled
from tests import naive
from tests.shops import lines, skewed

pytestmark = pytest.mark.kernels
baskets = st.sets(st.integers(0, 11), min_size=1, max_size=11).map(sorted)
# Each order is placed several times over, so that a customer can have more than a word's 64.
shops = st.lists(
    st.tuples(st.none() | st.integers(0, 3), baskets, st.sampled_from([1, 1, 2, 33, 64])),
    min_size=1,
    max_size=10,
).map(lambda orders: [(who, basket) for who, basket, times in orders for _ in range(times)])
PLANTED = [(20, 21), (30, 31), (40, 41), (50, 51), (60, 61)]


def rows(lists):
    return Rows.from_sizes(codes(list(map(len, lists))), [p for each in lists for p in each])


def by_rule(table):
    return {(*row["antecedents"], *row["consequents"]): row for row in table.to_dicts()}


def shop_of_habits(seed, customers, planted=()):
    """Customers who differ in their visits and basket sizes, each with favourites of their own.

    Favourites are drawn independently, so only the planted pairs go together.
    """
    rng, products = np.random.default_rng(seed), 150
    visits = np.minimum(1 + rng.lognormal(1.8, 1.1, customers).astype(int), 150)
    who = np.repeat(np.arange(customers), visits)
    popularity = 0.25 / np.arange(2, products + 2) ** 0.7
    liking = np.where(rng.random((customers, products)) < 0.06, 10, 0.4) * popularity
    appetite = rng.gamma(4, 1 / 4, customers)[who] * rng.gamma(4, 1 / 4, len(who))
    bought = rng.random((len(who), products)) < liking[who] * appetite[:, None]
    for a, b in planted:
        bought[:, b] |= bought[:, a] & (rng.random(len(who)) < 0.5)
    order, product = np.nonzero(bought)
    return pl.DataFrame({"order_id": order, "customer_id": who[order], "product_id": product})


@given(shops, st.lists(st.sets(st.integers(0, 11), min_size=1, max_size=4), min_size=1))
def test_tallies_equal_brute_force(shop, sets):
    orders, who = rows([basket for _, basket in shop]), [-1 if c is None else c for c, _ in shop]
    tree = PrefixTree.of(rows(sets), count(orders.items, 12))
    classes = size_classes(np.bincount(orders.sizes))
    repeats, by_size = tree.repeats(orders, codes(who)), tree.counts(orders, classes)
    for i, wanted in enumerate(sets):
        holding = [(c, basket) for c, basket in shop if wanted <= set(basket)]
        times = Counter(c for c, _ in holding if c is not None).values()
        sizes = Counter(classes[len(basket)] for _, basket in holding)
        assert tree.counts(orders)[0, i] == len(holding)
        assert by_size[:, i].tolist() == [sizes[c] for c in range(len(by_size))]
        assert repeats.extra_orders[i] == sum(n - 1 for n in times)
        assert repeats.pairs[i] == sum(n * (n - 1) for n in times)


@given(shops, st.integers(1, 3), st.booleans())
def test_customers_equal_brute_force(shop, fewest, anchored):
    shop = [(who, basket[:5]) for who, basket in shop]
    anchor = shop[0][1][0] if anchored else None
    table = ab.association_rules(lines(shop), min_customers=fewest, max_size=3, consequent=anchor)
    expected = {}
    for left, right in naive.rules([basket for _, basket in shop], 1, 3):
        buyers = [who for who, basket in shop if {*left, *right} <= set(basket)]
        number = len(set(buyers) - {None}) + buyers.count(None)
        if number >= fewest and anchor in (None, *right):
            expected[*left, *right] = number
    assert {rule: row["customers"] for rule, row in by_rule(table).items()} == expected
    assert table.select(pl.all_horizontal(pl.col("strength", "p_value").is_finite()).all()).item()
    assert (table["strength"] < table["adjusted_lift"]).all()
    assert (table["lift_lower"] < table["lift"]).all()
    assert (table["lift"] < table["lift_upper"]).all()


def test_poisson_tails_equal_scipys():
    rng = np.random.default_rng(0)
    means = 10 ** rng.uniform(-4, 6, 5000)
    counts = np.abs(means + rng.normal(0, 4, 5000) * np.sqrt(means + 1))
    out = np.empty(5000)
    chance.poisson_tails(counts, means, True, out)
    np.testing.assert_allclose(out, special.gammainc(counts, means), rtol=1e-6)
    chance.poisson_tails(counts + 1, means, False, out)
    np.testing.assert_allclose(out, special.gammaincc(counts + 1, means), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("upper", [False, True])
def test_bounds_solve_chernoffs_equation(upper):
    counts, out = np.append(10 ** np.linspace(-1, 9, 200), [1, 1, 2]), np.empty(203)
    chance.poisson_bounds(counts, np.log(1e6), upper, out)
    assert ((out > counts) == upper).all()
    ratio = out / counts
    np.testing.assert_allclose(counts * (ratio - 1 - np.log(ratio)), np.log(1e6), rtol=1e-5)


def test_one_customers_habit_is_no_evidence():
    rng = np.random.default_rng(1)
    others = [(100 + i, rng.choice(50, 3, replace=False).tolist()) for i in range(3000)]
    shop = [(1, [90, 91])] * 60 + [(2 + i, [80, 81, i % 50]) for i in range(60)] + others
    table = ab.association_rules(lines(shop))
    habit, shared = by_rule(table)[90, 91], by_rule(table)[80, 81]
    assert (habit["count"], habit["lift"]) == (shared["count"], shared["lift"]) == (60, 52)
    assert (habit["customers"], shared["customers"]) == (1, 60)
    assert habit["fisher_p"] == shared["fisher_p"] < 1e-100
    assert (habit["lift_lower"], habit["q_value"]) == (0, 1) and shared["lift_lower"] > 20
    assert table["antecedents"][0].to_list() in ([80], [81])
    assert set(by_rule(ab.association_rules(lines(shop), significant=True))) == {(80, 81), (81, 80)}


def test_evidence_comes_before_flukes_even_where_a_bundle_fills_its_size():
    shop = [["gin", "tonic"]] * 200 + [["gin"], ["tonic"]] * 100 + [["kite", "yam"]] * 2
    shop += [["tea"]] * 9000
    assert ab.association_rules(shop, min_count=1, sort="lift")["antecedents"][0][0] == "kite"
    best = ab.association_rules(shop, min_count=1).row(0, named=True)
    assert best["antecedents"] == ["gin"] and best["strength"] > 5 and best["q_value"] < 1e-9
    scale = best["count"] / best["lift"]
    assert 1e-8 < stats.poisson.sf(199, best["lift_lower"] * scale) <= 1e-6
    assert 1e-8 < stats.poisson.cdf(200, best["lift_upper"] * scale) <= 1e-6


@pytest.mark.parametrize("seed", range(4))
def test_only_planted_pairs_pass_among_habits(seed):
    table = ab.association_rules(shop_of_habits(seed, 2500, PLANTED), min_count=3)
    found = {rule for rule, row in by_rule(table).items() if row["q_value"] <= 0.05}
    assert {tuple(sorted(rule)) for rule in found} == set(PLANTED)
    assert {tuple(sorted(rule)) for rule in by_rule(table.head(10))} == set(PLANTED)
    assert (table["fisher_p"] < 1e-6).sum() > 50  # what the textbook makes of the same shop


def test_p_values_are_not_too_small_among_habits():
    tables = [ab.association_rules(shop_of_habits(seed, 2500), min_count=1) for seed in range(4)]
    p, tests = pl.concat(tables)["p_value"], 4 * 150 * 149
    for level in (0.05, 0.01, 0.001):
        assert level / 50 < (p <= level).sum() / tests < 1.2 * level
    for seed in range(4):
        avoiding = ab.association_rules(shop_of_habits(seed, 2500), max_lift=1, significant=True)
        assert avoiding.is_empty()


def test_bounds_hold_the_lift_of_the_whole_population():
    everyone = by_rule(ab.association_rules(shop_of_habits(9, 40_000, PLANTED), min_count=1))
    outside = total = 0
    for seed in range(4):
        table = ab.association_rules(shop_of_habits(seed, 1000, PLANTED), min_count=1)
        for rule, row in by_rule(table).items():
            outside += not row["lift_lower"] <= everyone[rule]["lift"] <= row["lift_upper"]
        total += table.height
        assert all(by_rule(table)[pair]["lift_lower"] > 2 for pair in PLANTED[:2])
    assert total > 40_000 and outside <= total / 10_000


@pytest.mark.parametrize(("left", "right"), [(1, 1), (2, 1), (2, 2)])
@pytest.mark.parametrize("sizes", [(4, 4), (1, 14)])
def test_unrelated_sides_of_any_size_have_an_adjusted_lift_of_one(left, right, sizes):
    rng = np.random.default_rng(2)
    keys = rng.exponential(size=(60_000, 18)) * np.arange(3, 21)
    wanted = rng.integers(sizes[0], sizes[1] + 1, len(keys))
    shop = [ranked[:size].tolist() for ranked, size in zip(keys.argsort(), wanted, strict=True)]
    table = ab.association_rules(shop, min_count=1, min_size=left + right, max_consequents=right)
    table = table.filter(pl.col("consequents").list.len() == right)
    expected = table["count"] / table["adjusted_lift"]
    assert table["count"].sum() / expected.sum() == pytest.approx(1, abs=0.03)
    assert abs(table["lift"].median() - 1) > 0.15
    assert (table["q_value"] <= 0.05).sum() == 0


@pytest.mark.parametrize(("products", "skew", "mean"), [(8, 1, 1.5), (12, 2, 1), (20, 1, 8)])
def test_nothing_passes_on_a_short_menu_with_many_orders(products, skew, mean):
    rng, weights = np.random.default_rng(3), np.arange(1.0, products + 1) ** -skew
    order = np.repeat(np.arange(200_000), 1 + rng.poisson(mean, 200_000))
    product = rng.choice(products, len(order), p=weights / weights.sum())
    orders = ab.read_orders({"order_id": order, "product_id": product})
    for options in ({}, {"max_lift": 1}, {"max_size": 4, "max_consequents": 2}):
        assert ab.association_rules(orders, significant=True, **options).is_empty()
    pair = np.flatnonzero((product == 4) & (rng.random(len(order)) < 0.3))
    planted = {
        "order_id": np.append(order, order[pair]),
        "product_id": np.append(product, [7] * len(pair)),
    }
    assert mean > 2 or (4, 7) in by_rule(ab.association_rules(planted, significant=True))


def test_p_values_are_nearly_uniform_for_independent_orders():
    table = ab.association_rules(shuffled(ab.read_orders(skewed(7, 40_000, 100, 6)), 0))
    for level in (0.5, 0.05, 0.01):
        assert 0.5 * level < (table["p_value"] <= level).mean() < 1.2 * level


def test_a_product_in_every_order_goes_with_nothing():
    shop = [[*basket, 0] for basket in skewed(8, 5000, 40, 4)]
    table = ab.association_rules(shop, consequent=0)
    assert table["adjusted_lift"].to_list() == pytest.approx([1] * 39)
    assert table["p_value"].min() > 0.4


def test_a_rules_evidence_does_not_depend_on_the_search():
    shop, columns = shop_of_habits(0, 400, PLANTED), ["strength", "customers", "p_value"]
    whole = by_rule(ab.association_rules(shop, min_count=4, max_size=3))
    for options in ({"antecedent": 20}, {"exclude": [0, 1]}, {"min_size": 3}, {"min_lift": 5}):
        part = by_rule(ab.association_rules(shop, min_count=6, max_size=3, **options))
        assert part and all(
            row[name] == whole[rule][name] for rule, row in part.items() for name in columns
        )
    for a, b in combinations(range(10), 2):
        assert [whole[a, b][name] for name in columns] == [whole[b, a][name] for name in columns]


@pytest.mark.parametrize(
    "name", ["instacart_1689", "tafeng.csv.gz", "online_retail.csv.gz", "journey"]
)
def test_public_data(data, name):
    orders = ab.read_orders(data / name)
    for seed in range(3):
        reached, recurred = among_other_customers(orders, seed)
        assert reached >= 95 and recurred >= 80
    assert passing(ab.association_rules(shuffled(orders, 0))) <= 10
    if "aisle" in orders.products.columns:
        aisles = ab.association_rules(shuffled(orders, 0), level="aisle")
        assert passing(aisles) <= 10 and 0.9 < aisles["adjusted_lift"].median() < 1.1


def test_real_aisles_still_pass(data):
    table = ab.association_rules(data / "journey", level="aisle", significant=True)
    assert table.height > 2 * 500
    assert ("DRY NOODLES/PASTA", "PASTA SAUCE") in by_rule(table)
