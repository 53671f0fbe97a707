"""Packages that only some jobs need."""

from importlib import import_module
from types import ModuleType

from alsobought.errors import MissingExtraError


def need(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install that extra.

    >>> need("json", "web").__name__
    'json'
    """
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        missing = (error.name or module).partition(".")[0]
        raise MissingExtraError(
            f"This needs the package {missing}, which is not installed. "
            f'In your clone of alsobought, run: pip install ".[{extra}]"',
            name=missing,
        ) from None
