"""Vouch for a block of delimited text before Polars parses it.

Polars pads short rows, drops the ends of long ones, and reads `007` as 7, all in silence.
"""

from alsobought.kernels.intrinsics import bytes_above, bytes_equal, lowest_bit, popcount
from alsobought.kernels.jit import Bytes, OutFlags, helper, kernel

_NEWLINE, _RETURN, _QUOTE, _ZERO = 10, 13, 34, 48


@helper
def _running_parity(bits: int) -> int:
    for shift in (1, 2, 4, 8, 16, 32):
        bits ^= bits << shift
    return bits


@kernel
def survey(text: Bytes, size: int, separator: int, quoted: bool, not_plain: OutFlags) -> int:
    """Count the lines of `text[1:size + 1]`, or return -1 if any is irregular.

    Regular lines are empty or have `len(not_plain)` cells, end in a newline, and quote only whole
    cells. A column is marked `not_plain` if a cell starts as no plain whole number does. The text
    has a newline before it and 65 spare bytes after. It is taken 64 bytes at a time, as bit masks.
    """
    lines = cells = inside = 0
    for i in range(1, size + 1, 64):
        live = -1 if size + 1 - i >= 64 else (1 << (size + 1 - i)) - 1
        ends = bytes_equal(text, i, _NEWLINE) & live
        breaks = bytes_equal(text, i, separator) & live
        after_end = bytes_equal(text, i - 1, _NEWLINE)
        opening = (after_end | bytes_equal(text, i - 1, separator)) & live
        lines += popcount(ends)
        if bytes_equal(text, i, _RETURN) & ~bytes_equal(text, i + 1, _NEWLINE) & live:
            return -1
        if quoted:
            quotes = bytes_equal(text, i, _QUOTE) & live
            inside = _running_parity(quotes) ^ (inside >> 63)
            may_close = bytes_equal(text, i + 1, separator) | bytes_equal(text, i + 1, _QUOTE)
            may_close |= bytes_equal(text, i + 1, _NEWLINE) | bytes_equal(text, i + 1, _RETURN)
            may_open = opening | bytes_equal(text, i - 1, _QUOTE)
            if quotes & ((inside & ~may_open) | (~inside & ~may_close)):
                return -1
            ends &= ~inside
            breaks &= ~inside
            opening &= ~inside | quotes
        padded = bytes_equal(text, i, _ZERO) & bytes_above(text, i + 1, _ZERO - 1)
        odd = opening & (padded | ~(bytes_above(text, i, _ZERO - 1) | ends | breaks))
        while odd:
            before = (odd & -odd) - 1
            earlier = ends & before
            column = cells + popcount(breaks & before)
            while earlier:
                column = popcount(breaks & before & -(earlier & -earlier))
                earlier &= earlier - 1
            not_plain[min(column, len(not_plain) - 1)] = True
            odd &= odd - 1
        while ends:
            before = (ends & -ends) - 1
            if cells + popcount(breaks & before) != len(not_plain) - 1:
                end = i + lowest_bit(ends)
                if text[end - 1 - (text[end - 1] == _RETURN)] != _NEWLINE:
                    return -1
            cells = 0
            breaks &= ~before
            ends &= ends - 1
        cells += popcount(breaks)
    return -1 if inside < 0 else lines
