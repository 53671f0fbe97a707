"""The errors that users see. Each says what was found, what was expected and what to do."""

from collections.abc import Iterable
from contextvars import ContextVar
from math import inf
from numbers import Integral, Real
from sys import float_info
from typing import cast

on_command_line = ContextVar("on_command_line", default=False)


class AlsoboughtError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(AlsoboughtError, ValueError):
    """The data is missing, damaged or ambiguous, or lacks what the job needs."""


class OptionError(AlsoboughtError, ValueError):
    """An option is out of range, or names something that is not in the data."""


class UnknownCustomerError(OptionError):
    """A customer id is not among the orders."""


class LimitError(AlsoboughtError):
    """The input or the result is past a stated limit."""


class OutputError(AlsoboughtError):
    """The result cannot be written where or how it was asked for."""


class MissingExtraError(AlsoboughtError, ImportError):
    """The job needs a package that comes with an extra, and the extra is not installed."""


def option(name: str, *values: object) -> str:
    """Spell an option as the caller would type it: `--min-count 3` or `min_count=3`."""
    if not on_command_line.get():
        return f"{name}={values[0] if len(values) == 1 else list(values)!r}" if values else name
    flag = ("-" if len(name) == 1 else "--") + name.replace("_", "-")
    typed = [f'{flag} "{value}"' if " " in str(value) else f"{flag} {value}" for value in values]
    return " ".join(typed) if values and values[0] is not True else flag


def listed(values: Iterable[object], most: int = 8) -> str:
    """Quote the first few values for a message."""
    texts = [repr(value[:60] if isinstance(value, str) else value) for value in values]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" * (len(texts) > most))


def counted(count: int, noun: str) -> str:
    """Write `1 order` or `2,500 orders`."""
    plural = "families" if noun == "family" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def check_whole(name: str, value: object, least: int = 1) -> None:
    """Refuse a value that is neither None nor a whole number from `least` up."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if value is not None and not (whole and value >= least):  # type: ignore[operator]
        raise OptionError(f"{option(name)} is {value!r}; give a whole number, {least} or more.")


def check_number(name: str, value: object) -> None:
    """Refuse a value that is neither None nor a number from zero up."""
    number = cast("float", value) if isinstance(value, Real) else -1
    if value is not None and not (0 <= number <= float_info.max or number == inf):
        raise OptionError(f"{option(name)} is {value!r}; give a number, 0 or more.")


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is neither None nor one of the choices."""
    if value is not None and value not in list(choices):
        raise OptionError(f"{option(name)} is {value!r}; give one of {listed(choices, 30)}.")
