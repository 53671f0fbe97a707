"""A graph in one file, through the embedded Ladybug database."""

import mmap
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import polars as pl

from alsobought.errors import InputError, OutputError
from alsobought.graph.connection import Connection, Result
from alsobought.graph.errors import GraphError, needs_write
from alsobought.graph.locks import check_unopened, hold, no_writer
from alsobought.graph.tables import ENDS, Table
from alsobought.graph.values import element
from alsobought.runtime.extras import need
from alsobought.runtime.feedback import report_progress
from alsobought.runtime.parallel import run, thread_count
from alsobought.runtime.scratch import scratch_folder
from alsobought.writing import write_parquet
from alsobought.writing.atomic import check_destination, drafting

_MAGIC = b"LBUG"
# Every table has this comment. It is looked for in the file's bytes, because a file from another
# release of Ladybug cannot be opened, and that is just when it has to be loaded again.
_SIGNATURE = "Loaded by alsobought, whose next load replaces this file."
_COMPANIONS = (".wal", ".wal.checkpoint", ".shadow", ".tmp")
_TYPES = {pl.Int64: "INT64", pl.Float64: "DOUBLE", pl.String: "STRING", pl.Datetime: "TIMESTAMP"}
# Left alone, a load would fill most of the machine's memory before it gave any back.
_LEAST_MEMORY, _MEMORY_PER_ROW = 1 << 30, 100
_SMALL_FILE = 1 << 25
_LABEL = "Loading the graph"


