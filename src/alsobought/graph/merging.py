"""Bring a server's graph into line with the tables, and leave the user's own data alone.

A load compares what it put there before with what it has now. It writes what is new, and deletes
what is left over only when asked to replace. So it can be repeated without MERGE on
relationships, whose cost grows with the number that a node already has.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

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


@dataclass(frozen=True)
class _Difference:
    """Our rows that the server lacks, those that it has with other values, and its own extras."""

    new: Table
    changed: Table
    left_over: Table


def merge(tables: list[Table], server: Server, *, replace: bool) -> None:
    ours = {table.name: table for table in tables}
    found = {}
    for place, name in enumerate([*ENDS, *KEYS]):  # relationships have to be deleted first
        report_progress("Comparing with the server", place / (len(ENDS) + len(KEYS)))
        table = ours.get(name, Table(name, pl.DataFrame()))
        found[name] = _compare(table, _stored(server, table))
    left_over = [each.left_over for each in found.values() if each.left_over.rows.height]
    # Results that this load does not ask for stay true as long as the orders are the same.
    same = all(each.new.rows.is_empty() for name, each in found.items() if name not in RESULTS)
    for table in left_over:
        if not (replace or (same and table.name in RESULTS and table.name not in ours)):
            raise _in_the_way(server, table)

    steps = [_deleting(table) for table in left_over if replace]
    for table in tables:
        each = found[table.name]
        if table.is_nodes:
            steps.append(_nodes(table, replace=replace))
        else:
            steps += [_links(each.new, "CREATE"), _links(each.changed, "MATCH")]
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
    if replace and (gone := sum(table.rows.height for table in left_over)):
        log.info("Removed %s nodes and relationships of an earlier load.", f"{gone:,}")


def _stored(server: Server, ours: Table) -> Table:
    """Fetch what earlier loads wrote: the keys of nodes, and the whole of relationships."""
    name = ours.name
    if ours.is_nodes:
        key = KEYS[name]
        cypher = f"MATCH (n:`{name}`) WHERE n.{MARK} IS NOT NULL RETURN n.{key} AS {key}"
    else:
        start, end = ENDS[name]
        cypher = (
            f"MATCH (a:`{start}`)-[r:`{name}`]->(b:`{end}`) WHERE r.{MARK} = true "
            f"RETURN a.{KEYS[start]} AS `start`, b.{KEYS[end]} AS `end`"
        ) + "".join(f", r.`{each}` AS `{each}`" for each in ours.properties)
    return Table(name, server.table(cypher))


def _compare(ours: Table, theirs: Table) -> _Difference:
    name, keys, mine, stored = ours.name, theirs.keys, ours.rows, theirs.rows
    new, changed, extra = mine, mine.clear(), stored
    if mine.height and stored.height and mine[keys].schema == stored[keys].schema:
        # Two loads at once make a relationship twice. Both copies go, and it is made again.
        sound = stored.filter(stored[keys].is_unique()).join(mine, keys, how="semi")
        new, extra = mine.join(sound, keys, how="anti"), stored.join(sound, keys, how="anti")
        if not ours.is_nodes:
            changed = mine.join(sound, keys, how="semi")
            if mine.schema == sound.schema:
                changed = changed.join(sound, mine.columns, how="anti")
    extra = extra[keys].unique(maintain_order=True) if extra.height else extra
    return _Difference(Table(name, new), Table(name, changed), Table(name, extra))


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


def _each_link(table: Table, verb: str) -> str:
    """Start a statement on each relationship, in the form that `_batches` gives them."""
    start, end = ENDS[table.name]
    return (
        f"UNWIND $rows AS row MATCH {_node('a', start, 'row[0]')} "
        f"UNWIND range(0, size(row[1]) - 1) AS i MATCH {_node('b', end, 'row[1][i]')} "
        f"{verb} (a)-[r:`{table.name}` {{{MARK}: true}}]->(b)"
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


def _links(table: Table, verb: str) -> _Step:
    settings = [f"r.`{name}` = row[{place}][i]" for place, name in enumerate(table.properties, 2)]
    cypher = _each_link(table, verb) + f" SET {', '.join(settings)}" * bool(settings)
    return _Step("Loading", table, cypher)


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
        cypher = f"{_each_link(table, 'MATCH')} DELETE r"
    return _Step("Removing", table, cypher)


def _batches(table: Table) -> Iterator[tuple[int, list[Any]]]:
    """Yield each batch's size and rows. Relationships go by start, which is then found once."""
    rows = table.rows if table.is_nodes else table.rows.sort(table.keys)
    for part in rows.iter_slices(_BATCH):
        grouped = part if table.is_nodes else part.group_by("start", maintain_order=True).all()
        yield part.height, grouped.rows()


def _run(server: Server, steps: list[_Step]) -> None:
    total, done = sum(step.table.rows.height for step in steps), 0
    for step in steps:
        for size, rows in _batches(step.table):
            server.change(step.cypher, rows=rows)
            done += size
            report_progress(f"{step.verb} {step.table.name}", done / total)
