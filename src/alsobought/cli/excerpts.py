"""Choose the rows of a result that a terminal shows, and the names that it shows them by."""

from collections.abc import Sequence

import polars as pl

from alsobought.neighbours.reasons import cited_names

WHOLE = 100  # a result of up to so many rows is shown whole
_FIRST, _EACH = 25, 3
_NAMED = {"antecedents": "antecedent_names", "consequents": "consequent_names", "products": "names"}


def each_pair_once(rules: pl.DataFrame, segment: Sequence[str] = ()) -> pl.DataFrame:
    """Of a rule and its reverse, keep the more confident, or else the first."""
    left, right = (pl.col(side).hash() for side in ("antecedents", "consequents"))
    pair = pl.struct(
        *segment, low=pl.min_horizontal(left, right), high=pl.max_horizontal(left, right)
    )
    by_confidence = rules.select(pl.row_index(), pair.alias("pair"), "confidence").sort(
        "confidence", descending=True, maintain_order=True
    )
    return rules[by_confidence.filter(pl.col("pair").is_first_distinct())["index"].sort()]


def with_ids_after_shared_names(shown: pl.DataFrame, products: pl.DataFrame) -> pl.DataFrame:
    """Tell apart the products that have one name."""
    cited = pl.element().replace_strict(products["product"], cited_names(products))
    return shown.with_columns(
        pl.col(ids).list.eval(cited).alias(names) for ids, names in _NAMED.items() if ids in shown
    )


def excerpt(table: pl.DataFrame, segment: list[str]) -> pl.DataFrame:
    """Return the first rows, or the first few of each of the largest segments."""
    if not segment:
        return table.head(_FIRST)
    firsts = table.filter(pl.row_index().rank().over(segment) <= _EACH)
    orders = (pl.col("count") / pl.col("support")).fill_nan(0).max().over(segment)
    largest = firsts.sort(orders, descending=True, maintain_order=True)[segment[0]]
    chosen = largest.unique(maintain_order=True).head(WHOLE // _EACH)
    return firsts.filter(pl.col(segment[0]).is_in(chosen.implode()))
