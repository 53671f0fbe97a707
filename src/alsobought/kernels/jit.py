"""Compile a kernel on first use, for the signature that its annotations give."""

import inspect
import pickle
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event, serialize
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def _array(element: str, *, writable: bool = False) -> object:
    # Polars lends read-only arrays, and a read-only parameter takes writable ones too.
    return numba.types.Array(getattr(numba.types, element), 1, "C", readonly=not writable)


Flags = Annotated[NDArray[np.bool_], _array("boolean")]
Bytes = Annotated[NDArray[np.uint8], _array("uint8")]
Shorts = Annotated[NDArray[np.int16], _array("int16")]
Codes = Annotated[NDArray[np.int32], _array("int32")]
Longs = Annotated[NDArray[np.int64], _array("int64")]
Words = Annotated[NDArray[np.uint64], _array("uint64")]
Singles = Annotated[NDArray[np.float32], _array("float32")]
Floats = Annotated[NDArray[np.float64], _array("float64")]
OutFlags = Annotated[NDArray[np.bool_], _array("boolean", writable=True)]
OutCodes = Annotated[NDArray[np.int32], _array("int32", writable=True)]
OutLongs = Annotated[NDArray[np.int64], _array("int64", writable=True)]
OutWords = Annotated[NDArray[np.uint64], _array("uint64", writable=True)]
OutSingles = Annotated[NDArray[np.float32], _array("float32", writable=True)]
OutFloats = Annotated[NDArray[np.float64], _array("float64", writable=True)]
# Ranks take 16 bits where they fit, which spares the pair count a third of its waiting for memory.
# A kernel that takes them as its first argument is compiled for each width that it meets.
Ranks = Annotated[NDArray[np.signedinteger[Any]], "read"]
OutRanks = Annotated[NDArray[np.signedinteger[Any]], "write"]

_SCALARS: dict[object, object] = {int: numba.int64, float: numba.float64, bool: numba.boolean}
_compiling = threading.Lock()

# Indexing with an unsigned number spares a hot loop Numba's check for negative indexes.
at = cast("Callable[[Any], int]", np.uintp)
# One integer type throughout keeps each helper to one compiled version.
wide = cast("Callable[[Any], int]", np.int64)


def helper(function: Function) -> Function:
    """Make a function callable from kernels, and from nowhere else."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    # Counting references to its arrays would cost a helper two atomic operations a call.
    allocates = "empty" in function.__code__.co_names
    return cast("Function", numba.njit(error_model="numpy", _nrt=allocates, **options)(function))


def kernel(function: Function) -> Function:
    """Make a function a compiled loop that releases the GIL and is cached on disk."""
    compiled: dict[int, Callable[..., Any]] = {}
    hints = [each.annotation for each in inspect.signature(function).parameters.values()]
    varies = hints[0] in (Ranks, OutRanks)

    @wraps(function)
    def call(*args: Any) -> Any:
        bits = 8 * args[0].itemsize if varies else 32
        if bits not in compiled:
            with _compiling:
                ranks: dict[object, object] = {
                    Ranks: _array(f"int{bits}"),
                    OutRanks: _array(f"int{bits}", writable=True),
                }
                known = _SCALARS | ranks
                signature = tuple(known.get(hint) or hint.__metadata__[0] for hint in hints)
                compiled[bits] = compiled.get(bits) or _compile(function, signature)
        return compiled[bits](*args)

    return cast("Function", call)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, in which an entry that is damaged or cannot be written is only a miss."""

    def load_overload(self, signature: object, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would load its whole compiler: a third of a short run
        try:
            packed = self._cache_file.load(self._index_key(signature, context.codegen()))
            return packed and self._impl.rebuild(context, pickle.loads(zlib.decompress(packed)))
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            self._impl.locator.ensure_cache_path()
            # Stored for zlib's checksum alone: damaged machine code would crash the process.
            packed = zlib.compress(serialize.dumps(self._impl.reduce(compiled)), level=0)
            self._cache_file.save(self._index_key(signature, compiled.codegen), packed)


def _compile(function: Callable[..., Any], signature: tuple[object, ...]) -> Any:
    # Numba notices a change to the kernel's own file only, so the files of the helpers that it
    # inlines go into the name under which it is cached. So does NUMBA_BOUNDSCHECK.
    homes = {str(getattr(value, "__module__", "")) for value in function.__globals__.values()}
    ours = sorted(home for home in homes if home.startswith(__package__ or ""))
    sources = b"".join(Path(inspect.getfile(sys.modules[home])).read_bytes() for home in ours)
    checked = "_checked" if numba.config.BOUNDSCHECK else ""
    function.__qualname__ = f"{function.__name__}_{zlib.crc32(sources):08x}{checked}"

    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # nowhere to write: compile in each process instead
        dispatcher._cache = _Cache(function)
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def on_first_compile(announce: Callable[[], object]) -> None:
    """Call `announce` once, when this process first has to compile what the cache lacks."""

    class Listener(event.Listener):  # type: ignore[misc]
        def __init__(self) -> None:
            self.announced = False

        def on_start(self, _: object) -> None:
            if not self.announced:
                self.announced = True
                announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
