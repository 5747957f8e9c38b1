"""Keeps a step of unknown length from being silent."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skosalign.core import progress

log = logging.getLogger(__name__)


@contextmanager
def heartbeat(state: Callable[[], str]) -> Iterator[None]:
    """Logs the state at intervals, even while one long call, such as a parser's, is running."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(progress.SECONDS):
            log.info("  %s", state())

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
