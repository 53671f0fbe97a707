"""The bytes of a model file: a fixed preamble, a JSON header, and aligned arrays.

    "alsobought model" | format, header length, header CRC (three little-endian uint32) | header

The header gives each array's type, shape, place and CRC-32. Nothing in the file is code.
"""

import json
import mmap
import os
import struct
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from alsobought.errors import InputError
from alsobought.runtime.parallel import even_spans, run

FORMAT = 1
MAGIC = b"alsobought model"
_PREAMBLE = struct.Struct("<16sIII")
_TYPES = ("|u1", "<i2", "<i4", "<i8", "<f4", "<f8")
# What taking a file apart raises if its checksums hold, but it is not as `write` was given it.
MALFORMED = (
    *(ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError),
    *(OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException),
)
Arrays = dict[str, NDArray[Any]]


def is_model(path: str | os.PathLike[str]) -> bool:
    """Say whether a file is meant to be a model: it starts like one, or is named like one."""
    path = Path(path).expanduser()
    try:
        if not path.is_file():  # a pipe can be read only once
            return False
        with path.open("rb") as file:
            return path.suffix == ".model" or file.read(len(MAGIC)) == MAGIC
    except OSError:
        return False


def _aligned(size: int) -> int:
    return -(-size // 64) * 64


def write(file: IO[bytes], facts: dict[str, Any], arrays: Arrays) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    entries, place = {}, 0
    for name, array in arrays.items():
        entries[name] = [array.dtype.str, array.shape, place, zlib.crc32(array.data)]
        place += _aligned(array.nbytes)
    header = json.dumps({"facts": facts, "arrays": entries, "size": place}).encode()
    header = header.ljust(_aligned(_PREAMBLE.size + len(header)) - _PREAMBLE.size)
    file.write(_PREAMBLE.pack(MAGIC, FORMAT, len(header), zlib.crc32(header)) + header)
    for array in arrays.values():
        file.write(array.data)
        file.write(bytes(-array.nbytes % 64))


def damaged(path: Path, how: str) -> InputError:
    return InputError(f"The model {path} is damaged: {how}. Copy it again, or fit it again.")


def read(path: Path, *, mapped: bool) -> tuple[dict[str, Any], Arrays]:
    """Return what `write` was given, once every checksum holds."""
    try:
        return _read(path, mapped=mapped)
    except InputError:
        raise
    except MALFORMED:
        raise damaged(path, "its header is malformed") from None


def _read(path: Path, *, mapped: bool) -> tuple[dict[str, Any], Arrays]:
    try:
        with path.open("rb") as file:
            header = _header(file, path)
            start, size = file.tell(), header["size"]
            if os.fstat(file.fileno()).st_size != start + size:
                raise damaged(path, "it is not as long as it was when saved")
            if mapped:
                whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                body = np.frombuffer(whole, np.uint8, offset=start)
            else:
                body = np.fromfile(file, np.uint8, size)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from None
    entries = list(header["arrays"].items())

    def unpack(i: int, _: int) -> NDArray[Any]:
        name, (kind, shape, place, checksum) = entries[i]
        raw = body[place : place + np.dtype(kind).itemsize * int(np.prod(shape))]
        if kind not in _TYPES or zlib.crc32(raw.data) != checksum:
            raise damaged(path, f"the checksum of its {name} does not hold")
        array: NDArray[Any] = raw.view(kind).reshape(shape)
        return array

    arrays = run(unpack, even_spans(len(entries), 1))
    return header["facts"], dict(zip(header["arrays"], arrays, strict=True))


def _header(file: IO[bytes], path: Path) -> Any:
    preamble = file.read(_PREAMBLE.size)
    if not preamble.startswith(MAGIC):
        raise InputError(
            f"{path} is not a model, or is damaged: it does not start like one. "
            "Give a file that fit saved."
        )
    if len(preamble) < _PREAMBLE.size:
        raise damaged(path, "it ends early")
    _, version, length, checksum = _PREAMBLE.unpack(preamble)
    if version > FORMAT:
        raise InputError(
            f"The model {path} has format {version}, from a newer release, and this one reads up "
            f"to format {FORMAT}. Upgrade alsobought, or fit the model again."
        )
    header = file.read(min(length, 1 << 20))
    if not version or zlib.crc32(header) != checksum:
        raise damaged(path, "the checksum of its header does not hold")
    return json.loads(header)
