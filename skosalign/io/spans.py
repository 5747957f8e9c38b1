"""Some bytes of a file. On their way to a worker, only their place in the file is sent."""

import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skosalign.core.errors import InputError

_ADVICE = "Each worker must see the same file under the same path, as on a shared drive"


@dataclass(frozen=True, eq=False)
class Span:
    """The `data` that was read from `start` on. `path` is None if only this process has the file.

    Data that does not stand there as it is, since it was unpacked or decoded, is sent whole.
    """

    data: bytes
    path: Path | None = None
    start: int = 0

    def __reduce__(self) -> tuple[Any, ...]:
        with suppress(OSError):
            if self.path and _stored(self.path, self.start, len(self.data)) == self.data:
                return _fetched, (str(self.path), self.start, len(self.data), zlib.crc32(self.data))
        return Span, (self.data,)


def _stored(path: Path, start: int, length: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(length)


def _fetched(name: str, start: int, length: int, checksum: int) -> Span:
    try:
        data = _stored(Path(name), start, length)
    except OSError as error:
        raise InputError(name, f"a worker cannot read it: {error.strerror}. {_ADVICE}") from error
    if zlib.crc32(data) != checksum:
        raise InputError(name, f"it has changed, or a worker has another file there. {_ADVICE}")
    return Span(data)
