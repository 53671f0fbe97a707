"""Tell a file from a server's address, and open either."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alsobought.errors import OptionError, option
from alsobought.graph.connection import Connection
from alsobought.graph.embedded import open_file
from alsobought.graph.server import Server

Target = str | os.PathLike[str]
_SCHEMES = [f"{name}{security}" for name in ("bolt", "neo4j") for security in ("", "+s", "+ssc")]


def place_of(target: Target, database: str | None) -> Path | str:
    """Return a file's path, or a server's address."""
    if not isinstance(target, str | os.PathLike):
        raise OptionError(
            f"The graph is given as a {type(target).__name__}; give a file or a Bolt address."
        )
    scheme, is_address, rest = os.fspath(target).partition("://")
    if not is_address:
        if database is not None:
            raise OptionError(
                f"{option('database')} is for a server, and {target} is a file. Leave it out, or "
                "give an address such as bolt://localhost:7687."
            )
        return Path(target).expanduser()
    if "@" in rest:  # the address is not repeated, since it may hold a password
        raise OptionError(
            "The address holds a user name or password. Take them out, and set NEO4J_USERNAME and "
            "NEO4J_PASSWORD."
        )
    if scheme.lower() not in _SCHEMES:
        raise OptionError(
            f"The address starts with {scheme}://. Give a file, or an address that starts with "
            "bolt:// or neo4j://, or with bolt+s:// or neo4j+s:// for TLS."
        )
    if not rest.partition(":")[0].strip("/") or rest.partition("/")[2]:
        raise OptionError(
            "The address needs a host and no path, as in bolt://localhost:7687. "
            f"A database is named with {option('database')}."
        )
    return f"{scheme.lower()}://{rest}"


def connect(target: Target, *, database: str | None = None, write: bool = False) -> Connection:
    """Open a graph once for many calls. The other functions take the result as their target."""
    return _open(target, database, write=write, light=False)


def _open(target: Target, database: str | None, *, write: bool, light: bool) -> Connection:
    place = place_of(target, database)
    if isinstance(place, Path):
        return open_file(place, write=write, light=light)
    return Server(place, database, write=write)


@contextmanager
def opened(
    target: Target | Connection, database: str | None, *, write: bool = False, light: bool = False
) -> Iterator[Connection]:
    """Lend a connection, and close it unless it is the caller's. See `open_file` for `light`."""
    if not isinstance(target, Connection):
        with _open(target, database, write=write, light=light) as graph:
            yield graph
    elif database is not None or (write and not target.writable):
        wanted = option("database") if database else option("write", True)
        raise OptionError(f"The graph is already open. Give {wanted} to connect.")
    else:
        yield target
