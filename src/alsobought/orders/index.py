"""Find one typed id at a time, in microseconds. `ids.find` is the same for whole columns."""

from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import polars as pl

from alsobought.orders.ids import id_key, whole_number


class Index:
    """A column of ids, or of names if `names`, as Python values."""

    def __init__(self, column: pl.Series, *, names: bool = False) -> None:
        self.values: list[Any] = column.to_list()
        self._text, self._names = column.dtype == pl.String, names
        if column.dtype == pl.Decimal:
            self.values = list(map(int, self.values))

    def key(self, value: Any) -> Any:
        text = str(value).strip()
        if self._text:
            return id_key(text, names=self._names)
        return int(digits) if (digits := whole_number(text)) else None

    @cached_property
    def keys(self) -> list[Any]:
        if not self._text:
            return self.values
        return [None if value is None else self.key(value) for value in self.values]

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return dict(zip(self.keys, range(len(self.values)), strict=True))

    @cached_property
    def _shared(self) -> dict[Any, list[int]]:
        shared: dict[Any, list[int]] = {}
        if len(self._positions) < len(self.values):
            for position, key in enumerate(self.keys):
                if self._positions[key] != position:
                    shared.setdefault(key, []).append(position)
        return shared

    def find(self, value: Any) -> list[int]:
        """Return the positions of this value. Only a name can have several.

        >>> Index(pl.Series([7, 17850])).find(" 17850.0")
        [1]
        """
        key = self.key(value)
        if key is None or key not in self._positions:
            return []
        return [*self._shared.get(key, ()), self._positions[key]]

    def match(self, value: Any, *, wildcards: bool = True) -> list[int]:
        """As `find`, but if nothing has this very text, `*` in it stands for any."""
        found = self.find(value)
        if found or not (wildcards and self._text and "*" in str(value)):
            return found
        pattern = self.key(value).replace("[", "[[]").replace("?", "[?]")
        return [
            i for i, key in enumerate(self.keys) if key is not None and fnmatchcase(key, pattern)
        ]
