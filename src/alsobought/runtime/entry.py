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


def public(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Honour the `threads` option, and keep the function working in a forked child.

    None stands for an option's default, unless the option gives it a meaning.
    """
    names = function.__kwdefaults__ or {}
    never_none = {
        name for name in names if type(None) not in get_args(function.__annotations__[name])
    }

    @wraps(function)
    def enter(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if fork.polars_is_stuck():
            return cast("Result", fork.stand_in.call(enter, args, kwargs))
        for name, value in kwargs.items():
            if name not in names and f"{name}s" in names:
                raise OptionError(f"There is no option called {name!r} here; give {name}s.")
            if value is None and name in never_none:
                kwargs[name] = names[name]
            elif isinstance(value, np.number | np.bool_ | np.str_):  # from an array or a cell
                kwargs[name] = value.item()
        threads = cast("int | None", kwargs.pop("threads", None))
        check_whole("threads", threads)
        token = thread_limit.set(threads or thread_limit.get())
        try:
            return function(*args, **kwargs)
        finally:
            thread_limit.reset(token)

    return enter
