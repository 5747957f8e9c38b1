"""Workers on this machine: this process, and a new one for each other core.

Items and results pass through temporary files. A pipe would hold a worker up while this process
is busy with an item of its own.
"""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from multiprocessing import current_process, resource_tracker
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
from joblib.externals import loky

from skosalign.io.parcels import Outcome, Parcel, packed

log = logging.getLogger(__name__)

_THREADS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
#: A worker is expected to need so many bytes of memory, or twice what this process has so far.
_MEMORY = 2**30
#: In a worker, the parcels that it has read.
_parcels: dict[Path, Parcel] = {}


class _Started(NamedTuple):
    outcome: Callable[[], Outcome]
    is_done: Callable[[], bool] = lambda: True


class Cores:
    """`others` is the number of new processes. If one dies, this process does the rest alone."""

    def __init__(self, most: int | None) -> None:
        needed = max(_MEMORY, 2 * psutil.Process().memory_info().rss)
        cores = loky.cpu_count()
        self.others: int = min(cores - 1, (most or cores) - 1, _free_memory() // needed)
        self.others *= not current_process().daemon  # Such a process may have no children.
        self.room = 3 * (self.others + 1)
        self._stack, self._names, self._is_broken = ExitStack(), map(str, count()), False
        self._busy: list[Future[None]] = []

    def close(self) -> None:
        """Ends the processes at once."""
        self._stack.close()

    @cached_property
    def _folder(self) -> Path:
        return Path(self._stack.enter_context(TemporaryDirectory(prefix="skosalign-")))

    @cached_property
    def _executor(self) -> Any:
        with _safe_path():
            executor = loky.ProcessPoolExecutor(
                self.others,
                initializer=_begin,
                initargs=(os.getpid(), gc.get_threshold()),
                env=dict.fromkeys(_THREADS, "1"),
            )
            self._stack.callback(executor.shutdown, kill_workers=True)
            with _deaf():
                executor.submit(int)  # which starts the processes
        return executor

    @contextmanager
    def sharing(
        self, function: Callable[[Any, Any], object], shared: object
    ) -> Iterator[Callable[[Any], _Started]]:
        parcel = None
        with self._carrying_on():
            parcel = self._folder / next(self._names)
            _ = self._executor  # Its processes start while the parcel is packed.
            parcel.write_bytes(packed(Parcel(function, shared)))
        try:
            yield partial(self._start, partial(function, shared), parcel)
        finally:
            if parcel:
                with suppress(OSError):
                    parcel.unlink()

    def _start(self, work: Callable[[Any], object], parcel: Path | None, item: object) -> _Started:
        """Each other process has one item in hand and one waiting. This one takes any more."""
        self._busy = [future for future in self._busy if not future.done()]
        if not self._is_broken and len(self._busy) < 2 * self.others:
            with self._carrying_on():
                (path := self._folder / next(self._names)).write_bytes(packed(item))
                self._busy.append(future := self._executor.submit(_work, parcel, path))
                return _Started(partial(self._outcome, future, path, work, item), future.done)
        outcome = _here(work, item)
        return _Started(lambda: outcome)

    def _outcome(
        self, future: Future[None], path: Path, work: Callable[[Any], object], item: object
    ) -> Outcome:
        with self._carrying_on():
            future.result()
            outcome: Outcome = pickle.loads(path.read_bytes())
            path.unlink()
            return outcome
        return _here(work, item)

    @contextmanager
    def _carrying_on(self) -> Iterator[None]:
        try:
            yield
        except (BrokenExecutor, OSError, NotImplementedError):
            if not self._is_broken:
                log.info("A worker has failed, perhaps for lack of memory. Going on in one process")
            self._is_broken = True


def _free_memory() -> int:
    """In bytes. A container may have less than its machine."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):
        return min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return free


def _here(work: Callable[[Any], object], item: object) -> Outcome:
    try:
        return Outcome(work(item))
    except Exception as error:
        return Outcome(error=error)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Processes that start in the block take no file in the current folder for a module."""
    is_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not is_set:
            os.environ.pop("PYTHONSAFEPATH", None)


@contextmanager
def _deaf() -> Iterator[None]:
    """Processes that start in the block never hear Ctrl-C, to which each would print a reply."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its start would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(parent: int, thresholds: tuple[int, int, int]) -> None:
    """Only the command stops a worker. If the command is killed, the worker ends itself."""

    def watch() -> None:
        with suppress(psutil.Error):
            command = psutil.Process(parent)
            while command.is_running() and command.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*thresholds)
    # loky would take the rules for a leak, and start the worker again and again.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    threading.Thread(target=watch, daemon=True).start()


def _work(parcel: Path, item: Path) -> None:
    """Puts the outcome in the place of the item."""
    for over in [path for path in _parcels if not path.exists()]:
        del _parcels[over]
    if parcel not in _parcels:
        _parcels[parcel] = pickle.loads(parcel.read_bytes())
    item.write_bytes(_parcels[parcel](item.read_bytes()))
