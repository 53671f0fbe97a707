"""The four analyses, from and to Spark DataFrames."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from inspect import signature
from typing import Any, Concatenate, ParamSpec, Unpack

import polars as pl
from pyspark.sql import DataFrame

from alsobought import mining
from alsobought.errors import check_whole
from alsobought.mining.scope import report_left_out
from alsobought.neighbours.recommendations import Request, check_list_options, lists_for
from alsobought.neighbours.similar import queries_for
from alsobought.orders.columns import pick
from alsobought.orders.ids import as_list
from alsobought.reading import ReadOptions
from alsobought.runtime.entry import plain_options
from alsobought.spark.frames import to_spark
from alsobought.spark.mining import ClusterPool, OnCluster
from alsobought.spark.neighbours import neighbours_of
from alsobought.spark.recommendations import recommendations_for
from alsobought.spark.shop import opened, refuse_local_options

Options = ParamSpec("Options")


def _on_spark(
    local: Callable[Concatenate[Any, Options], pl.DataFrame],
) -> Callable[Concatenate[DataFrame, Options], DataFrame]:
    """Run a local mining function itself, on baskets that stay on the cluster."""

    def mine(data: DataFrame, /, *args: Options.args, **options: Options.kwargs) -> DataFrame:
        refuse_local_options(options)
        with ExitStack() as stack:
            table = local(OnCluster(data, stack), *args, **options)
        return to_spark(data.sparkSession, table)

    own = signature(local)
    mine.__signature__ = own.replace(return_annotation=DataFrame)  # type: ignore[attr-defined]
    mine.__name__ = mine.__qualname__ = local.__name__
    mine.__doc__ = (
        f"Return what `alsobought.{local.__name__}` does, from and as a Spark DataFrame.\n\n"
        "The options are the same. The work is done by the time it returns."
    )
    return mine


association_rules = _on_spark(mining.association_rules)
frequent_itemsets = _on_spark(mining.frequent_itemsets)


@plain_options
def similar_customers(
    data: DataFrame,
    *,
    k: int = 10,
    customers: Any = None,
    exclude: Any = None,
    **options: Unpack[ReadOptions],
) -> DataFrame:
    """Return what `alsobought.similar_customers` does, from and as a Spark DataFrame.

    The input is checked at once. The search runs with each action on the result, so write or
    cache a result that is used twice.
    """
    check_whole("k", k)
    customers = None if customers is None else as_list(customers)
    with opened(data, options, customers=customers, exclude=exclude) as shop:
        queries = queries_for(shop.outline, customers)
    report_left_out(shop.survey.totals["guests"], "order", "customer")
    asked = None if customers is None else pick(shop.outline.customers, queries)
    return neighbours_of(shop, asked, k)


@plain_options
def collaborative_filtering(
    data: DataFrame,
    *,
    k: int = 10,
    n: int = 10,
    customers: Any = None,
    cart: Any = None,
    exclude: Any = None,
    min_neighbours: int = 1,
    **options: Unpack[ReadOptions],
) -> DataFrame:
    """Return what `alsobought.collaborative_filtering` does, from and as a Spark DataFrame.

    The input is checked at once. The search runs with each action on the result, so write or
    cache a result that is used twice.
    """
    check_list_options(k, n, min_neighbours)
    customers = None if customers is None else as_list(customers)
    with opened(data, options, customers=customers) as shop:
        lists = lists_for(shop.outline, customers, has_cart=cart is not None)
        outline = replace(shop.outline, counts=ClusterPool.of(shop).counts)
    request = Request.of(outline, cart, exclude, n)
    everyone = customers is None and cart is None
    return recommendations_for(shop, request, None if everyone else lists, k, min_neighbours)
