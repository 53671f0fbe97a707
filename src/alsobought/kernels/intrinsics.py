"""Machine operations that Numba does not spell.

They are written in LLVM's portable vector types, which it lowers to AVX-512, AVX2, NEON or
plain words, whichever the processor has. Like Numba's own indexing, they check bounds only with
NUMBA_BOUNDSCHECK=1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANE_WORDS = 8
LANES = 64 * LANE_WORDS

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_I64, LANE_WORDS)


class _LanesType(types.Type):  # type: ignore[misc]
    """512 bits in registers."""


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@dataclass(frozen=True)
class _Array:
    """An array as the operations receive it, with Numba's context for raising an `IndexError`."""

    context: Any
    data: Any
    length: Any

    @property
    def element(self) -> Any:
        return self.data.type.pointee


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn a function that emits LLVM code into one that kernels can call.

    It receives each array as an `_Array`, and every integer as 64 bits.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            values = []
            for kind, value in zip(signature.args, args, strict=True):
                if isinstance(kind, types.Array):
                    array = context.make_array(kind)(context, builder, value)
                    value = _Array(context, array.data, array.nitems)
                elif isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.int64)
                values.append(value)
            outcome = emit(builder, *values)
            return context.get_dummy_value() if result is types.void else outcome

        @wraps(emit)  # Numba reads the number of arguments from the wrapped signature
        def typer(_: Any, *args: Any) -> Any:
            return result(*args), lower

        return intrinsic(typer)

    return define


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _address(builder: Any, array: _Array, index: Any, kind: Any) -> Any:
    """Point at a value of this kind that starts at `array[index]`."""
    if config.BOUNDSCHECK:
        size_of = array.context.get_abi_sizeof
        last = builder.add(index, _I64(size_of(kind) // size_of(array.element) - 1))
        for each in (index, last):
            cgutils.do_boundscheck(array.context, builder, each, array.length)
    return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    value = value if value.type == kind.element else builder.trunc(value, kind.element)
    first = builder.insert_element(kind(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, kind.count)(None))


def _compare(builder: Any, how: str, array: Any, index: Any, value: Any, kind: Any) -> Any:
    loaded = builder.load(_address(builder, array, index, kind), align=1, typ=kind)
    holds = builder.icmp_signed(how, loaded, _spread(builder, value, kind))
    return builder.zext(builder.bitcast(holds, ir.IntType(kind.count)), _I64)


@_operation(types.int64)
def popcount(builder: Any, word: Any) -> Any:
    """Count the set bits of a word."""
    return builder.ctpop(word)


@_operation(types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    """Return the position of a word's lowest set bit."""
    return builder.cttz(word, ir.IntType(1)(0))


@_operation(types.void)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Start to load `array[index]` into the cache. Any index is harmless."""
    address = builder.bitcast(builder.gep(array.data, [index]), _I8.as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))


@_operation(types.int64)
def spend(builder: Any, budget: Any, amount: Any) -> Any:
    """Take `amount` from `budget[0]`, which threads share, and return what is left."""
    first = _address(builder, budget, _I64(0), _I64)
    return builder.sub(builder.atomic_rmw("sub", first, amount, "monotonic"), amount)


@_operation(types.int64)
def bytes_equal(builder: Any, text: Any, index: Any, value: Any) -> Any:
    """Return one bit for each of the 64 bytes from `index`: whether it equals `value`."""
    return _compare(builder, "==", text, index, value, ir.VectorType(_I8, 64))


@_operation(types.int64)
def bytes_above(builder: Any, text: Any, index: Any, value: Any) -> Any:
    """Return one bit for each of the 64 bytes from `index`: whether it is ASCII above `value`."""
    return _compare(builder, ">", text, index, value, ir.VectorType(_I8, 64))


@_operation(types.int64)
def codes_above(builder: Any, codes: Any, index: Any, value: Any) -> Any:
    """Return one bit for each of the 32 codes from `index`: whether it is above `value`."""
    return _compare(builder, ">", codes, index, value, ir.VectorType(codes.element, 32))


@_operation(types.int64)
def copy_codes(builder: Any, codes: Any, index: Any, out: Any, place: Any) -> Any:
    """Copy 16 codes from `index` to `out[place:]`. Return how many precede the first negative."""
    kind = ir.VectorType(codes.element, 16)
    loaded = builder.load(_address(builder, codes, index, kind), align=1, typ=kind)
    builder.store(loaded, _address(builder, out, place, kind), align=1)
    negative = builder.bitcast(builder.icmp_signed("<", loaded, kind(None)), ir.IntType(16))
    return builder.cttz(builder.or_(builder.zext(negative, _I64), _I64(1 << 16)), ir.IntType(1)(1))


@_operation(_lanes)
def load_lanes(builder: Any, words: Any, index: Any) -> Any:
    """Load the 512 bits that start at `words[index]`."""
    return builder.load(_address(builder, words, index, _VECTOR), align=8, typ=_VECTOR)


@_operation(types.void)
def store_lanes(builder: Any, words: Any, index: Any, lanes: Any) -> None:
    """Store 512 bits from `words[index]` on."""
    builder.store(lanes, _address(builder, words, index, _VECTOR), align=4)


@_operation(_lanes)
def fill_lanes(builder: Any, bit: Any) -> Any:
    """Return 512 copies of the lowest bit."""
    return _spread(builder, builder.neg(builder.and_(bit, _I64(1))), _VECTOR)


@_operation(_lanes)
def either(builder: Any, a: Any, b: Any) -> Any:
    """Return `a | b`."""
    return builder.or_(a, b)


@_operation(types.boolean)
def any_lane(builder: Any, lanes: Any) -> Any:
    """Say whether any bit is set."""
    return builder.icmp_unsigned(
        "!=", _call(builder, f"llvm.vector.reduce.or.v{LANE_WORDS}i64", _I64, lanes), _I64(0)
    )


@_operation(types.UniTuple(_lanes, 2))
def add_lanes(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Add three bits in each lane, and return the sum's low bits and its carries."""
    odd = builder.xor(b, c)
    carries = builder.or_(builder.and_(b, c), builder.and_(odd, a))
    return cgutils.pack_array(builder, [builder.xor(odd, a), carries])


@_operation(_lanes)
def clear_where_above(
    builder: Any, lanes: Any, values: Any, index: Any, limit: Any, bits: Any
) -> Any:
    """Clear `bits` in each of 16 half-words whose value, from `index` on, is above `limit`."""
    floats, halves = ir.VectorType(ir.FloatType(), 16), ir.VectorType(_I32, 16)
    loaded = builder.load(_address(builder, values, index, floats), align=4, typ=floats)
    above = builder.fcmp_ordered(">", loaded, _spread(builder, limit, floats))
    kept = builder.bitcast(lanes, halves)
    cleared = builder.and_(kept, _spread(builder, builder.not_(bits), halves))
    return builder.bitcast(builder.select(above, cleared, kept), _VECTOR)
