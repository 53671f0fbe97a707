"""What every public function does on the way in."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, cast, get_args

import numpy as np

from alsobought.errors import OptionError, check_whole
from alsobought.runtime import fork
from alsobought.runtime.parallel import thread_limit

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def plain_options(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Take NumPy's scalars as Python's, and None as the default unless it has a meaning."""
    defaults, hints = function.__kwdefaults__ or {}, function.__annotations__
    never_none = {name for name in defaults if type(None) not in get_args(hints[name])}

    @wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        for name, value in kwargs.items():
            if name not in defaults and f"{name}s" in defaults:
                raise OptionError(f"There is no option called {name!r} here; give {name}s.")
            if value is None and name in never_none:
                kwargs[name] = defaults[name]
            elif isinstance(value, np.number | np.bool_ | np.str_):
                kwargs[name] = value.item()
        return function(*args, **kwargs)

    return call


def public(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """As `plain_options`. Also honour `threads`, and keep working in a forked child."""
    call = plain_options(function)

    @wraps(function)
    def enter(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if fork.polars_is_stuck():
            return cast("Result", fork.stand_in.call(enter, args, kwargs))
        threads = cast("int | None", kwargs.pop("threads", None))
        check_whole("threads", threads)
        token = thread_limit.set(int(threads) if threads else thread_limit.get())
        try:
            return call(*args, **kwargs)
        finally:
            thread_limit.reset(token)

    return enter
