"""Long steps: they report how far they have got, and may run on a second core."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

import polars as pl

log = logging.getLogger(__name__)

T = TypeVar("T")
SECONDS = 10
P = ParamSpec("P")
R = TypeVar("R")
#: One for each core, unless `POLARS_MAX_THREADS` asks for fewer.
_THREADS = min(pl.thread_pool_size(), 8)


def with_progress(items: Iterable[T], total: int) -> Iterator[T]:
    """The items. A step that is over in a few seconds says nothing."""
    last = time.monotonic()
    for done, item in enumerate(items, 1):
        if time.monotonic() - last >= SECONDS:
            log.info("  %d%% done", 100 * done // total)
            last = time.monotonic()
        yield item


@contextmanager
def heartbeat(state: Callable[[], str]) -> Iterator[None]:
    """Logs the state at intervals, even while one long call, such as a parser's, is running."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(SECONDS):
            log.info("  %s", state())

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def meanwhile(work: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> Future[T]:
    """Starts the work in a thread of its own."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work, *arguments, **keywords)
    pool.shutdown(wait=False)
    return future


@contextmanager
def threads() -> Iterator[Executor]:
    """One for each core. If the block fails, no more work is begun."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with a few items under way at once."""
    with threads() as pool:
        started = deque[Future[R]]()
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > _THREADS:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
