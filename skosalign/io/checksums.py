"""A checksum within a file, which shows whether the file is byte for byte as it was written."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from tempfile import SpooledTemporaryFile, gettempdir

from skosalign.io import files

CHECKSUM = "checksum"
#: A writer puts this where the checksum is to stand.
BLANK_CHECKSUM = "skosalign-crc-00000000"
_BLANK = BLANK_CHECKSUM.encode()
_WRITTEN = re.compile(rb"skosalign-crc-[0-9a-f]{8}")
_BLOCK = 2**20
#: A longer content waits for its checksum in a temporary file.
_HELD = 2**25


def with_checksum(chunks: Iterable[str | bytes]) -> Iterator[bytes]:
    """The content, with its checksum in the place of the first `BLANK_CHECKSUM`."""
    crc, place = 0, None
    with SpooledTemporaryFile(_HELD) as held:
        write = files.failing(f"A temporary file in {gettempdir()}")(held.write)
        for chunk in chunks:
            data = chunk if isinstance(chunk, bytes) else chunk.encode()
            if place is None and (found := data.find(_BLANK)) >= 0:
                place = held.tell() + found
            crc = zlib.crc32(data, crc)
            write(data)
        if place is not None:
            held.seek(place)
            write(_written(crc))
        held.seek(0)
        yield from iter(partial(held.read, _BLOCK), b"")


def stated_checksum(content: bytes) -> bytes | None:
    """The checksum that is written in the content."""
    found = _WRITTEN.search(content)
    return found and found[0]


def is_intact(source: files.Source) -> bool:
    """Whether the file has a checksum, and is byte for byte as it was written."""
    crc, stated, rest = 0, None, b""
    for block in source.blocks(_BLOCK):
        if not stated:  # It may lie across two blocks.
            block = rest + block
            if stated := stated_checksum(block):
                block = block.replace(stated, _BLANK, 1)
            else:
                block, rest = block[: -len(_BLANK)], block[-len(_BLANK) :]
        crc = zlib.crc32(block, crc)
    return stated == _written(crc)


def _written(crc: int) -> bytes:
    return b"%s%08x" % (_BLANK[:-8], crc)
