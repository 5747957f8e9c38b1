"""Tells how far a long step has got."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
SECONDS = 10


def with_progress(items: Iterable[T], total: int) -> Iterator[T]:
    """The items. A step that is over in a few seconds says nothing."""
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        if time.monotonic() - last >= SECONDS:
            log.info("  %d%% done", 100 * done // total)
            last = time.monotonic()
        yield item
