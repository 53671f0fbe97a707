"""A session for the command line. The Python functions use the caller's, and never start one."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

from alsobought.errors import MissingExtraError

_LOOPBACK = "127.0.0.1"


@contextmanager
def started(master: str, settings: Mapping[str, object] | None = None) -> Iterator[SparkSession]:
    """Lend a new session. With a master on this machine, nothing listens beyond loopback."""
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise MissingExtraError(
            "Spark needs Java 17 or later, and there is none on the PATH. Install it, or set "
            "JAVA_HOME."
        )
    chosen: dict[str, object] = {"spark.executorEnv.POLARS_MAX_THREADS": 1}
    needed = {}
    if master.partition("[")[0] in ("local", "local-cluster"):
        chosen |= {
            "spark.driver.host": _LOOPBACK,
            "spark.driver.bindAddress": _LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.master.rest.enabled": "false",
        }
        needed = {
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
        session = builder.getOrCreate()
    finally:
        for name in added:
            del os.environ[name]
    try:
        yield session
    finally:
        session.stop()
