"""A session for the command line. The Python functions use the caller's, and never start one."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

from alsobought.errors import MissingExtraError, OptionError
from alsobought.spark.parquet import failures_explained

_LOOPBACK = "127.0.0.1"
_MASTER = re.compile(
    r"local(\[(\d+|\*)(, *\d+)?\])?|local-cluster\[[\d, ]+\]|yarn|(spark|k8s)://.+"
)


@contextmanager
def started(master: str, settings: Mapping[str, object] | None = None) -> Iterator[SparkSession]:
    """Lend a new session. With a master on this machine, nothing listens beyond loopback."""
    if not _MASTER.fullmatch(master):
        raise OptionError(
            f"The master is {master!r}; give one such as local[4], yarn or spark://host:7077."
        )
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise MissingExtraError(
            "Spark needs Java 17 or later, and there is none on the PATH. Install it, or set "
            "JAVA_HOME."
        )
    chosen: dict[str, object] = {"spark.executorEnv.POLARS_MAX_THREADS": 1}
    needed = {"SPARK_DRIVER_MEMORY": "4g"}  # Spark's 1g is too little for a long result or a model
    if master.partition("[")[0] in ("local", "local-cluster"):
        chosen |= {
            "spark.driver.host": _LOOPBACK,
            "spark.driver.bindAddress": _LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.master.rest.enabled": "false",
        }
        needed |= {
            "SPARK_LOCAL_IP": _LOOPBACK,
            "SPARK_LOCAL_HOSTNAME": _LOOPBACK,
            "SPARK_HOME": str(Path(pyspark.__file__).parent),
            "SPARK_SCALA_VERSION": "2.13",
            "PYSPARK_PYTHON": sys.executable,
        }
    added = {name: value for name, value in needed.items() if name not in os.environ}
    builder = SparkSession.builder.master(master).appName("alsobought")
    for name, value in (chosen | dict(settings or {})).items():
        builder = builder.config(name, str(value))
    os.environ.update(added)
    try:
        advice = "Check that the cluster is up, and that Java is version 17 or later."
        with failures_explained(OptionError, f"Cannot start Spark on {master!r}", advice):
            session = builder.getOrCreate()
    finally:
        for name in added:
            del os.environ[name]
    try:
        yield session
    finally:
        session.stop()
