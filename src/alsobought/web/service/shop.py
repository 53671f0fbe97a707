"""One model, with what the service derives from it."""

import gzip
import json
from functools import cached_property
from threading import Lock
from time import time
from typing import Any

from alsobought.orders.ids import MAX_SAFE_INTEGER, exceeds_json
from alsobought.recommender import Model
from alsobought.web.settings import Settings
from alsobought.web.views.catalogue import Catalogue
from alsobought.web.views.overview import overview
from alsobought.web.views.rules import rules


class Shop:
    """The explorer's data is made on first use, so a service that only recommends never pays."""

    def __init__(self, model: Model, settings: Settings) -> None:
        model = model.excluding(settings.exclude)
        model.warm()
        self.model, self.catalogue = model, Catalogue(model.orders, model.excluded)
        self._settings, self._mining = settings, Lock()
        self._has_long_ids = exceeds_json(model.orders.products["product"])
        self.loaded_at = time()

    def for_json(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Give every product's id as text, if JavaScript would misread any of this shop's."""
        if not self._has_long_ids:
            return rows
        return [row | {"product": str(row["product"])} for row in rows]

    def echoed(self, products: list[int | str]) -> list[int | str]:
        """Return ids from a request as they came, or as text if they or the shop's are long."""
        is_long = (isinstance(each, int) and abs(each) > MAX_SAFE_INTEGER for each in products)
        return [str(each) for each in products] if self._has_long_ids or any(is_long) else products

    @cached_property
    def overview(self) -> dict[str, Any]:
        return overview(self.catalogue, self._settings.title) | {"method": self.model.method}

    def rules(self) -> bytes:
        """Return the rules as gzipped JSON. Callers that come together mine only once."""
        with self._mining:
            return self._rules

    @cached_property
    def _rules(self) -> bytes:
        found = rules(self.catalogue, self._settings.rules)
        return gzip.compress(json.dumps(found, separators=(",", ":")).encode(), compresslevel=3)