class Embedded(Connection):
    def __init__(self, path: Path, *, write: bool, memory: int = 0) -> None:
        ladybug = need("ladybug", "graph")
        self.name, self.writable, self._path = str(path), write, path.resolve()
        try:
            self._database = ladybug.Database(
                self._path,
                read_only=not write,
                max_num_threads=thread_count(),
                **_sizes(memory),
            )
            self._connection = ladybug.Connection(self._database)
        except (RuntimeError, IndexError, ValueError, MemoryError) as error:
            advice = (
                "Close the program that is writing to it."
                if "lock" in str(error)
                else "If it is damaged or from another release of Ladybug, load the orders again."
            )
            raise GraphError(f"Cannot open {path}: {_gist(error)} {advice}") from None
        self._hold = hold(path, write=write)

    def run(self, cypher: str, parameters: dict[str, Any], *, write: bool = False) -> Result:
        def execute(*_: int) -> Any:
            return self._connection.execute(cypher, parameters)

        try:
            with (
                self._only_reading() if self.writable and not write else nullcontext(),
                run(execute, [(0, 1)], stop=self._connection.interrupt)[0] as result,
            ):
                return result.get_column_names(), result.get_all()
        except (RuntimeError, ValueError, IndexError, OverflowError) as error:
            if "read-only" in str(error):
                raise needs_write() from None
            hint = " Order is a keyword: write `Order`, in backticks." * (
                "Parser" in str(error) and ":order" in cypher.lower()
            )
            raise GraphError(f"The query failed on {self.name}: {_gist(error)}{hint}") from None
        finally:
            for companion in _companions(self._path) if write else ():
                with suppress(OSError):  # Ladybug would leave its log open to everyone
                    shutil.copymode(self._path, companion)

    @contextmanager
    def _only_reading(self) -> Iterator[None]:
        self._connection.execute("BEGIN TRANSACTION READ ONLY")
        try:
            yield
        finally:
            with suppress(RuntimeError):  # a failure has ended the transaction already
                self._connection.execute("ROLLBACK")

    def plain(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "_NODES" in value:
            nodes, links = value["_NODES"], value["_RELS"]
            # A pattern of variable length lists only the nodes between its ends.
            first, second = (nodes, links) if len(nodes) > len(links) else (links, nodes)
            return first[:1] + [
                each for pair in zip(second, first[1:], strict=True) for each in pair
            ]
        if "_LABEL" in value:
            inner = ("_LABEL", "_ID", "_SRC", "_DST")
            return element(value["_LABEL"], {key: value[key] for key in value if key not in inner})
        return value

    def loaded(self, label: str) -> bool:
        _, tables = self.run("CALL show_tables() RETURN name, comment", {})
        return [label, _SIGNATURE] in tables

    def close(self) -> None:
        self._connection.close()
        self._database.close()
        self._hold.release()


def _sizes(memory: int) -> dict[str, int]:
    """Ladybug reserves 8 TB of addresses, and most of the memory, which `ulimit -v` may forbid."""
    if sys.platform != "win32":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        if limit != resource.RLIM_INFINITY:
            share = 1 << (limit // 4).bit_length() - 1  # it takes only a power of two
            return {"max_db_size": share, "buffer_pool_size": min(memory or share, share)}
    return {"buffer_pool_size": memory}


def open_file(path: Path, *, write: bool, light: bool) -> Embedded:
    """Open a graph that exists. Ladybug itself would make a new one.

    Opening takes time in proportion to the memory allowed, so `light` work on a small file asks
    for less than the default, which is most of the machine's.
    """
    advice = "Make one with: alsobought graph load DATA --to FILE"
    if not path.is_file():
        raise InputError(f"There is no graph file {path}. {advice}")
    check_unopened(path, write=write)
    with _contents(path) as contents:
        if contents[: len(_MAGIC)] != _MAGIC:
            raise InputError(f"{path} is not a Ladybug database. {advice}")
    small = light and path.stat().st_size < _SMALL_FILE
    return Embedded(path, write=write, memory=_LEAST_MEMORY * small)


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but an earlier load, or one that is being written to."""
    need("ladybug", "graph")
    check_destination(path)
    if path.exists():
        with no_writer(path), _contents(path) as contents:
            ours = contents[: len(_MAGIC)] == _MAGIC and contents.find(_SIGNATURE.encode()) >= 0
        if not ours:
            raise OutputError(
                f"{path} is not a graph that alsobought loaded, and is not overwritten. "
                "Choose another name, or remove the file."
            )


def write_file(tables: list[Table], path: Path) -> None:
    """Build a new database beside `path`, and put it in its place."""
    with ExitStack() as until_replaced:
        with drafting(path, private=True) as draft:
            _build(tables, draft, path)
            check_replaceable(path)  # a load takes long enough for a file or a writer to appear
            until_replaced.enter_context(no_writer(path))
        for each in _companions(path.resolve()):  # a crashed writer's log belongs to the old file
            each.unlink(missing_ok=True)


def _build(tables: list[Table], draft: Path, path: Path) -> None:
    total, done = sum(table.rows.height for table in tables), 0
    memory = _LEAST_MEMORY + _MEMORY_PER_ROW * max(table.rows.height for table in tables)
    try:
        with Embedded(draft, write=True, memory=memory) as graph, scratch_folder() as folder:
            for table in tables:
                report_progress(f"{_LABEL}: {table.name}", done / total)
                staged = folder / "rows.parquet"
                # Ladybug takes Polars' moments for integers, but parses them from text.
                rows = table.rows.cast({pl.Datetime: pl.String})
                with staged.open("wb") as file:
                    write_parquet(rows, file, compression="snappy", statistics=False)
                for statement in _statements(table, staged):
                    graph.run(statement, {}, write=True)
                done += table.rows.height
            graph.run("CHECKPOINT", {}, write=True)
    except GraphError as error:
        cause = str(error).partition(f"{draft}: ")[2]
        if "IO exception" in cause:  # the rest is about the draft, which is gone
            cause = cause.rpartition("Error: ")[2]
        raise OutputError(f"Cannot write {path}: {cause}") from None
    finally:
        report_progress(_LABEL, 1)


def _statements(table: Table, staged: Path) -> Iterator[str]:
    name = f"`{table.name}`"
    columns = [
        f"`{column}` {_TYPES[type(table.rows[column].dtype)]}"
        for column in (table.rows.columns if table.is_nodes else table.properties)
    ]
    if table.is_nodes:
        yield f"CREATE NODE TABLE {name} ({', '.join(columns)}, PRIMARY KEY ({table.keys[0]}))"
    else:
        ends = "FROM `{}` TO `{}`".format(*ENDS[table.name])
        yield f"CREATE REL TABLE {name} ({', '.join([ends, *columns])})"
    yield f"COMMENT ON TABLE {name} IS '{_SIGNATURE}'"
    if table.rows.height:  # COPY takes no parameter
        source = staged.as_posix().replace("\\", "\\\\").replace("'", "\\'")
        yield f"COPY {name} FROM '{source}'"


def _companions(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in _COMPANIONS]


@contextmanager
def _contents(path: Path) -> Iterator[mmap.mmap | bytes]:
    try:
        with path.open("rb") as file:
            if not path.stat().st_size:
                yield b""
                return
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
                yield contents
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _gist(error: Exception) -> str:
    """Drop the lines that point at the query, which mean nothing in a one-line message."""
    return str(error).partition("\n")[0].rstrip(". ") + "."
