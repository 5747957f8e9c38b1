"""Uses a second core. Work on columns lets other threads run."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def meanwhile(work: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> Future[T]:
    """Starts the work in a thread of its own."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work, *arguments, **keywords)
    pool.shutdown(wait=False)
    return future
