import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alsobought as ab
from alsobought.evaluation import comparison
from alsobought.evaluation.metrics import measures
from alsobought.orders import Rows
from tests.shops import lines

pytestmark = pytest.mark.kernels
products = st.lists(st.integers(0, 14), unique=True, max_size=12)


@given(products, products.filter(len), st.integers(1, 12))
def test_measures_equal_their_definitions(offered, wanted, n):
    offered = offered[:n]
    places = [i for i, product in enumerate(offered) if product in wanted]
    ideal = sum(1 / np.log2(i + 2) for i in range(min(n, len(wanted))))
    found = measures(*(Rows.repeated(np.array(each), 1) for each in (offered, wanted)), n)
    assert {name: each.item() for name, each in found.items()} == pytest.approx(
        {
            "precision": len(places) / n,
            "recall": len(places) / len(wanted),
            "ndcg": sum(1 / np.log2(i + 2) for i in places) / ideal,
            "hit_rate": bool(places) * 1,
        }
    )


@pytest.mark.parametrize("split_at", [None, "2026-06-15"])
def test_held_out_orders_reach_no_list(grocer, monkeypatch, split_at):
    when = pl.col("date")
    held_out = (
        when.dt.date() > pl.lit(split_at).str.to_date()
        if split_at
        else (when == when.max().over("customer_id")) & (when > when.min().over("customer_id"))
    )
    shop = grocer.select("order_id", "customer_id", "date", "product_id")
    changed = shop.with_columns(
        product_id=pl.when(held_out).then(pl.col("product_id") % 9 + 210).otherwise("product_id"),
        date=pl.when(held_out).then(when.dt.offset_by("3y")).otherwise(when),
    )
    seen, answer = [], comparison.answer

    def watch(task, model, n):
        lists = answer(task, model, n)
        seen.append((lists.items.tolist(), model.recommend(1007, ["101"], kind="any").rows()))
        return lists

    monkeypatch.setattr(comparison, "answer", watch)
    before, after = (ab.evaluate(each, tasks="next", split_at=split_at) for each in (shop, changed))
    assert "ranker" in before["method"] and before["recall"].max() > 2 * after["recall"].max()
    assert seen[: before.height] == seen[before.height :]


def test_the_three_tasks_by_hand():
    shop = lines([(1, "ab"), (1, "acz"), (2, "cd"), (2, "c"), (3, "c"), (None, "c")])
    table = ab.evaluate(shop, methods=["top_sellers", "favourites"], tasks=["new", "next"], n=1)
    assert table.select("task", "method", "orders", "precision", "recall").rows() == [
        ("new", "top_sellers", 1, 1, 0.5),
        ("new", "favourites", 1, 1, 0.5),
        ("next", "top_sellers", 2, 1, pytest.approx(2 / 3)),
        ("next", "favourites", 2, 1, pytest.approx(2 / 3)),
    ]
    assert ab.evaluate(shop, methods="rules", tasks="cart")["orders"].to_list() == [1]


def test_a_train_file_is_held_out(file, tmp_path):
    file("order_id,product_id\n1,10\n2,10\n2,11\n5,12\n", "shop/order_products__prior.csv")
    file("order_id,product_id\n3,12\n3,13\n", "shop/order_products__train.csv")
    file("order_id,user_id,order_number\n1,7,1\n2,7,2\n3,7,3\n5,8,1\n", "shop/orders.csv")
    for data in (tmp_path / "shop", ab.read_orders(tmp_path / "shop")):
        table = ab.evaluate(data, methods="top_sellers", tasks="new")
        assert table.select("orders", "recall").rows() == [(1, 0.5)]


@pytest.mark.parametrize(
    ("shop", "options", "words"),
    [
        ([["a"]], {}, "needs customers"),
        (lines([(1, "a")]), {}, "two orders"),
        (lines([(1, "a"), (1, "a")]), {"split_at": "2026-01-01"}, "date"),
        (lines([(1, "a"), (1, "a")]), {"methods": "magic"}, "give one of"),
        (lines([(1, "a"), (1, "a")]), {"tasks": "new"}, "No held-out order"),
    ],
)
def test_refusals(shop, options, words):
    with pytest.raises(ab.AlsoboughtError, match=words):
        ab.evaluate(shop, **options)


def recalls(table):
    return {
        (task, method, k): r for task, method, k, r in table["task", "method", "k", "recall"].rows()
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("instacart_1689", (0.071, 0.360, 0.033, 0.048, 0.047)),
        ("tafeng.csv.gz", (0.080, 0.135, 0.059, 0.060, 0.073)),
        ("online_retail.csv.gz", (0.037, 0.192, 0.022, 0.052, 0.058)),
    ],
)
def test_baselines_match_an_independent_trial(data, name, expected):
    methods = ["top_sellers", "favourites", "neighbours"]
    orders = ab.read_orders(data / name, keep_fees=True)
    found = recalls(ab.evaluate(orders, methods=methods, tasks=["new", "next"], k=[10, 100]))
    keys = [
        ("next", "top_sellers", None),
        ("next", "favourites", None),
        ("new", "top_sellers", None),
    ]
    keys += [("new", "neighbours", 10), ("new", "neighbours", 100)]
    assert [found[key] for key in keys] == pytest.approx(expected, abs=0.0025)


def test_quality_floors(data):
    table = ab.evaluate(data / "online_retail.csv.gz", methods=["ranker", "favourites", "ease"])
    ranker = table.filter(method="ranker")
    assert (ranker["recall"] > pl.Series([0.085, 0.212, 0.23])).all()
    assert (ranker["gain_low"] > 0).all()
    assert (table["recall_low"] < table["recall"]).all()


def test_the_command_line(cli, grocer, tmp_path):
    grocer.write_csv(tmp_path / "shop.csv")
    asked = ["evaluate", tmp_path / "shop.csv", "--method", "neighbours", "-k", 5, "-k", 50]
    assert cli(*asked).stdout.startswith("task,method,precision,recall,ndcg,hit_rate,coverage,")
    assert "neighbours 50" in cli(*asked, "--format", "table").stdout
