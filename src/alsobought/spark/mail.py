"""Steps on executors that write to each other.

A letter is a pickled value with an address. Spark shuffles letters as rows, so retries and
spilling are Spark's, and each address becomes one task. A letter holds thousands of order lines
as arrays, which spares Spark from handling them one by one.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from math import isqrt
from typing import Any, Generic, TypeVar

import polars as pl
import pyarrow as pa  # type: ignore[import-untyped]
from pyspark import StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession

from alsobought.errors import AlsoboughtError, on_command_line
from alsobought.mining.families import TooMany
from alsobought.runtime.parallel import thread_limit
from alsobought.spark.frames import as_batches, spark_schema

Body = TypeVar("Body")
Reply = TypeVar("Reply")
Letters = Iterable[tuple[int, Body]]
Batches = Iterator[pa.RecordBatch]

_SCHEMA = "address int, body binary"
_FAN_IN = 16  # the driver merges this many tasks' results by itself


@dataclass(frozen=True)
class _Refusal:
    """An error of ours on its way to the driver. If it were raised, Spark would try again."""

    kind: type[Exception]
    message: str


@dataclass(frozen=True)
class Mail(Generic[Body]):
    """Letters to addresses from zero up to `addresses`. Nothing runs until they are asked for.

    `write` makes them from each partition of `rows`. Without it, the rows are the letters.
    """

    rows: DataFrame
    write: Callable[[Batches], Letters[Body]] | None
    addresses: int = 1

    @staticmethod
    def from_driver(session: SparkSession, body: Reply) -> "Mail[Reply]":
        """Write one letter to address zero."""
        return Mail(session.range(1, numPartitions=1), lambda _: [(0, body)])

    def each(self, reply: Callable[[Body], Letters[Reply]], addresses: int = 1) -> "Mail[Reply]":
        """Answer each letter in the task that wrote it, with no shuffle."""
        write = self.write

        def replies(batches: Batches) -> Letters[Reply]:
            bodies = (body for _, body in write(batches)) if write else _opened(batches)
            return chain.from_iterable(map(reply, bodies))

        return Mail(self.rows, replies, addresses)

    def then(
        self, reply: Callable[[int, Iterator[Body]], Letters[Reply]], addresses: int = 1
    ) -> "Mail[Reply]":
        """Deliver the letters, in any sequence. An address that has none gets no call."""
        return Mail(self._delivered(), lambda batches: _at_address(reply, batches), addresses)

    def tables(
        self, make: Callable[[int, Iterator[Body]], Iterable[pl.DataFrame]], like: pl.DataFrame
    ) -> DataFrame:
        """Deliver the letters, and turn them into rows with the columns of `like`."""

        def rows(batches: Batches) -> Batches:
            return as_batches(_at_address(make, batches))

        return self._delivered().mapInArrow(as_task(rows), spark_schema(like))

    def beside(self, other: "Mail[Any]") -> "Mail[Any]":
        return Mail(
            self._posted().union(other._posted()), None, max(self.addresses, other.addresses)
        )

    def collect(self) -> list[Body]:
        """Run the steps so far, and bring the letters to the driver."""
        return [_read(row.body) for row in self._posted().collect()]

    def fold(self, merge: Callable[[Body, Body], Body], writers: int) -> Body | None:
        """Merge the letters into one. Those of many tasks are merged on executors first."""
        mail = self
        if writers > _FAN_IN:
            mergers = isqrt(writers)
            spread = self.each(lambda body: [(task_number() % mergers, body)], mergers)
            mail = spread.then(lambda _, bodies: [(0, reduce(merge, bodies))])
        bodies = mail.collect()
        return reduce(merge, bodies) if bodies else None

    def collect_within(self, limit: int, size: Callable[[Body], int]) -> list[Body]:
        """Collect the letters, or raise `TooMany` before their sizes can swamp the driver."""

        def check(_: int, bodies: Iterator[Body]) -> Letters[Body]:
            total = 0
            for body in bodies:
                total += size(body)
                if total > limit:
                    raise TooMany(limit)
                yield 0, body

        return replace(self, addresses=1).then(check).collect()

    @contextmanager
    def kept(self) -> "Iterator[Mail[Body]]":
        """Have the executors keep these letters for a while. Lost ones are written again."""
        letters = self._posted().persist(StorageLevel.DISK_ONLY)
        try:
            yield Mail(letters, None, self.addresses)
        finally:
            letters.unpersist(blocking=True)

    def _posted(self) -> DataFrame:
        if (write := self.write) is None:
            return self.rows

        def post(batches: Batches) -> Batches:
            try:
                for address, body in write(batches):
                    yield _sealed(address, body)
            except (AlsoboughtError, TooMany) as error:
                yield _sealed(0, _Refusal(type(error), str(error)))

        return self.rows.mapInArrow(as_task(post), _SCHEMA)

    def _delivered(self) -> DataFrame:
        return self._posted().repartitionById(self.addresses, "address")


def as_task(work: Callable[[Batches], Batches]) -> Callable[[Batches], Batches]:
    """Keep the work to its task's cores, and have its messages spell options as the caller does."""
    typed = on_command_line.get()
    return lambda batches: _run_task(work, typed, batches)


def _run_task(work: Callable[[Batches], Batches], typed: bool, batches: Batches) -> Batches:
    on_command_line.set(typed)
    thread_limit.set(max(int(_context().cpus()), 1))
    yield from work(batches)
    for _ in batches:  # Spark discards a worker that leaves input unread
        pass


def task_number() -> int:
    return _context().partitionId()


def task_slots(session: SparkSession) -> int:
    """Return the number of tasks that are worth having at a time."""
    if hasattr(session, "sparkContext"):
        return max(session.sparkContext.defaultParallelism, 2)
    partitions = str(session.conf.get("spark.sql.shuffle.partitions"))  # Spark Connect
    return max(int(partitions), 2) if partitions.isdigit() else 200


def _context() -> TaskContext:
    context = TaskContext.get()
    assert context is not None
    return context


def _sealed(address: int, body: object) -> pa.RecordBatch:
    # The JVM holds several copies of a row, and a small heap has no room for them unpacked.
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "zstd") as stream:
        pickle.dump(body, stream, pickle.HIGHEST_PROTOCOL)
    content = packed.getvalue().to_pybytes()
    return pa.record_batch(
        {"address": pa.array([address], pa.int32()), "body": pa.array([content], pa.binary())}
    )


def _read(content: Any) -> Any:
    body = pickle.loads(pa.input_stream(pa.py_buffer(content), "zstd").read())
    if isinstance(body, _Refusal):
        raise body.kind.__new__(body.kind, body.message)
    return body


def _opened(batches: Batches) -> Iterator[Any]:
    return (_read(cell.as_buffer()) for batch in batches for cell in batch["body"])


def _at_address(
    work: Callable[[int, Iterator[Any]], Iterable[Reply]], batches: Batches
) -> Iterable[Reply]:
    rest = iter(batches)
    first = next(rest, None)
    return () if first is None else work(first["address"][0].as_py(), _opened(chain([first], rest)))
