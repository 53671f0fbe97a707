"""Read dates however they are spelt, as the shop's own clock showed them."""

from datetime import datetime

import polars as pl

from alsobought.errors import InputError, option
from alsobought.reading.cells import as_text

_MONTH_NAMES = (
    "jan/ene feb/fév/fev mar/mär/mrz apr/avr/abr may/mai jun jul aug/aoû/aou/ago sep/set oct/okt "
    "nov dec/dez/déc/dic"
)
_MONTHS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES.split(), 1)
    for name in names.split("/")
}
# Spellings that are put into a usual one first.
_REWRITES = {
    r"^((mon|tue|wed|thu|fri|sat|sun)[a-z]*|\pL+di|dimanche|\pL+es|s[aá]bado|domingo),?\s+": "",
    r"jui([nl])": "ju$1",
    r" del? ": " ",
    r"^(\pL+ +\d\d?) (\d\d?:\d\d.*) (\d{4})$": "$1 $3 $2",
    r"^((?:19|20)\d\d[01]\d[0-3]\d)[t_ ]?([0-2]\d)([0-5]\d)([0-5]\d)?z?$": "$1 $2:$3:$4",
}
_YEAR = r"(?<year>\d{4}|\d\d)(?:[^\d:]|:\d\d:\d\d:|$)"  # and not an hour
_CLOCK = (
    r"(?:^|[t\s])(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d))?[.,:\d]*"
    # A zone such as PST, P.S.T. or AEST is neither am nor pm, though one may follow with no space.
    r"(?:\s*(?<half>[ap])(?:\.?\s?m(?:z|[ecmp][sd]t)?\b|\.?(?:\s|$)))?"
)
_YEAR_FIRST = r"^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?:\D|$)"
_YEAR_LAST = r"^(?<a>\d\d?)(?<mark>[-/.]) ?(?<b>\d\d?)[-/.] ?(?<year>\d{4}|\d\d)(?:\D|$)"
_SPELLINGS = (
    _YEAR_FIRST,
    r"^(?<year>(?:19|20)\d\d)(?<month>[01]\d)(?<day>[0-3]\d)(?:\D|$)",
    r"^(?<day>\d\d?)(?:st|nd|rd|th|er)?[-. /]*(?<month>\pL{3})\pL*[-., /]*" + _YEAR,
    r"^(?<month>\pL{3})\pL*[-. ]+(?<day>\d\d?)(?:st|nd|rd|th)?[-, ]+" + _YEAR,
)
_DAY = 86_400


def read_dates(values: pl.Series, date_order: str | None, *, guess: bool = False) -> pl.Series:
    """Return the moments that the values spell, or raise the reason why they cannot be known.

    With `guess`, dates that read both ways are taken day first: they still tell days apart.
    """
    if values.dtype == pl.Date or values.dtype == pl.Datetime:
        return (values if values.dtype == pl.Date else values.dt.replace_time_zone(None)).cast(
            pl.Datetime("us")
        )
    written = as_text(values)
    text = written.str.to_lowercase()
    if not text.str.contains(r"^\d{4}-").all():
        for pattern, usual in _REWRITES.items():
            text = text.str.replace_all(pattern, usual)
    days = pl.Series([None] * len(text), dtype=pl.Datetime("us"))
    for pattern in _SPELLINGS:
        if days.null_count() > text.null_count():
            days = days.fill_null(_days(text.str.extract_groups(pattern).struct.unnest()))
    if days.null_count() > text.null_count():
        days = days.fill_null(_year_last(text, date_order, guess))
    moments = (days + read_times(text).fill_null(pl.duration(seconds=0))).fill_null(_counted(text))
    unread = written.filter(moments.is_null() & ~written.str.starts_with("0000-00-00"))
    if len(unread):
        raise InputError(
            f"{unread[0]!r} is not a date that can be read. Write dates as 2026-03-31, "
            f"or name another column with {option('date_column')}."
        )
    return moments


