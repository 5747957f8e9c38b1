"""Reading makes millions of small objects without cycles, so Python need seldom sweep for those."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: So many new objects start a sweep.
SELDOM = 3_000_000
_first = threading.Lock()


@contextmanager
def seldom() -> Iterator[None]:
    """The caller's own setting comes back when the block that changed it ends."""
    if not _first.acquire(blocking=False):  # An outer block, or one in another thread, has done it.
        yield
        return
    usual = gc.get_threshold()
    try:
        gc.set_threshold(usual[0] and max(usual[0], SELDOM))  # 0 means never
        yield
    finally:
        gc.set_threshold(*usual)
        _first.release()
