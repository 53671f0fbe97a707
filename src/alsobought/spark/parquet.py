"""Parquet paths in and out for the command line, with Spark's failures as one message each."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from alsobought.errors import AlsoboughtError, InputError, OutputError, listed
from alsobought.writing import names_customers

_ADDRESS = re.compile(r"[A-Za-z][\w+.-]+:/")


@contextmanager
def failures_explained(
    kind: type[AlsoboughtError] = AlsoboughtError,
    what: str = "Spark failed",
    advice: str = "See its logs for more.",
) -> Iterator[None]:
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        lines = str(getattr(error, "java_exception", error)).strip().splitlines() or [""]
        # An executor's Python error names its cause last, and Java's first.
        causes = [line for line in lines if re.match(r"\w+Error: ", line)]
        cause = re.sub(r"^(.*Exception: )?(\[[\w.]+\] )?| SQLSTATE.*", "", (causes or lines)[0])
        raise kind(f"{what}: {cause[:400].rstrip('.')}. {advice}") from None


def read(session: SparkSession, paths: Sequence[str]) -> DataFrame:
    advice = "--spark takes Parquet files, or folders of them, that every executor can reach."
    with failures_explained(InputError, f"Cannot read {listed(paths)}", advice):
        return session.read.parquet(*paths)


def check_output(path: str) -> None:
    """Refuse at once what can be seen from here. Spark, too, never writes over anything."""
    if Path(path).suffix.lower() in (".csv", ".jsonl", ".xlsx"):
        raise OutputError(f"--spark writes a folder of Parquet files, so -o cannot be {path}.")
    if not _ADDRESS.match(path) and Path(path).exists():
        raise OutputError(f"{path} exists, and --spark replaces nothing. Choose another name.")


def write(table: DataFrame, path: str) -> int:
    """Write a new folder, and return its number of rows. A failure leaves no row in it."""
    check_output(path)
    try:
        with failures_explained(OutputError, f"Cannot write {path}"):
            table.write.parquet(path, mode="errorifexists")
    except BaseException:
        if not _ADDRESS.match(path):
            shutil.rmtree(Path(path, "_temporary"), ignore_errors=True)
            with suppress(OSError):
                Path(path).rmdir()
        raise
    if any(map(names_customers, table.columns)) and not _ADDRESS.match(path):
        with suppress(OSError):  # a path on the cluster's own file system follows its settings
            Path(path).chmod(0o700)
    return table.sparkSession.read.parquet(path).count()
