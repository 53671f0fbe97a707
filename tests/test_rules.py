import tracemalloc
from collections import Counter
from fractions import Fraction
from itertools import permutations
from math import comb

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend import frequent_patterns
from mlxtend.preprocessing import TransactionEncoder
from scipy import stats

import alsobought as ab
from tests import naive
from tests.shops import FIVE, letters, lines, rule_counts, skewed

pytestmark = pytest.mark.kernels
baskets = st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=6), min_size=1, max_size=20)
sizes = st.none() | st.integers(2, 4)


def arrows(data, **options):
    table = ab.association_rules(data, **options)
    return {
        f"{''.join(row['antecedents'])}>{''.join(row['consequents'])}": row
        for row in table.to_dicts()
    }


def measures(row):
    return row["support"], row["confidence"], row["lift"]


@pytest.fixture(scope="module")
def grocer():
    return ab.read_orders(ab.sample_shop(customers=300))


def test_textbook_examples():
    rules = arrows([basket.split() for basket in FIVE], min_count=3)
    assert {name: measures(row) for name, row in rules.items()} == {
        "apple>egg": (0.6, 0.75, 1.25),
        "egg>apple": (0.6, 1, 1.25),
    }
    rules = arrows(letters("x, y, xz, xz, yz, xyz"), min_count=1)
    assert measures(rules["x>y"]) == (1 / 6, 0.25, 0.5)
    assert measures(rules["x>z"]) == (0.5, 0.75, 1.125)


@pytest.mark.parametrize(
    ("both", "total", "support"),
    [
        (7, 25, 0.28),
        (7, 25, "28%"),
        (5, 6, 5 / 6),
        (7, 100, 0.07),
        (29, 1000, "2.9%"),
        (1, 3, 1 / 3),
    ],
)
def test_support_is_inclusive_and_exact(both, total, support):
    assert "a>b" in arrows([["a", "b"]] * both + [["c"]] * (total - both), min_support=support)
    assert not arrows([["a", "b"]] * both + [["c"]] * (total - both + 1), min_support=support)


def test_reported_faults():
    assert list(arrows(letters("ab, ab, b"), min_confidence=1)) == ["a>b"]
    assert arrows(letters("abb, a"))["a>b"]["confidence"] == 0.5
    assert [row["count"] for row in arrows(letters("ab, ba")).values()] == [2, 2]
    assert ab.association_rules([[101, 900]])["antecedents"].to_list() == [[101], [900]]
    assert "ab>c" in arrows(letters("abc, ac, b"), min_count=1, max_size=3)
    pruned = arrows(letters("abc, ac, b"), min_count=1, max_size=3, non_redundant=True)
    assert "a>c" in pruned and "ab>c" not in pruned
    assert set(arrows(letters("abt, ab, at"), min_count=1, max_size=None, consequent="t")) == {
        "a>t",
        "b>t",
        "ab>t",
    }


def test_an_empty_result_says_why(caplog):
    caplog.set_level("INFO")
    empty = ab.association_rules(letters("ab, ab, cd, ef, gh"), min_support=0.5)
    assert empty.is_empty() and empty.schema == ab.association_rules(letters("ab")).schema
    assert "best pair reaches a support of 0.4" in caplog.text


