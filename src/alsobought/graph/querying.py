"""Run a user's own Cypher."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from alsobought.errors import OptionError, listed, on_command_line
from alsobought.graph.connection import Connection
from alsobought.graph.errors import needs_write
from alsobought.graph.targets import Target, opened
from alsobought.graph.values import as_frame
from alsobought.runtime.entry import public
from alsobought.runtime.feedback import log

_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|//[^\n]*|/\*.*?\*/""", re.S)
# The databases refuse writes themselves. These are the ones that some let through: changes of
# schema, which no rollback undoes, and statements that write files.
_UNGUARDED = re.compile(
    r"\s*((EXPLAIN|PROFILE)\s+)?(CREATE|DROP|ALTER|COPY|EXPORT|INSTALL|UNINSTALL|CHECKPOINT)\b",
    re.I,
)


@public
def query(
    target: Target | Connection,
    cypher: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    database: str | None = None,
    write: bool = False,
) -> pl.DataFrame:
    """Run one Cypher statement, in which `$name` stands for `parameters["name"]`.

    It may only read, unless `write` is given. A node or a relationship comes back as its
    properties and its `_label`, and a column of mixed types as JSON text.
    """
    parameters = dict(parameters or {})
    _check(cypher, parameters, write=write)
    with opened(target, database, write=write) as graph:
        table = as_frame(*graph.run(cypher, parameters, write=write), graph.plain)
    if table.is_empty():
        log.info("Done." if write else "The query returned no rows: nothing matches it.")
    return table


def _check(cypher: str, parameters: dict[str, Any], *, write: bool) -> None:
    code = _QUOTED.sub(" ", cypher).strip().rstrip("; \n") if isinstance(cypher, str) else ""
    if not code or ";" in code:
        raise OptionError(
            f"The query has {'several statements' if code else 'no statement'}. Give one, such as: "
            "MATCH (p:Product) RETURN p.product_name LIMIT 5"
        )
    if not write and _UNGUARDED.match(code):
        raise needs_write()
    # The embedded database would take a parameter with no value for null, and find nothing.
    if unset := [name for name in re.findall(r"\$(\w+)", code) if name not in parameters]:
        way = f"--param {unset[0]}=VALUE" if on_command_line.get() else f"{{{unset[0]!r}: value}}"
        raise OptionError(
            f"The query's parameter {listed(dict.fromkeys(unset))} has no value. Give {way}."
        )
