"""What every public function does on the way in."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, cast

import numpy as np

from alsobought.errors import OptionError, check_whole
from alsobought.runtime import fork
from alsobought.runtime.parallel import thread_limit

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def public(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Honour the `threads` option, and keep the function working in a forked child."""

    names = function.__kwdefaults__ or {}

    @wraps(function)
    def enter(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if fork.stand_in:
            return cast("Result", fork.stand_in.call(enter, args, kwargs))
        for name, value in kwargs.items():
            if name not in names and f"{name}s" in names:
                raise OptionError(f"There is no option called {name!r} here; give {name}s.")
            if isinstance(
                value, np.number | np.bool_ | np.str_
            ):  # as it comes out of an array or a pandas cell
                kwargs[name] = value.item()
        threads = cast("int | None", kwargs.pop("threads", None))
        check_whole("threads", threads)
        token = thread_limit.set(threads or thread_limit.get())
        try:
            return function(*args, **kwargs)
        finally:
            thread_limit.reset(token)

    return enter