def read_times(values: pl.Series) -> pl.Series:
    """Return the time since midnight that each value holds, or null."""
    parts = values.cast(pl.String).str.to_lowercase().str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second = (pl.col(name).cast(pl.Int64) for name in ("hour", "minute", "second"))
    hour = (
        pl.when(pl.col("half").is_null() | (hour > 12))
        .then(hour)
        .otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    )
    return parts.select(
        pl.duration(hours=hour, minutes=minute, seconds=second.fill_null(0))
    ).to_series()


def _days(parts: pl.DataFrame) -> pl.Series:
    year = pl.col("year").cast(pl.Int32)
    year = pl.when(year < 70).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)
    year = pl.when(pl.col("year") == "0001").then(pl.lit("0001")).otherwise(year.cast(pl.String))
    month = pl.col("month").replace({name: str(number) for name, number in _MONTHS.items()})
    spelt = pl.concat_str(year, month, pl.col("day"), separator="-")
    return parts.select(
        spelt.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us"))
    ).to_series()


def _year_last(text: pl.Series, date_order: str | None, guess: bool) -> pl.Series:
    parts = text.str.extract_groups(_YEAR_LAST).struct.unnest()
    day_first = _days(parts.rename({"a": "day", "b": "month"}))
    month_first = _days(parts.rename({"a": "month", "b": "day"}))
    if date_order == "year-first" or (not date_order and _starts_with_year(text, parts, guess)):
        return _year_first(parts)
    if date_order:
        return day_first if date_order == "day-first" else month_first
    only_day_first = text.filter(day_first.is_not_null() & month_first.is_null())
    only_month_first = text.filter(month_first.is_not_null() & day_first.is_null())
    if len(only_day_first) and len(only_month_first):
        raise InputError(
            f"{only_day_first[0]!r} has the day first and {only_month_first[0]!r} the month. "
            "Write all dates one way, such as 2026-03-31."
        )
    if len(only_month_first):
        return month_first
    both = text.filter((day_first != month_first) & (parts["mark"] != "."))  # dots mean day first
    if len(both) and not len(only_day_first) and not guess:
        raise InputError(
            f"dates such as {both[0]!r} read both day first and month first. Say which with "
            f"{option('date_order', 'day-first')} or {option('date_order', 'month-first')}."
        )
    return day_first


def _year_first(parts: pl.DataFrame) -> pl.Series:
    return _days(parts.select(year="a", month="b", day="year"))


def _starts_with_year(text: pl.Series, parts: pl.DataFrame, guess: bool) -> bool:
    """Say whether dates such as 26/01/02 have the year first: a shop has more days than years."""
    firsts, lasts = parts["a"].drop_nulls(), parts["year"].drop_nulls()
    if (
        lasts.n_unique() <= max(2, firsts.n_unique())
        or (firsts.str.len_chars() < 2).any()
        or _year_first(parts).count() < len(firsts)
    ):
        return False
    if lasts.n_unique() < 15 and not guess:
        raise InputError(
            f"dates such as {text.drop_nulls()[0]!r} may have the year first or last. Say which "
            f"with {option('date_order', 'year-first')}, {option('date_order', 'day-first')} or "
            f"{option('date_order', 'month-first')}."
        )
    return True


def _counted(text: pl.Series) -> pl.Series:
    """Read spreadsheet day numbers and Unix times, where they fall from 1970 to about 2100."""
    number = pl.first().str.replace(",", ".").cast(pl.Float64, strict=False)
    epoch = (datetime(1970, 1, 1) - datetime(1899, 12, 30)).days
    seconds = (
        pl.when(number.is_between(epoch, 73_000))
        .then((number - epoch) * _DAY)
        .when(number.is_between(3e8, 4e9))
        .then(number)
        .when(number.is_between(3e11, 4e12))
        .then(number / 1000)
    )
    return (
        text.to_frame()
        .select((seconds.round() * 1e6).cast(pl.Int64).cast(pl.Datetime("us")))
        .to_series()
    )
