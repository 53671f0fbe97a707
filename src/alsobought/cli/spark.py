"""`--spark MASTER`: the same commands, from and to Parquet paths."""

import warnings
from typing import TYPE_CHECKING, Any

from alsobought import errors
from alsobought.cli import options
from alsobought.errors import OptionError, counted
from alsobought.runtime.feedback import log

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from alsobought.recommender import Model

option = options.group(
    "Running",
    options.option(
        "--spark",
        "MASTER",
        "Run on Spark, such as yarn or local[4], from Parquet paths to a new folder -o.",
        is_eager=True,
    ),
)

# What a model can do, and the neighbour method cannot, with the values that ask for nothing.
_FOR_MODELS = {"method": "neighbours", "kind": "new", "only": None, "max_per_aisle": None}
_FOR_SCORING = (
    "customers",
    "cart",
    "customer_column",
    "exclude",
    "n",
    "kind",
    "only",
    "max_per_aisle",
)
_QUIET = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}


def analyse(function: str, given: dict[str, Any]) -> None:
    """Call one of the analysis functions on Spark, and write its rows."""
    from alsobought.cli.running import session

    with session(given | {"threads": None}) as chosen, warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=FutureWarning, module="pyspark")
        from alsobought import spark
        from alsobought.recommender import as_model
        from alsobought.spark import parquet
        from alsobought.spark.sessions import started
        from alsobought.spark.shop import refuse_local_options

        refuse_local_options(given)
        master, paths, path = chosen.pop("spark"), chosen.pop("data"), chosen.pop("output", None)
        if chosen.pop("form", None) or not path:
            raise OptionError(
                "--spark writes a folder of Parquet files. Name it with -o, and give no --format."
            )
        parquet.check_output(str(path))
        model = as_model(paths[0]) if function == "recommend" else None
        if model:
            paths = paths[1:]
            _check_for_scoring(chosen, has_table=bool(paths))
        elif function == "recommend":
            function = "collaborative_filtering"
            _drop_model_options(chosen)
        with started(master, _QUIET) as cluster, parquet.failures_explained():
            if model:
                asked = parquet.read(cluster, paths) if paths else _asked(cluster, model, chosen)
                table = spark.recommend(model, asked, **chosen)
            else:
                table = getattr(spark, function)(parquet.read(cluster, paths), **chosen)
            log.info("Wrote %s to %s.", counted(parquet.write(table, str(path)), "row"), path)


def _drop_model_options(chosen: dict[str, Any]) -> None:
    for name, usual in _FOR_MODELS.items():
        if chosen.pop(name, usual) != usual:
            raise OptionError(
                f"On Spark, {errors.option(name)} needs a model. Run 'alsobought fit' first, and "
                "give its file in place of the orders."
            )


def _check_for_scoring(chosen: dict[str, Any], *, has_table: bool) -> None:
    for name in chosen:
        if name not in _FOR_SCORING:
            raise OptionError(
                f"{errors.option(name)} has no effect on a model, which is fitted already. Give it "
                "to fit."
            )
    if has_table and chosen.keys() & {"customers", "cart"}:
        raise OptionError("Give --customer and --cart, or a table of them, but not both.")


def _asked(cluster: "SparkSession", model: "Model", chosen: dict[str, Any]) -> "DataFrame":
    """Take the customers and the cart out of `chosen`, as a table. With neither, it is everyone."""
    import polars as pl

    from alsobought.orders.labels import customer_labels
    from alsobought.spark.frames import to_spark

    wanted, cart = chosen.pop("customers", None), chosen.pop("cart", None)
    customers = model.orders.customers
    if wanted or cart:
        customers = customer_labels(customers, list(dict.fromkeys(wanted or [None])))[0]
    else:
        model.orders.need_customers("Recommending with no --cart")
    carts = pl.lit(list(cart or ()), pl.List(pl.String))
    return to_spark(cluster, customers.to_frame("customer").with_columns(cart=carts))
