"""Bring a server's graph into line with the tables, and leave the user's own data alone.

A load compares what it put there before with what it has now. It writes what is new, in batches
that are safe to repeat, and deletes what is left over only when asked to replace.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from alsobought.errors import OutputError, listed, option
from alsobought.graph.errors import GraphError
from alsobought.graph.server import UNFINISHED, Server
from alsobought.graph.tables import COUNTED, ENDS, KEYS, MARK, OPTIONAL, RESULTS, Table
from alsobought.runtime.feedback import log, report_progress

_BATCH = 10_000


@dataclass(frozen=True)
class _Step:
    """A statement that takes some of the table's rows as `$rows`."""

    verb: str
    table: Table
    cypher: str


def constraint(label: str) -> str:
    key = KEYS[label]
    return (
        f"CREATE CONSTRAINT {MARK}_{key} IF NOT EXISTS FOR (n:`{label}`) REQUIRE n.{key} IS UNIQUE"
    )


def merge(tables: list[Table], server: Server, *, replace: bool) -> None:
    ours = {table.name: table for table in tables}
    theirs = {}
    for place, name in enumerate([*ENDS, *KEYS]):  # relationships have to be deleted first
        report_progress("Comparing with the server", place / (len(ENDS) + len(KEYS)))
        theirs[name] = _stored(server, name, ours.get(name))
    missing = {name: _without(table, theirs[name], whole=True) for name, table in ours.items()}
    left_over = {name: _without(table, ours.get(name)) for name, table in theirs.items()}
    if not replace:
        # Results that this load does not ask for stay true as long as the orders are the same.
        same = not any(missing[name].rows.height for name in missing if name not in RESULTS)
        for name, table in left_over.items():
            if table.rows.height and not (same and name in RESULTS and name not in ours):
                raise _in_the_way(server, table)

    steps = [_deleting(table) for table in left_over.values() if replace]
    steps += [
        _nodes(table, replace=replace) if table.is_nodes else _links(missing[table.name])
        for table in tables
    ]
    for label in (label for label in KEYS if label in ours):
        try:
            server.change(constraint(label))
        except GraphError as error:
            raise GraphError(
                f"Cannot make {KEYS[label]} unique among {label} nodes. {error} If your own nodes "
                f"are in the way, load into another {option('database')}."
            ) from None
    server.change(f"MERGE (:{UNFINISHED})")
    _run(server, steps)
    server.change(f"MATCH (n:{UNFINISHED}) DELETE n")
    if replace and (gone := sum(table.rows.height for table in left_over.values())):
        log.info("Removed %s nodes and relationships of an earlier load.", f"{gone:,}")


def _stored(server: Server, name: str, ours: Table | None) -> Table:
    """Fetch what earlier loads wrote: the keys of nodes, and the whole of relationships."""
    if name in KEYS:
        key = KEYS[name]
        cypher = f"MATCH (n:`{name}`) WHERE n.{MARK} IS NOT NULL RETURN n.{key} AS {key}"
    else:
        start, end = ENDS[name]
        properties = (
            "".join(f", r.`{each}` AS `{each}`" for each in ours.properties) if ours else ""
        )
        cypher = (
            f"MATCH (a:`{start}`)-[r:`{name}`]->(b:`{end}`) WHERE r.{MARK} = true "
            f"RETURN a.{KEYS[start]} AS `start`, b.{KEYS[end]} AS `end`{properties}"
        )
    return Table(name, server.table(cypher))


def _without(table: Table, other: Table | None, *, whole: bool = False) -> Table:
    """Return the rows that the other table lacks, going by their keys or by the `whole` row."""
    if other is None or other.rows.is_empty() or table.rows.is_empty():
        return table
    on = table.rows.columns if whole and not table.is_nodes else table.keys
    if other.rows[on].schema != table.rows[on].schema:
        return table
    return Table(table.name, table.rows.join(other.rows, on, how="anti", maintain_order="left"))


def _in_the_way(server: Server, table: Table) -> OutputError:
    example = " to ".join(listed([key]) for key in table.rows[table.keys].row(0))
    return OutputError(
        f"{server.name} holds an earlier load that this one does not cover: "
        f"{table.rows.height:,} of its {table.name}, such as {example}, would have to go. Nothing "
        f"was changed. Give {option('replace', True)} to remove them, or load the earlier orders "
        "together with these."
    )


def _node(name: str, label: str, key: str) -> str:
    return f"({name}:`{label}` {{{KEYS[label]}: {key}}})"


def _each_link(name: str) -> str:
    start, end = ENDS[name]
    return (
        f"UNWIND $rows AS row MATCH {_node('a', start, 'row[0]')} "
        f"UNWIND row[1] AS link MATCH {_node('b', end, 'link[0]')} "
    )


def _nodes(table: Table, *, replace: bool) -> _Step:
    """A node of the user's own with the same key is shared: marked false, and its values kept."""
    values = {name: f"row[{place}]" for place, name in enumerate(table.properties, 1)}
    values = dict.fromkeys(OPTIONAL.get(table.name, ()) if replace else (), "null") | values
    settings = "".join(
        f", n.{name} = {value}"
        if name in COUNTED
        else f", n.{name} = CASE WHEN n.{MARK} THEN {value} ELSE coalesce(n.{name}, {value}) END"
        for name, value in values.items()
    )
    return _Step(
        "Loading",
        table,
        f"UNWIND $rows AS row MERGE {_node('n', table.name, 'row[0]')} "
        f"ON CREATE SET n.{MARK} = true SET n.{MARK} = coalesce(n.{MARK}, false){settings}",
    )


def _links(table: Table) -> _Step:
    settings = ", ".join(
        f"r.`{name}` = link[{place}]" for place, name in enumerate(table.properties, 1)
    )
    merging = f"MERGE (a)-[r:`{table.name}` {{{MARK}: true}}]->(b)"
    return _Step(
        "Loading", table, _each_link(table.name) + merging + f" SET {settings}" * bool(settings)
    )


def _deleting(table: Table) -> _Step:
    if table.is_nodes:
        # A node that is shared, or that the user has linked to, stays and is theirs from now on.
        cypher = (
            f"UNWIND $rows AS row MATCH {_node('n', table.name, 'row[0]')} "
            f"WITH n, n.{MARK} AND NOT EXISTS {{ MATCH (n)--() }} AS unused "
            f"REMOVE {', '.join(f'n.{name}' for name in (MARK, *COUNTED))} "
            "WITH n, unused WHERE unused DELETE n"
        )
    else:
        cypher = (
            _each_link(table.name) + f"MATCH (a)-[r:`{table.name}` {{{MARK}: true}}]->(b) DELETE r"
        )
    return _Step("Removing", table, cypher)


def _batches(table: Table) -> Iterator[tuple[int, list[Any]]]:
    """Yield each batch's size and rows. Relationships go by start, which is then found once."""
    rows = (
        table.rows if table.is_nodes or table.rows.is_empty() else table.rows.sort("start", "end")
    )
    for part in rows.iter_slices(_BATCH):
        if table.is_nodes:
            yield part.height, part.rows()
            continue
        groups = part.rows_by_key("start", unique=False)
        yield part.height, list(groups.items())


def _run(server: Server, steps: list[_Step]) -> None:
    total, done = sum(step.table.rows.height for step in steps), 0
    for step in steps:
        for size, rows in _batches(step.table):
            server.change(step.cypher, rows=rows)
            done += size
            report_progress(f"{step.verb} {step.table.name}", done / total)
