"""What the embedded database and a server have in common."""

from abc import ABC, abstractmethod
from typing import Any, NoReturn, Self

import polars as pl

from alsobought.graph.values import as_frame

Result = tuple[list[str], list[list[Any]]]


class Connection(ABC):
    """An open graph. `name` says where it is, and is safe to show."""

    name: str
    writable: bool

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Connection: {self.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an open graph stays in its own process, so give its file or address")

    def table(self, cypher: str, **parameters: Any) -> pl.DataFrame:
        """Run a query that only reads."""
        return as_frame(*self.run(cypher, parameters), self.plain)

    @abstractmethod
    def run(self, cypher: str, parameters: dict[str, Any], *, write: bool = False) -> Result:
        """Run one statement, and return its column names and rows."""

    @abstractmethod
    def plain(self, value: Any) -> Any:
        """Turn one of the database's own types, such as a node, into one of Python's."""

    @abstractmethod
    def loaded(self, label: str) -> bool:
        """Say whether a load made nodes with this label. Refuse a load that is not finished."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the file or the server."""
