"""Read a source as chunks of UTF-8 that hold whole lines."""

import codecs
from collections.abc import Iterator

from alsobought.errors import InputError, LimitError, option
from alsobought.reading import limits
from alsobought.reading.sources import Source
from alsobought.runtime.feedback import report_progress

# Unicode, and the code pages in which Windows saves text.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949"),
)


def chunks(source: Source, encoding: str | None, size: int = 8 << 20) -> Iterator[bytes]:
    """Yield the text in chunks that each end with a line end."""
    rest, done = b"", 0
    for block in _utf8(source, encoding, size):
        done += len(block)
        if done > size:
            report_progress("Reading", min(done / source.unpacked_size, 1))
        if b"\n" not in block:  # lines that end in a bare carriage return
            block = block[:-1].replace(b"\r", b"\n") + block[-1:]
        end = block.rfind(b"\n") + 1
        if len(rest) + (block.find(b"\n") if end else len(block)) > limits.MAX_LINE_BYTES:
            raise LimitError(
                f"{source.name} has a line longer than the limit of "
                f"{limits.MAX_LINE_BYTES >> 20} MB. Expected one order or order line on each line."
            )
        if end:
            yield rest + memoryview(block)[:end]
        rest = block[end:] if end else rest + block
    if rest:
        yield rest + b"\n"


def _utf8(source: Source, encoding: str | None, size: int) -> Iterator[bytes]:
    decoder = None
    for block in source.blocks(size):
        if decoder is None:
            if not encoding and block.isascii() and b"\0" not in block[:4]:
                yield block
                continue
            if not encoding:
                encoding = _encoding_of(block)
                source.encodings.append(encoding)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            yield decoder.decode(block).lstrip("\ufeff").encode()
        except UnicodeError as error:
            raise _undecodable(source, error) from None
    if decoder and decoder.getstate()[0]:
        raise InputError(f"{source.name} ends in the middle of a character. Fetch it again.")


def _encoding_of(block: bytes) -> str:
    import chardet  # slow to load, and most files are plain ASCII

    # A few accents would be drowned out by thousands of lines of numbers.
    telling = (
        block
        if b"\0" in block[:4]
        else b"\n".join(line for line in block.splitlines() if not line.isascii())
    )
    return chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _undecodable(source: Source, error: UnicodeError) -> InputError:
    return InputError(
        f"{source.name} is not text in one encoding ({error}). Save it as UTF-8, "
        f"or name its encoding, as in {option('encoding', 'windows-1252')}."
    )
