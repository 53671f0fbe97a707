"""Between Spark's rows and Polars' frames."""

from collections.abc import Iterable, Iterator

import polars as pl
import pyarrow as pa  # type: ignore[import-untyped]
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as sql
from pyspark.sql.pandas.types import from_arrow_schema

from alsobought.errors import InputError

_BATCH_ROWS = 1 << 15
_CHUNK_BYTES = 64 << 20
_READABLE = (
    sql.StringType,
    sql.CharType,
    sql.VarcharType,
    sql.NumericType,
    sql.BooleanType,
    sql.DateType,
    sql.TimestampType,
    sql.TimestampNTZType,
    sql.NullType,
)


def check_frame(data: object) -> None:
    if not isinstance(data, DataFrame):
        raise InputError(
            f"Expected a Spark DataFrame, and found {type(data).__name__}. Read the data with "
            "spark.read first, or call the function of the same name in alsobought itself."
        )
    if data.isStreaming:
        raise InputError("The DataFrame is a stream. Read it with spark.read, not readStream.")


def readable(data: DataFrame) -> tuple[DataFrame, list[str]]:
    """Return the columns that could tell of an order, named by position, and their own names.

    Positions cope with dots in names, and with a name that a join has doubled. Times are put on
    the session's clock.
    """
    check_frame(data)
    numbered = data.toDF(*map(str, range(len(data.columns))))
    columns = {}
    for position, field in enumerate(data.schema):
        if _is_readable(field.dataType) and field.name not in columns:
            column = numbered[position]
            local = isinstance(field.dataType, sql.TimestampType)
            columns[field.name] = column.cast("timestamp_ntz") if local else column
    if not columns:
        raise InputError(f"The DataFrame has no column of text or numbers: it is {data}.")
    return numbered.select(*(each.alias(str(i)) for i, each in enumerate(columns.values()))), [
        *columns
    ]


def _is_readable(kind: sql.DataType) -> bool:
    if isinstance(kind, sql.StructType):
        return all(_is_readable(field.dataType) for field in kind)
    return (
        _is_readable(kind.elementType)
        if isinstance(kind, sql.ArrayType)
        else isinstance(kind, _READABLE)
    )


def chunks(
    batches: Iterable[pa.RecordBatch], rows: int, names: list[str]
) -> Iterator[pl.DataFrame]:
    """Join Spark's small batches into frames of about this many rows, or fewer if they are wide."""
    held, height, size = [], 0, 0
    for batch in batches:
        held.append(batch)
        height, size = height + batch.num_rows, size + batch.nbytes
        if height >= rows or size >= _CHUNK_BYTES:
            yield pl.DataFrame(pa.Table.from_batches(held).rename_columns(names)).rechunk()
            held, height, size = [], 0, 0
    if height:
        yield pl.DataFrame(pa.Table.from_batches(held).rename_columns(names)).rechunk()


def as_arrow(table: pl.DataFrame) -> pa.Table:
    arrow = table.to_arrow(compat_level=pl.CompatLevel.oldest())
    return arrow.cast(pa.schema([(field.name, _plain(field.type)) for field in arrow.schema]))


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_large_list(kind):
        return pa.list_(_plain(kind.value_type))
    # Spark has no unsigned numbers, and ids must lose no digit.
    return {pa.large_string(): pa.string(), pa.uint64(): pa.decimal128(20)}.get(kind, kind)


def spark_schema(table: pl.DataFrame) -> sql.StructType:
    return from_arrow_schema(as_arrow(table.clear()).schema)


def as_batches(tables: Iterable[pl.DataFrame]) -> Iterator[pa.RecordBatch]:
    for table in tables:
        for part in table.iter_slices(_BATCH_ROWS):
            yield from as_arrow(part).to_batches()


def to_spark(session: SparkSession, table: pl.DataFrame) -> DataFrame:
    # Spark fails on an Arrow table that has lists and no rows.
    return session.createDataFrame(as_arrow(table) if table.height else [], spark_schema(table))
