"""Spark against the local functions, on one cluster of two executor processes on loopback."""

import logging
import os
import signal
import threading
import time
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyspark.sql import functions as sql

import alsobought as ab
from alsobought import spark as on_spark
from alsobought.spark import sizes
from alsobought.spark.sessions import started

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # these jobs end before tuning pays
    settings = {
        "spark.local.dir": folder,
        "spark.sql.warehouse.dir": folder / "warehouse",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.shuffle.io.maxRetries": 0,
        "spark.locality.wait": 0,
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
    }
    with started("local-cluster[2,1,1024]", settings) as session:
        yield session


@pytest.fixture
def spread(spark, tmp_path):
    """Return a function that puts a table on the cluster, shuffled over some files."""

    def put(table, files=3):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        shuffled = table.sample(fraction=1, shuffle=True, seed=files)
        for i, part in enumerate(shuffled.iter_slices(-(-table.height // files))):
            part.write_parquet(folder / f"{i}.parquet")
        return spark.read.parquet(str(folder))

    return put


def instacart(folder, separator=","):
    def read(pattern):
        return pl.read_csv(next(folder.glob(pattern)), separator=separator)

    orders = read("orders*").select("order_id", "user_id", "order_dow")
    return read("order_products*").select("order_id", "product_id").join(orders, "order_id")


@pytest.fixture(scope="module")
def lines(data):
    return instacart(data / "instacart_1689")


@pytest.fixture(scope="module")
def retail(data):
    """As a shop keeps them, and all as text: returns, guests, and ids such as 17850.0."""
    return pl.read_csv(data / "online_retail.csv.gz", infer_schema=False)


@pytest.fixture(scope="module")
def groceries(data):
    baskets = [line.split(",") for line in (data / "groceries.csv").read_text().splitlines()]
    return pl.DataFrame({"items": baskets})


def same(function, table, frame, *, empty=False, **options):
    """Check every row, value and type, in sequence."""
    expected = getattr(ab, function)(table, **options)
    found = pl.DataFrame(getattr(on_spark, function)(frame, **options).toArrow())
    assert expected.is_empty() == empty
    assert_frame_equal(found, expected, check_exact=True)
    return found


@pytest.mark.parametrize("files", [1, 7])
def test_rules_of_any_size_under_several_partitionings(lines, spread, files, monkeypatch):
    frame = spread(lines, files)
    if files > 1:
        monkeypatch.setattr(sizes, "BUCKET_LINES", 21_000)
        monkeypatch.setattr(sizes, "SEARCH_ITEMS", 150_000)
        frame = frame.repartition(5, "product_id")
    same("association_rules", lines, frame, min_count=30, max_size=None, max_consequents=2)


def test_rules_from_a_shops_own_export(retail, spread):
    rules = same("association_rules", retail, spread(retail), min_count=100)
    assert rules.height == 2 * 8106


def test_rules_around_a_best_seller_and_others(lines, spread, data):
    options = {
        "products": data / "instacart_1689" / "products.csv",
        "antecedent": ["Banana", "*hummus*"],
        "exclude": "Limes",
        "min_confidence": "5%",
        "non_redundant": True,
        "significant": True,
    }
    same("association_rules", lines, spread(lines), min_count=15, max_size=3, **options)


def test_the_top_rules_between_aisles(lines, spread, data):
    products = data / "instacart_1689" / "products.csv"
    same("association_rules", lines, spread(lines), top=15, level="aisle", products=products)


def test_segments_large_and_small_in_a_period(retail, spread):
    options = {"since": "2011-06-01", "min_orders": 2, "min_support": 0.02, "min_count": 4}
    rules = same("association_rules", retail, spread(retail), by="Country", **options)
    assert rules["Country"].n_unique() > 5


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 13_492),
        ({"max_size": 2, "top": 2000}, 2000),
        ({"kind": "closed", "min_size": 2, "max_size": 4}, None),
        ({"kind": "maximal"}, None),
    ],
)
def test_itemsets_from_a_column_of_baskets(groceries, spread, options, count):
    found = same("frequent_itemsets", groceries, spread(groceries), min_count=10, **options)
    assert count in (None, found.height)


def test_neighbours_of_everyone(lines, spread, monkeypatch):
    monkeypatch.setattr(sizes, "BLOCK_LINES", 80_000)
    same("similar_customers", lines, spread(lines, 4), k=12)


def test_neighbours_of_a_few(retail, spread):
    same("similar_customers", retail, spread(retail), customers=["17850", 12347, 15000.0 + 2])


def test_recommendations_for_everyone(retail, spread):
    offers = same("collaborative_filtering", retail, spread(retail, 2), k=3, exclude="POSTAGE")
    assert set(offers["source"]) == {"neighbours", "rules"}


def test_recommendations_for_a_few_and_for_a_cart(lines, spread):
    frame = spread(lines)
    same("collaborative_filtering", lines, frame, customers=[7, "nobody", 1], cart=24852, n=400)
    same("collaborative_filtering", lines, frame, cart=[24852, 13176])
