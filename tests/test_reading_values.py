"""Ids, dates, customers and selection."""

from datetime import date, datetime

import polars as pl
import pytest

import alsobought as ab
from tests.shops import baskets_of, lines


def dated(*dates):
    return {"order": list(range(len(dates))), "item": ["tea"] * len(dates), "date": list(dates)}


@pytest.mark.parametrize(
    ("written", "ids"),
    [
        (["10", "9", " 9 ", "17850.0", "17850"], [9, 10, 17850]),
        (["007", "7", "+7"], ["+7", "007", "7"]),
        (["9007199254740993", "9007199254740992"], [2**53, 2**53 + 1]),
        (["18446744073709551615", "1"], [1, 2**64 - 1]),
        ([str(10**30 + 1), "-1", str(10**30)], [-1, 10**30, 10**30 + 1]),
        (["1" * 50, "2"], ["1" * 50, "2"]),
        (["85123A", "85123a"], ["85123A", "85123a"]),
        (["1.10", "1.1", "1e3"], ["1.1", "1.10", "1e3"]),
        (["5", "NA", "nan", "NULL", "", "\\N"], [5]),
    ],
)
def test_ids_come_back_as_written(file, written, ids):
    orders = ab.read_orders(
        file("order,sku,customer\n" + "".join(f"{i},{v},{v}\n" for i, v in enumerate(written)))
    )
    assert orders.products["product"].to_list() == orders.customers.to_list() == ids


def test_names_and_addresses_fold_to_the_commonest_spelling():
    names = ["CAFÉ", "Café", "Cafe\u0301", "Café", "Weißbier", "WEISSBIER", "Weißbier"]
    people = ["Ann@x.org", "ann@x.org", "ann@x.org", "bo", "BO", "guest", "NULL"]
    orders = ab.read_orders({"order": list(range(7)), "product name": names, "customer": people})
    assert orders.products["product"].to_list() == ["Café", "Weißbier"]
    assert orders.customers.to_list() == ["BO", "ann@x.org", "bo"]


def test_a_blank_code_takes_the_code_that_its_name_has_elsewhere():
    orders = ab.read_orders(
        {
            "order": [1, 2, 2, 3],
            "sku": ["T1", None, None, "T1"],
            "item name": ["tea", "Tea", "jam", "tea"],
        }
    )
    assert baskets_of(orders) == [["T1"], ["T1"], ["T1", "jam"]]
    assert orders.products["name"].to_list() == ["tea", "jam"]


def test_square_variants_are_products_of_their_own():
    export = {
        "Transaction ID": ["a", "a", "b"],
        "Item": ["Latte"] * 3,
        "Price Point Name": ["Small", "Large", "Regular"],
    }
    assert baskets_of(ab.read_orders(export)) == [["Latte"], ["Latte (Large)", "Latte (Small)"]]


def test_shopify_cells_on_the_first_row_speak_for_the_order(file):
    rows = [
        "#1,a@x.org,paid,,tea",
        "#1,,,,jam",
        "#2,b@x.org,refunded,2026-01-01 10:00:00 +0100,tea",
        "#2,,,,egg",
        "#3,,refunded,,egg",
    ]
    for sequence in (rows, rows[::-1]):
        orders = ab.read_orders(
            file("\n".join(["Name,Email,Financial Status,Cancelled at,Lineitem name", *sequence]))
        )
        assert baskets_of(orders) == [["egg"], ["jam", "tea"]] and orders.customers.to_list() == [
            "a@x.org"
        ]


def test_only_needed_columns_are_kept():
    orders = ab.read_orders(
        {"order": [1, 1], "item": ["tea", None], "Phone": ["555"] * 2, "Address": ["1 Elm St"] * 2}
    )
    kept = str([orders.details.to_dicts(), orders.products.to_dicts(), orders.summary])
    assert "no product" in kept and "555" not in kept and "Elm" not in kept


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14",
        "2026/3/14",
        "14/03/2026",
        "3/14/2026",
        "3/14/26",
        "14.03.2026",
        "14-Mar-26",
        "14 March 2026",
        "March 14, 2026",
        "Sat, 14 Mar 2026",
        "20260314",
        20260314,
        "46095",
        1773446400,
        date(2026, 3, 14),
    ],
)
def test_dates(spelling):
    assert ab.read_orders(dated(spelling)).details["date"].to_list() == [datetime(2026, 3, 14)]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T23:30:00+01:00",
        "2026-03-14 23:30:00 -0800",
        "3/14/2026 11:30 PM",
        "14.03.2026 23:30",
        "46095.979166667",
    ],
)
def test_times_stay_on_the_shops_clock(spelling):
    assert ab.read_orders(dated(spelling)).details["date"].to_list() == [
        datetime(2026, 3, 14, 23, 30)
    ]


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (["01/02/2026"], "date_order"),
        (["13/02/2026", "02/13/2026"], "one way"),
        (["soon"], "'soon' is not a date"),
    ],
)
def test_doubtful_dates_stop_only_a_job_that_needs_them(dates, cause):
    assert len(ab.read_orders(dated(*dates))) == len(dates)
    with pytest.raises(ab.InputError, match=cause):
        ab.read_orders(dated(*dates), since="2026-01-01")


def test_date_order():
    assert len(ab.read_orders(dated("01/02/2026"), since="2026-02-01", date_order="day-first")) == 1
    assert (
        len(ab.read_orders(dated("01/02/2026"), since="2026-02-01", date_order="month-first")) == 0
    )


def test_a_period_includes_both_whole_days():
    shop = dated(
        "2026-02-28 23:59", "2026-03-01 00:00", "2026-03-31 23:59", "2026-04-01 00:00", None
    )
    assert sorted(
        ab.read_orders(shop, since="2026-03-01", until=date(2026, 3, 31)).details["order"]
    ) == [1, 2]


def test_selection_equals_reading_only_those_orders():
    shop = ab.sample_shop(customers=80)
    options = {"since": "2026-03-01", "min_orders": 5, "sample": 10, "seed": 3}
    chosen = ab.read_orders(shop, **options)
    part = shop.filter(
        pl.col("date") >= datetime(2026, 3, 1),
        pl.col("customer_id").is_in(chosen.customers.to_list()),
    )
    assert (
        len(chosen.customers) == 10
        and part.group_by("customer_id").agg(pl.col("order_id").n_unique())["order_id"].min() >= 5
    )
    for job in (ab.association_rules, ab.collaborative_filtering):
        assert job(shop.reverse(), **options).equals(job(part))
    assert not ab.read_orders(shop, **options | {"seed": 4}).customers.equals(chosen.customers)


@pytest.mark.parametrize(
    "job",
    [ab.association_rules, ab.frequent_itemsets, ab.similar_customers, ab.collaborative_filtering],
)
def test_a_selection_of_nothing_is_an_empty_result(job, caplog):
    assert job(lines([(1, "ab"), (2, "ab")]), min_orders=2).is_empty()
    assert "the most is 1" in caplog.text
