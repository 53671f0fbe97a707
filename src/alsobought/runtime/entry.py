"""What every public function does on the way in."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, cast

from alsobought.errors import check_whole
from alsobought.runtime import fork
from alsobought.runtime.parallel import thread_limit

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def public(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Honour the `threads` option, and keep the function working in a forked child."""

    @wraps(function)
    def enter(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if fork.stand_in:
            return cast("Result", fork.stand_in.call(enter, args, kwargs))
        threads = cast("int | None", kwargs.pop("threads", None))
        check_whole("threads", threads)
        token = thread_limit.set(threads or thread_limit.get())
        try:
            return function(*args, **kwargs)
        finally:
            thread_limit.reset(token)

    return enter
