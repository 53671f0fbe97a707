"""Clock times beside zone names, and dates that lie far from the rest."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import alsobought as ab
from alsobought.orders.stray_dates import shop_period
from alsobought.recommender.timeline import in_sequence
from alsobought.web.views.catalogue import Catalogue
from alsobought.web.views.overview import overview


@pytest.mark.parametrize(
    ("clock", "hour"),
    [
        *((f"09:15:00 {zone}", 9) for zone in ("PST", "PDT", "PMST", "Pacific/Auckland", "-0800")),
        *((f"14:15:00 {zone}", 14) for zone in ("AEST", "AMT", "America/Denver", "AM", "PM")),
        *((f"9:15{half}", 21) for half in (" PM", "pm", "p", " p.m.", " p. m.", "\u202fPM AEST")),
        *((f"09:15:00{fraction}PM", 21) for fraction in (".250 ", ",250 ", ":250")),
        *((f"12:15 {zone}", 12) for zone in ("AST", "A.E.S.T.", "P.S.T.")),
        *((f"9:15pm{zone}", 21) for zone in ("Z", "EST", "-05:00")),
        ("9:15 P.S.T.", 9),
        ("12:15 AM PST", 0),
    ],
)
def test_a_zone_is_neither_am_nor_pm(clock, hour):
    line = {"order": [1], "product": ["tea"]}
    for cells in ({"date": [f"2026-03-01 {clock}"]}, {"date": ["2026-03-01"], "time": [clock]}):
        assert ab.read_orders(line | cells).details["date"][0] == datetime(2026, 3, 1, hour, 15)


def daily(first, days, orders=20):
    return [np.datetime64(first) + day for day in range(days)] * orders


YEAR = daily("2026-01-01", 365)


@pytest.mark.parametrize(
    ("sound", "stray"),
    [
        (YEAR, ["2062-03-01"]),
        (YEAR, ["2027-03-01", "2025-06-01"]),
        (YEAR, ["0001-01-01", "1970-01-01", "2206-01-01", "9999-12-31"]),
        (YEAR, ["1900-01-01"] * 10_000),
        (YEAR, daily("2062-01-01", 200, 1)),
        (daily("2026-01-01", 1), ["1900-01-01"]),
        (YEAR + daily("2027-01-20", 1, 1), []),  # after a holiday
        (YEAR + daily("2027-02-05", 1), []),  # after a month's closure
        (YEAR + daily("2027-11-01", 5), []),  # a new season
        (YEAR, daily("2027-11-01", 1)),  # a till with the wrong year for a day
        (YEAR, ["2000-01-01"] * 99_000),
        (daily("2026-03-01", 1, 5000), ["1900-01-01", "1970-01-01"]),
        (daily("2026-01-01", 1, 5000), ["1900-01-01", "9999-12-31"]),
        (daily("2026-03-01", 2, 2500), ["2062-03-01", "2062-03-02", "2206-03-01"]),
        (daily("1970-01-01", 400), []),  # dates that were made anonymous
        (YEAR + daily("2016-01-01", 200), []),  # two years to compare
        ([f"{year}-12-31" for year in range(2020, 2027)] * 10, []),
        (np.datetime64("2000-01-01") + np.random.default_rng(0).integers(9000, size=40), []),
        (["2026-01-01", "2026-01-02", "2026-06-01", "NaT"], []),
    ],
)
def test_which_dates_are_stray(sound, stray):
    moments = np.array([*sound, *stray], "datetime64[us]")
    days = [day for day in np.array(sound, "datetime64[D]").tolist() if day]
    assert shop_period(moments) == (min(days), max(days))


def test_a_selection_or_a_saved_model_agrees_on_what_is_stray(tmp_path):
    days = [str(day) for day in YEAR] + ["2027-03-01"] * 5 + ["0001-01-01"]
    lines = {"order": list(range(len(days))), "date": days, "item": ["tea"] * len(days)}
    ab.fit(lines, since="2026-12-30").save(tmp_path / "m")
    assert ab.load(tmp_path / "m").orders.usable_dates.max() == datetime(2026, 12, 31)
    assert (
        "0001-01-01 (order 7305), 2027-03-01 (5 orders)" in ab.read_orders(lines).summary.notes[0]
    )


@pytest.mark.parametrize("wrong", [datetime(2062, 3, 1), datetime(1900, 1, 1), None])
def test_one_bad_date_changes_nothing_for_other_customers(grocer, wrong, tmp_path):
    regulars = grocer.filter(pl.col("order_id").n_unique().over("customer_id") > 10)
    order, customer = regulars.row(regulars.height // 2)[:2]
    mistyped = pl.when(pl.col("order_id") == order).then(pl.lit(wrong)).otherwise("date")
    clean, typo = ab.read_orders(grocer), ab.read_orders(grocer.with_columns(date=mistyped))
    assert not clean.summary.notes
    assert not wrong or f"{wrong:%Y-%m-%d} (order {order})" in typo.summary.notes[0]
    assert in_sequence(typo).details["order"].equals(in_sequence(clean).details["order"])

    ab.fit(typo, method="favourites").save(tmp_path / "m")
    offers = ab.load(tmp_path / "m").recommend_all(kind="again")
    expected = ab.fit(clean, method="favourites").recommend_all(kind="again")
    others = pl.col("customer") != customer
    assert offers.filter(others).equals(expected.filter(others))
    assert offers.filter(others)["reason"].str.contains("days ago").any()
    assert offers.filter(~others)["reason"].str.contains("of their").all()

    before, after = overview(Catalogue(clean)), overview(Catalogue(typo))
    assert after["period"] == before["period"]
    assert after["trend"]["starts"] == before["trend"]["starts"]
    assert sum(after["trend"]["counts"]) == len(clean) - 1


def test_a_stray_date_is_named_and_stays_as_written(cli, file):
    days = [date(2026, 3, 1) + timedelta(i) for i in range(30)] + [date(1900, 1, 1)] * 2
    path = file("order,date,item\n" + "".join(f"{i},{day},tea\n" for i, day in enumerate(days)))
    shown = cli("inspect", path).stdout
    assert "1900-01-01 (2 orders)" in shown and "2026-03-01 to 2026-03-30" in shown
    assert "1900-01-01 (2 orders)" in cli("itemsets", path).stderr
    assert len(ab.read_orders(path, until="1999-01-01")) == 2
