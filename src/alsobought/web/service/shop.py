"""One model, with what the service derives from it."""

import gzip
import json
from functools import cached_property
from threading import Lock
from time import time
from typing import Any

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
        self.loaded_at = time()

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
