"""Tell a model from the orders that one could be fitted on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alsobought.errors import OptionError, option
from alsobought.recommender import is_model


def model_file(source: Any) -> Path | None:
    """Return the path that `source` names, if there is a model there."""
    path = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    if isinstance(path, str | os.PathLike) and is_model(Path(path).expanduser()):
        return Path(path).expanduser()
    return None


def refuse_for_model(options: Mapping[str, Any]) -> None:
    """Refuse options that only fitting could have honoured."""
    for name, value in options.items():
        if value is not None:
            raise OptionError(
                f"{option(name)} does not apply to a model, which is already fitted. "
                "Give it when fitting, or give the orders in place of the model."
            )
