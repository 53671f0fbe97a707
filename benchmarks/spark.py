"""Spark with two executors on loopback: against MLlib, and at three sizes in little memory.

It takes about half an hour, and reads peak memory from Linux's /proc. `--customers` scales every
size by the same factor.
"""

import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import polars as pl
import pyarrow as pa
from pyspark.ml.feature import CountVectorizer, MinHashLSH
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as sql

import alsobought as ab
from alsobought import spark as on_spark
from alsobought.spark.sessions import started
from benchmarks import shop
from benchmarks.harness import Bench, agree, command, peak_gb, race, row, versus

SUPPORT, K = 0.0001, 10
# Customers. Each peer takes about eight minutes over its number.
FOR_FP_GROWTH, FOR_MIN_HASH = 62_500, 26_000
AT_SCALE = (62_500, 206_209, 625_000)
ROOMY_MB, TIGHT_MB = 6144, 512


def run(bench: Bench) -> None:
    def sized(customers: int) -> Path:
        return saved(bench.scratch, customers * bench.customers // shop.CUSTOMERS)

    rules_against_fp_growth(sized(FOR_FP_GROWTH))
    neighbours_against_min_hash(sized(FOR_MIN_HASH))
    at_scale([sized(customers) for customers in AT_SCALE])


def saved(scratch: Path, customers: int) -> Path:
    """Write a synthetic shop of this size as a folder of Parquet files."""
    folder = scratch / f"shop-{customers}"
    if not folder.exists():
        folder.mkdir()
        lines = shop.generate(customers)
        for i, part in enumerate(lines.iter_slices(min(lines.height // 4 + 1, 5_000_000))):
            part.write_parquet(folder / f"{i:03}.parquet", row_group_size=1_000_000)
    return folder


@dataclass(frozen=True)
class Run:
    seconds: float
    result: pl.DataFrame
    tasks: list[dict]

    @property
    def shuffled_gb(self) -> float:
        written = (task["Task Metrics"]["Shuffle Write Metrics"] for task in self.tasks)
        return sum(each["Shuffle Bytes Written"] for each in written) / 1e9

    def task_seconds(self) -> dict[int, list[float]]:
        stages = defaultdict(list)
        for task in self.tasks:
            stages[task["Stage ID"]].append(task["Task Metrics"]["Executor Run Time"] / 1e3)
        return stages


@dataclass(frozen=True)
class Cluster:
    session: SparkSession
    folder: Path

    def timed(self, job: Callable[[DataFrame], DataFrame], source: Path) -> Run:
        """Time a job from Parquet to Parquet."""
        target, before = self.folder / "result", len(self._tasks())
        start = perf_counter()
        job(self.session.read.parquet(str(source))).write.parquet(str(target), mode="overwrite")
        seconds = perf_counter() - start
        self.session.catalog.clearCache()
        sleep(1)  # the event log trails the job
        tasks = self._tasks()[before:]
        if failed := sum(task["Task Info"]["Failed"] for task in tasks):
            sys.exit(f"{failed} tasks failed and were run again, so the time is not the job's own")
        return Run(seconds, pl.read_parquet(target / "*.parquet"), tasks)

    def warm(self, *jobs: Callable[[DataFrame], DataFrame]) -> None:
        """Start the executors and their Python, as on a cluster that is already running."""
        tiny = saved(self.folder, 100)
        for job in jobs:
            self.timed(job, tiny)

    def _tasks(self) -> list[dict]:
        [log] = (self.folder / "events").iterdir()
        lines = log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if '"SparkListenerTaskEnd"' in line]

    def peaks_gb(self) -> tuple[float, float]:
        """Return the most that an executor's JVM, and a task's Python, has had resident so far."""

        def daemon(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            return (pa.record_batch({"pid": [os.getppid()]}) for _ in batches)

        found = self.session.range(16, numPartitions=16).mapInArrow(daemon, "pid long").collect()
        daemons = {each.pid for each in found}
        workers = [
            int(pid)
            for each in daemons
            for pid in Path(f"/proc/{each}/task/{each}/children").read_text().split()
        ]
        executors = [_status(each, "PPid") for each in daemons]
        jvm, python = (max(_status(pid, "VmHWM") for pid in pids) for pids in (executors, workers))
        return jvm * 1024 / 1e9, python * 1024 / 1e9


def _status(pid: int, field: str) -> int:
    found = Path(f"/proc/{pid}/status").read_text().partition(f"\n{field}:")[2].split()
    return int(found[0]) if found else 0


@contextmanager
def cluster(heap_mb: int) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "events").mkdir()
        settings = {
            "spark.executor.memory": f"{heap_mb}m",
            "spark.driver.memory": "2g",
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": folder / "warehouse",
            "spark.log.level": "ERROR",
            "spark.ui.showConsoleProgress": "false",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": folder / "events",
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            "spark.sql.shuffle.partitions": 32,
        }
        with started(f"local-cluster[2,1,{heap_mb}]", settings) as session:
            yield Cluster(session, folder)


def lines_in(source: Path) -> str:
    return f"{pl.scan_parquet(source).select(pl.len()).collect().item() / 1e6:.3g}M lines"


def fp_growth(lines: DataFrame, support: float = SUPPORT) -> DataFrame:
    baskets = lines.groupBy("order_id").agg(sql.collect_set("product_id").alias("items")).cache()
    # Each further partition gets its own copy of most baskets, so there is one for each core.
    model = FPGrowth(minSupport=support, minConfidence=0, numPartitions=2).fit(baskets)
    model.freqItemsets.cache()  # else making the rules mines them twice
    return model.associationRules


def rules_against_fp_growth(source: Path) -> None:
    """FPGrowth has no limit on a rule's size, so here neither do we."""

    def rules(lines: DataFrame, support: float = SUPPORT) -> DataFrame:
        return on_spark.association_rules(lines, min_support=support, max_size=None)

    with cluster(ROOMY_MB) as spark:
        spark.warm(lambda lines: rules(lines, 0.005), lambda lines: fp_growth(lines, 0.005))
        ours, theirs = spark.timed(rules, source), spark.timed(fp_growth, source)
    found, expected = (
        each.result.select(
            pl.nth(0).list.sort().alias("left"), pl.nth(1).alias("right"), "support", "confidence"
        ).sort("left", "right")
        for each in (ours, theirs)
    )
    agree("rules", found.equals(expected))
    job = f"{found.height:,} rules of any size at 0.01%, {lines_in(source)}"
    versus(job, ours.seconds, "MLlib FPGrowth", theirs.seconds)


def min_hash(lines: DataFrame, tables: int) -> DataFrame:
    products = sql.collect_set(sql.col("product_id").cast("string")).alias("products")
    histories = lines.groupBy("user_id").agg(products).cache()
    coder = CountVectorizer(inputCol="products", outputCol="vector", binary=True).fit(histories)
    vectors = coder.transform(histories).select("user_id", "vector").cache()
    model = MinHashLSH(inputCol="vector", outputCol="hashes", numHashTables=tables, seed=0)
    pairs = model.fit(vectors).approxSimilarityJoin(vectors, vectors, 1.0, "distance")
    ids = (
        sql.col("datasetA.user_id").alias("customer"),
        sql.col("datasetB.user_id").alias("neighbour"),
    )
    rank = sql.row_number().over(Window.partitionBy("customer").orderBy("distance", "neighbour"))
    others = pairs.select(*ids, "distance").where("customer != neighbour")
    return others.withColumn("rank", rank).where(f"rank <= {K}")


def neighbours_against_min_hash(source: Path, tables: tuple[int, ...] = (5, 1)) -> None:
    """One hash table is MLlib's default, and five is the example in its guide."""
    with cluster(ROOMY_MB) as spark:
        spark.warm(on_spark.similar_customers, lambda lines: min_hash(lines, 1))
        ours = spark.timed(on_spark.similar_customers, source)
        exact = ours.result.sort("customer", "rank")
        agree("neighbours", exact.equals(ab.similar_customers(source)))
        job = f"Ten neighbours of {exact['customer'].n_unique():,} customers, {lines_in(source)}"
        for number in tables:
            theirs = spark.timed(lambda lines, number=number: min_hash(lines, number), source)
            hits = exact.join(theirs.result, ["customer", "neighbour"], "semi").height
            peer = f"MinHashLSH with numHashTables={number}, which finds {hits / exact.height:.0%}"
            versus(job, ours.seconds, peer, theirs.seconds)


def at_scale(sources: list[Path]) -> None:
    """Pair rules at each size, then neighbours at the middle one, with and without Spark."""

    def rules(lines: DataFrame, support: float = SUPPORT) -> DataFrame:
        return on_spark.association_rules(lines, min_support=support)

    mining = ("rules", "--min-support", SUPPORT)
    jobs = [(rules, mining, source) for source in sources]
    with cluster(TIGHT_MB) as spark:
        spark.warm(lambda lines: rules(lines, 0.005), on_spark.similar_customers)
        for job, arguments, source in [
            *jobs,
            (on_spark.similar_customers, ("neighbours",), sources[1]),
        ]:
            done = spark.timed(job, source)
            jvm, python = spark.peaks_gb()
            report = (
                f"{done.seconds:.3g} s; {done.shuffled_gb:.2f} GB shuffled; peak {python:.2f} GB "
                f"in a task's Python and {jvm:.2f} GB in a JVM"
            )
            if job is rules:
                tasks = max(done.task_seconds().values(), key=sum)
                top = done.result.select(
                    pl.col("antecedent_count") * pl.col("support") / pl.col("count")
                )
                report += (
                    f"; costliest stage: {len(tasks)} tasks, longest {max(tasks):.2f} s, median "
                    f"{median(tasks):.2f} s; best seller in {top.max().item():.1%} of orders"
                )
            row(f"{arguments[0]}, {lines_in(source)}, {TIGHT_MB} MB of heap", report)
            agree(arguments[0], done.result.equals(alone(arguments, source, spark.folder)))
    with tempfile.TemporaryDirectory() as scratch:
        alone(mining, copied(sources[-1], Path(scratch, "lines"), 4), Path(scratch))


def alone(arguments: tuple, source: Path, scratch: Path) -> pl.DataFrame:
    """Time the command without Spark, start-up included."""
    target = scratch / "alone.parquet"
    target.unlink(missing_ok=True)
    whole = command(*arguments, source, "-o", target)
    [(seconds, peak)] = race(lambda: peak_gb(whole), rounds=1)
    row(
        f"{arguments[0]}, {lines_in(source)}, without Spark", f"{seconds:.3g} s; peak {peak:.2f} GB"
    )
    return pl.read_parquet(target)


def copied(source: Path, folder: Path, times: int) -> Path:
    """Repeat a shop under new order and customer ids, which takes less memory than making one."""
    folder.mkdir()
    for copy, file in product(range(times), source.iterdir()):
        lines = pl.read_parquet(file).with_columns(pl.col("order_id", "user_id") + copy * 10**8)
        lines.write_parquet(folder / f"{copy}-{file.name}")
    return folder
