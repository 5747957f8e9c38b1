"""Keeps memory down. Numpy takes it from the C library, and polars has an allocator of its own."""

import ctypes
import os
import sys

#: The numbers of `mallopt`'s settings.
_ARENA_MAX, _MMAP_THRESHOLD, _TRIM_THRESHOLD = -8, -3, -1


def economise() -> None:
    """For a whole process, before it loads polars, which is to give back what it has freed.

    The C library is to reuse the room of large arrays, and to keep some reserve.
    """
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:100,muzzy_decay_ms:0")
    _on_linux("mallopt", _MMAP_THRESHOLD, 2**24)
    _on_linux("mallopt", _TRIM_THRESHOLD, 2**26)


def share_among_threads() -> None:
    """One pool for all threads. That suits numpy, but slows the threads of an embedded store."""
    _on_linux("mallopt", _ARENA_MAX, 1)


def give_back() -> None:
    """Return the memory that numpy has freed to the system, so that polars can have it."""
    _on_linux("malloc_trim", 0)


def _on_linux(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
