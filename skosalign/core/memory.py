"""Keeps memory down. Numpy takes it from the C library, and polars has an allocator of its own."""

import ctypes
import os
import sys

#: For `mallopt`: one pool for all threads, which also serves large arrays and keeps some reserve.
_ARENA_MAX, _MMAP_THRESHOLD, _TRIM_THRESHOLD = -8, -3, -1
_SETTINGS = {_ARENA_MAX: 1, _MMAP_THRESHOLD: 2**24, _TRIM_THRESHOLD: 2**26}


def economise() -> None:
    """For a whole process, before it loads polars. Each thread would keep what it has freed."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,dirty_decay_ms:100,muzzy_decay_ms:0")
    for setting, value in _SETTINGS.items():
        _on_linux("mallopt", setting, value)


def give_back() -> None:
    """Return the memory that numpy has freed to the system, so that polars can have it."""
    _on_linux("malloc_trim", 0)


def _on_linux(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
