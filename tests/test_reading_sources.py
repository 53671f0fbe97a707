"""Folders, archives, workbooks and tables in memory."""

import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

import alsobought as ab
from tests.shops import FIVE, baskets_of, is_the_five

BASKETS = [basket.split() for basket in FIVE]
LINES = pl.DataFrame(
    [(i, name) for i, basket in enumerate(BASKETS) for name in basket],
    schema=["order_id", "product"],
    orient="row",
)
ONE_HOT = pd.crosstab(LINES.to_pandas()["order_id"], LINES.to_pandas()["product"])

TABLES = {
    "Polars": LINES,
    "lazy": LINES.lazy(),
    "categorical": LINES.cast({"product": pl.Categorical}),
    "Arrow": LINES.to_arrow(),
    "Arrow lists": pa.table({"items": BASKETS}),
    "pandas": LINES.to_pandas(),
    "pandas objects": LINES.to_pandas().astype(object),
    "pandas categories": LINES.to_pandas().astype("category"),
    "pandas floats and an index": LINES.to_pandas()
    .astype({"order_id": float})
    .set_index("order_id"),
    "pandas lists": pd.DataFrame({"basket": BASKETS}),
    "pandas series": pd.Series(BASKETS),
    "pandas padded": pd.DataFrame(BASKETS),
    "one-hot counts": ONE_HOT,
    "one-hot flags": (ONE_HOT > 0).reset_index(drop=True),
    "one-hot sparse": (ONE_HOT > 0).astype(pd.SparseDtype(bool, False)),
    "one-hot with gaps": ONE_HOT.replace(0, np.nan),
    "records": LINES.to_dicts(),
    "sets": [set(basket) for basket in BASKETS],
    "padded": [[*basket, None, float("nan"), ""] for basket in BASKETS] + [[]],
    "series of lists": pl.Series(BASKETS),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_in_memory(kind):
    assert is_the_five(ab.read_orders(TABLES[kind]))


def test_one_hot_columns_may_be_numbers_or_look_like_roles():
    assert baskets_of(ab.read_orders(pd.DataFrame([[True, False], [True, True]]))) == [[0], [0, 1]]
    assert baskets_of(
        ab.read_orders(pd.DataFrame({"date": [True, False], "item": [True, True]}))
    ) == [["date", "item"], ["item"]]


def test_numbers_in_memory():
    assert baskets_of(ab.read_orders([[7, "007", 1.5]])) == [["007", "1.5", "7"]]
    assert baskets_of(ab.read_orders([[7, 1.5]])) == [["1.5", "7"]]
    assert baskets_of(ab.read_orders([[7, "007"]])) == [["007", "7"]]
    assert baskets_of(ab.read_orders(iter([[1.0, float("nan")], [2**60 + 1, 1]]))) == [
        [1],
        [1, 2**60 + 1],
    ]
    assert baskets_of(ab.read_orders(np.array([[-1, 5], [5, 2**31]]))) == [[-1, 5], [5, 2**31]]
    with pytest.raises(ab.InputError, match="rounded"):
        ab.read_orders({"order": [1], "sku": [2.0**60]})


@pytest.mark.parametrize(
    "data",
    [None, 5, [], [[]], [1, 2], [["a"], "b"], [[["a"]]], {"a": 1}, "nowhere.csv", ""],
    ids=repr,
)
def test_what_is_not_orders(data):
    with pytest.raises(ab.InputError):
        ab.read_orders(data)


@pytest.fixture
def instacart(file, tmp_path):
    file(
        "order_id,product_id,add_to_cart_order,reordered\n1,10,1,0\n1,11,2,0\n2,10,1,1\n",
        "shop/order_products__prior.csv",
    )
    file(
        "order_id,product_id,add_to_cart_order,reordered\n3,12,1,0\n",
        "shop/order_products__train.csv",
    )
    file(
        "order_id,user_id,eval_set,order_number,order_dow,order_hour_of_day\n1,7,prior,1,0,08\n2,7,prior,2,3,17\n3,7,train,3,1,09\n4,8,test,1,1,09\n",
        "shop/orders.csv",
    )
    file(
        "product_id,product_name,aisle_id,department_id\n10,Tea,1,5\n11,Jam,2,5\n12,Egg,2,5\n",
        "shop/products.csv",
    )
    file("aisle_id,aisle\n1,drinks\n2,spreads\n", "shop/aisles.csv")
    file("department_id,department\n5,pantry\n", "shop/departments.csv")
    file("order_id,products\n4,39276 29259\n", "shop/sample_submission.csv")
    return tmp_path / "shop"


def test_instacarts_layout(instacart):
    orders = ab.read_orders(instacart)
    assert orders.products.rows() == [
        (10, "Tea", "drinks", 1, "pantry", 5),
        (11, "Jam", "spreads", 2, "pantry", 5),
    ]
    assert orders.details.to_dicts() == [
        {"order": 1, "number": 1, "weekday": 0, "hour": 8},
        {"order": 2, "number": 2, "weekday": 3, "hour": 17},
    ]
    assert orders.customers.to_list() == [7]
    assert "order_products__train.csv is left for evaluation" in orders.summary.notes[0]


def test_a_zip_of_a_folder_and_results_saved_in_it(instacart, tmp_path):
    expected = ab.association_rules(instacart)
    ab.write_table(ab.frequent_itemsets(instacart), instacart / "sets.csv")
    with zipfile.ZipFile(tmp_path / "shop.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in instacart.iterdir():
            archive.write(path, f"shop/{path.name}")
        archive.writestr("__MACOSX/._orders.csv", b"\0\5")
    assert ab.association_rules(tmp_path / "shop.zip").equals(expected)


def test_monthly_exports_that_differ_and_overlap(file, tmp_path):
    LINES.head(7).write_parquet(tmp_path / "january.parquet")
    february = file(
        LINES.tail(7).select(Item="product", Order="order_id").write_csv(separator=";"),
        "february.csv",
    )
    file("Exported by the till.\n", "notes.txt")
    assert is_the_five(ab.read_orders(tmp_path))
    assert is_the_five(ab.read_orders([tmp_path / "january.parquet", february]))
    file("order_id,thing\n9,a\n9,b\n", "march.csv")
    with pytest.raises(ab.InputError, match=r"march\.csv has no product column"):
        ab.read_orders(tmp_path)


def test_a_separate_catalogue(file):
    orders = file("order,sku\n1,10\n1,11\n")
    catalogue = file("ID;Name;Category\n10;Tea;drinks\nX;Jam;spreads\n", "stock.csv")
    assert ab.read_orders(orders, products=catalogue).products.rows() == [
        (10, "Tea", "drinks"),
        (11, "11", None),
    ]
    by_name = ab.read_orders([["TEA", "egg"]], products=catalogue)
    assert by_name.products["aisle"].to_list() == ["drinks", None]
    with pytest.raises(ab.InputError, match="No product in"):
        ab.read_orders([[5]], products=catalogue)


def test_a_workbook_with_several_sheets(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "shop.xlsx") as book:
        day = book.add_format({"num_format": "dd/mm/yyyy"})
        for month, name in enumerate(("January", "February"), 1):
            sheet = book.add_worksheet(name)
            sheet.write(0, 1, "Sales")
            sheet.write_row(2, 1, ["Order", "SKU", "Date"])
            for row, sku in enumerate((5012345678900, "007"), 3):
                sheet.write_row(row, 1, [month, sku])
                sheet.write_datetime(row, 3, datetime(2026, month, 3), day)
        book.add_worksheet("Notes").write(0, 0, "Prices include tax")
        book.add_worksheet("Empty")
    orders = ab.read_orders(tmp_path / "shop.xlsx")
    assert baskets_of(orders) == [["007", "5012345678900"]] * 2
    assert ab.read_orders(tmp_path / "shop.xlsx", sheet="february").details["date"].to_list() == [
        datetime(2026, 2, 3)
    ]