def test_memory_follows_the_lines():
    shop = np.arange(200_000).reshape(-1, 2).tolist()
    ab.association_rules(shop[:5], min_count=1)
    tracemalloc.start()
    rules = ab.association_rules(shop, min_count=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rules.height == 200_000 and set(rules["lift"]) == {100_000}
    assert peak < 200e6


@given(
    baskets,
    st.integers(1, 3),
    sizes,
    st.integers(1, 3),
    st.fractions(0, 1, max_denominator=7),
    st.fractions(0, 2, max_denominator=5),
)
def test_equals_brute_force(shop, count, size, right, confidence, lift):
    table = ab.association_rules(
        shop,
        min_count=count,
        max_size=size,
        max_consequents=right,
        min_confidence=float(confidence),
        min_lift=float(lift),
        max_lift=float(lift + 1),
    )
    assert rule_counts(table) == {
        rule: (both, a, b)
        for rule, (both, a, b) in naive.rules(shop, count, size, right).items()
        if Fraction(both, a) >= confidence and lift <= Fraction(both * len(shop), a * b) <= lift + 1
    }
    assert table["strength"].is_sorted(descending=True)


@given(baskets, sizes, st.integers(1, 2), st.booleans(), st.data())
def test_narrowing_and_pruning_equal_filtering(shop, size, most, prune, data):
    some = st.sets(st.sampled_from(sorted({p for basket in shop for p in basket})), max_size=2)
    antecedent, consequent, exclude = (data.draw(some) for _ in range(3))
    everything = naive.rules(shop, 1, size, most)

    def redundant(left, right):
        parts = [part for part in naive.subsets(left) if part != left]
        return any(
            Fraction(*everything[part, right][:2]) >= Fraction(*everything[left, right][:2])
            for part in parts
        )

    table = ab.association_rules(
        shop,
        min_count=1,
        max_size=size,
        max_consequents=most,
        antecedent=antecedent,
        consequent=consequent,
        exclude=exclude,
        non_redundant=prune,
    )
    assert rule_counts(table) == {
        (left, right): counts
        for (left, right), counts in everything.items()
        if (not antecedent or antecedent & set(left))
        and (not consequent or consequent & set(right))
        and not exclude & {*left, *right}
        and not (prune and redundant(left, right))
    }


@given(baskets, st.integers(1, 12), sizes)
def test_top_by_count_is_the_most_frequent(shop, top, size):
    table = ab.association_rules(shop, sort="count", top=top, max_size=size)
    assert (
        table["count"].to_list()
        == sorted((c[0] for c in naive.rules(shop, 1, size).values()), reverse=True)[:top]
    )
    longer = ab.association_rules(shop, sort="count", top=top + 5, max_size=size)
    assert longer.head(top).drop("q_value").equals(table.drop("q_value"))


@pytest.mark.parametrize("options", [{}, {"sort": "count"}, {"max_size": 3}, {"max_lift": 0.9}])
def test_top_is_the_start_of_the_same_list(grocer, options):
    whole = ab.association_rules(grocer, **options)
    assert whole.height > 7 and ab.association_rules(grocer, top=7, **options).equals(whole.head(7))


def test_a_pairs_more_confident_rule_comes_first(grocer):
    rules = ab.association_rules(grocer)
    first, second = rules.gather_every(2), rules.gather_every(2, 1)
    assert first["antecedents"].equals(second["consequents"])
    assert (first["confidence"] >= second["confidence"]).all()


@given(baskets, st.integers(2, 4))
def test_min_size(shop, size):
    everything = naive.rules(shop, 1, None)
    for options, sizes in (({}, [size]), ({"max_size": None}, range(size, 9))):
        table = ab.association_rules(shop, min_count=1, min_size=size, **options)
        assert rule_counts(table) == {
            (a, b): counts for (a, b), counts in everything.items() if len(a + b) in sizes
        }


def test_a_chosen_threshold_admits_no_single_order():
    shop = lines(enumerate(letters("ab, ab, cd, ef, gh, ij, kl, mn, op, qr")))
    assert set(arrows(shop)) == {"a>b", "b>a"}
    stores = shop.with_columns(store=(pl.col("order_id") - 1) // 3)
    for options in ({}, {"top": 5}, {"top": 5, "sort": "count"}):
        assert set(arrows(stores, by="store", **options)) == {"a>b", "b>a"}
    assert ab.frequent_itemsets(stores, by="store", top=5)["count"].to_list() == [2, 2, 2]
    assert len(arrows(stores, by="store", min_count=1)) == 18


@pytest.mark.parametrize(
    "spell", [int, "sku-{:06}".format, lambda n: n + 2**62, lambda n: str(n + 10**25)]
)
def test_any_ids_any_sequence_any_threads(spell):
    shop = skewed(3, 30_000, 400_000, 14)
    assert len({product for basket in shop for product in basket}) > 65_536
    shop = [basket for basket in shop if len(basket) < 25] + [[n] for n in range(70_000)]
    table = lines([(None, map(spell, basket)) for basket in shop])
    rules = ab.association_rules(table, min_count=3)
    assert rules.equals(
        ab.association_rules(table.sample(fraction=1, shuffle=True, seed=1), min_count=3, threads=7)
    )
    assert rules.equals(ab.association_rules(table, min_count=3, threads=1))
    expected = {
        (str(spell(a)), str(spell(b))): counts
        for ((a,), (b,)), counts in naive.rules(shop, 3).items()
    }
    assert {
        (str(a), str(b)): counts for ((a,), (b,)), counts in rule_counts(rules).items()
    } == expected


def test_measures_equal_mlxtends():
    shop = [[f"p{n}" for n in basket] + ["bag"] for basket in skewed(4, 400, 12, 3)]
    encoder = TransactionEncoder()
    one_hot = pd.DataFrame(encoder.fit_transform(shop), columns=encoder.columns_)
    sets = frequent_patterns.fpgrowth(one_hot, min_support=0.021, use_colnames=True)
    with np.errstate(all="ignore"):
        theirs = frequent_patterns.association_rules(sets, min_threshold=0)
    ours = ab.association_rules(one_hot, min_support=0.021, max_size=None, max_consequents=9)
    theirs.index = [
        (*sorted(a), ">", *sorted(b))
        for a, b in zip(theirs.antecedents, theirs.consequents, strict=True)
    ]
    theirs = theirs.loc[
        [(*a, ">", *b) for a, b in ours.select("antecedents", "consequents").rows()]
    ]
    assert ours.height == sum(2 ** len(items) - 2 for items in sets.itemsets) > 1000
    for name in (
        "support",
        "confidence",
        "lift",
        "leverage",
        "conviction",
        "jaccard",
        "kulczynski",
        "zhangs_metric",
        "certainty",
    ):
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-9, err_msg=name)


@pytest.mark.parametrize("avoiding", [False, True])
def test_fisher_p_equals_scipys(grocer, avoiding):
    rules = ab.association_rules(grocer, min_count=1, max_lift=1 if avoiding else None)
    both, left, right = (
        rules[name].to_numpy() for name in ("count", "antecedent_count", "consequent_count")
    )
    law = stats.hypergeom(len(grocer), left, right)
    np.testing.assert_allclose(
        rules["fisher_p"], law.cdf(both) if avoiding else law.sf(both - 1), rtol=1e-8, atol=1e-300
    )


def test_false_discovery_control_counts_every_candidate(grocer):
    rules = ab.association_rules(grocer, min_count=8)
    padded = np.append(rules["p_value"], np.ones(2 * comb(grocer.width, 2) - rules.height))
    expected = stats.false_discovery_control(padded)[: rules.height]
    np.testing.assert_allclose(rules["q_value"], expected, rtol=1e-9, atol=1e-290)
    assert ab.association_rules(grocer, min_count=8, significant=True).equals(
        rules.filter(pl.col("q_value") <= 0.05)
    )


@pytest.mark.parametrize("size", [2, 3])
def test_significant_keeps_next_to_nothing_of_noise(size):
    rng = np.random.default_rng(5)
    noise = pl.DataFrame(
        rng.random((20_000, 80)) < 0.3 / np.arange(1, 81) ** 0.6,
        schema=[f"p{n}x" for n in range(80)],
    )
    noise = noise.with_columns(bag=True)
    assert ab.association_rules(noise, min_count=3, max_size=size).height > 5000
    assert ab.association_rules(noise, min_count=3, max_size=size, significant=True).height <= 2


def test_products_that_avoid_each_other():
    shop = [["cola", "jam"], ["pop", "jam"]] * 200 + [["cola", "pop"]] * 4
    assert set(arrows(shop, min_count=1, max_lift=0.5, significant=True)) == {
        "cola>pop",
        "pop>cola",
    }
    assert next(iter(arrows(shop, min_count=1, sort="lift", ascending=True))) == "cola>pop"


def test_pairs_that_never_meet_come_first():
    shop = [["cola", "jam"], ["pop", "jam"], ["cola", "tea"]] * 200 + [["cola", "pop"]] * 4
    rules = arrows(shop, max_lift=0.5, significant=True)
    assert list(rules) == ["tea>jam", "jam>tea", "pop>cola", "cola>pop", "tea>pop", "pop>tea"]
    assert [rules["tea>jam"][name] for name in ("count", "customers", "lift")] == [0, 0, 0]
    assert 0 < rules["tea>jam"]["lift_upper"] < 0.11
    assert list(arrows(shop, max_lift=0.5, min_count=1)) == ["pop>cola", "cola>pop"]


@given(baskets, st.sampled_from([0, 0.5, 1, 3]), st.booleans(), st.integers(2, 3))
def test_max_lift_goes_by_the_count_seen_or_expected(shop, lift, anchored, size):
    shop, least = shop * 10, 2
    sold = Counter(product for basket in shop for product in set(basket))
    anchors = sorted(sold)[:2] if anchored else None
    candidates = naive.rules(shop, least, size) | {
        ((a,), (b,)): (sum(a in basket and b in basket for basket in shop), sold[a], sold[b])
        for a, b in permutations(sold, 2)
        if sold[a] * sold[b] >= least * len(shop) and any(len(set(each)) > 1 for each in shop)
    }
    table = ab.association_rules(shop, max_lift=lift, antecedent=anchors, max_size=size)
    assert rule_counts(table) == {
        (left, right): (both, a, b)
        for (left, right), (both, a, b) in candidates.items()
        if both * len(shop) <= lift * a * b and (not anchors or set(anchors) & set(left))
    }
    assert not any(table.select(pl.col(pl.Float64).is_nan().any()).row(0))


@pytest.mark.parametrize("level", ["aisle", "department"])
def test_across_and_level(grocer, level):
    group = dict(grocer.products.select("product", level).rows())
    everything = rule_counts(ab.association_rules(grocer, min_count=10, max_size=3))
    crossing = {
        (a, b): c
        for (a, b), c in everything.items()
        if not {group[p] for p in a} & {group[p] for p in b}
    }
    assert (
        rule_counts(ab.association_rules(grocer, min_count=10, max_size=3, across=level))
        == crossing
        != everything
    )
    rolled = ab.sample_shop(customers=300).group_by("order_id").agg(level)[level].to_list()
    assert rule_counts(ab.association_rules(grocer, min_count=10, level=level)) == naive.rules(
        rolled, 10
    )


@pytest.mark.parametrize(
    ("by", "segment"),
    [
        ("store", pl.col("store")),
        ("month", pl.col("date").dt.strftime("%Y-%m")),
        ("quarter", pl.format("2026-Q{}", pl.col("date").dt.quarter())),
        ("weekday", pl.col("date").dt.strftime("%A")),
        ("Till No", pl.col("Till No")),
    ],
)
def test_each_segment_has_its_own_totals(by, segment):
    shop = ab.sample_shop(customers=60).with_columns((pl.col("order_id") % 3).alias("Till No"))
    rules = ab.association_rules(shop, min_support=0.02, by=by)
    for (value,), part in shop.group_by(segment):
        own = rules.filter(pl.col(by) == value).drop(by, "q_value")
        assert own.height and own.equals(
            ab.association_rules(part, min_support=0.02).drop("q_value")
        )


def test_products_by_name(grocer):
    assert set(
        ab.association_rules(grocer, antecedent="BANANAS")["antecedent_names"].explode()
    ) == {"Bananas"}
    assert set(ab.association_rules(grocer, antecedent="*wine")["antecedent_names"].explode()) == {
        "Red Wine",
        "White Wine",
    }
    with pytest.raises(ab.OptionError, match="nearest names are 'Bananas'"):
        ab.association_rules(grocer, antecedent="bannanas")


@pytest.mark.parametrize(
    "options",
    [
        {"min_support": 0},
        {"min_support": 5},
        {"min_support": "x"},
        {"min_support": float("nan")},
        {"min_count": 0},
        {"min_count": 1.5},
        {"min_confidence": 80},
        {"min_lift": -1},
        {"max_size": 1},
        {"min_size": 1},
        {"min_size": 3, "max_size": 2},
        {"min_customers": 0},
        {"max_basket": 0},
        {"sort": "x"},
        {"top": 0},
        {"level": "x"},
        {"across": "x"},
        {"by": "x"},
        {"threads": 0},
        {"minsupport": 1},
        {"since": "3/4/2026"},
    ],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(ab.OptionError, match=next(iter(options))):
        ab.association_rules(letters("ab"), **options)
