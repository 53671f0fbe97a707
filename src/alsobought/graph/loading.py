"""Load orders into a graph."""

from pathlib import Path
from typing import Any, Unpack

import polars as pl

from alsobought.errors import counted
from alsobought.graph.embedded import check_replaceable, write_file
from alsobought.graph.merging import merge
from alsobought.graph.server import Server
from alsobought.graph.tables import GraphOptions, tables_of, take_results, totals
from alsobought.graph.targets import Target, place_of
from alsobought.reading import read_orders
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log


@public
def load(
    data: Any,
    to: Target,
    *,
    database: str | None = None,
    replace: bool = False,
    **options: Unpack[GraphOptions],
) -> pl.DataFrame:
    """Load the orders into a file or a Bolt server, and return the count of each label.

    A file from an earlier load is replaced whole. A server is added to, and only with `replace`
    is anything that an earlier load put there removed. `similar` adds SIMILAR_TO for each
    customer's `k` neighbours, and `rules` adds BOUGHT_WITH for pair rules, with the thresholds of
    `association_rules`. `data` and any further options, `exclude` too, are those of `read_orders`.
    """
    place, results = place_of(to, database), take_results(options)
    reading: Any = options
    if isinstance(place, Path):
        check_replaceable(place)
        tables = tables_of(read_orders(data, **reading), results)
        write_file(tables, place)
    else:
        with Server(place, database, write=True) as server:
            tables = tables_of(read_orders(data, **reading), results)
            merge(tables, server, replace=replace)
    nodes, links = (
        sum(table.rows.height for table in tables if table.is_nodes is kind)
        for kind in (True, False)
    )
    log.info(
        "Loaded %s and %s into %s.", counted(nodes, "node"), counted(links, "relationship"), place
    )
    return totals(tables)
