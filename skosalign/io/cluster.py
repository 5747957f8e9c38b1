"""The workers of a Dask scheduler.

The scheduler keeps each task and what the tasks share, so it can give a lost task to any worker.
"""

import gc
import pickle
import secrets
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Any, NamedTuple

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from skosalign.core.errors import SkosalignError
from skosalign.io.parcels import Outcome, Parcel, packed

#: Seconds to wait for the scheduler, and for a worker if there is none.
TIMEOUT, PATIENCE = 20, 120
_THRESHOLDS = gc.get_threshold()
_FAILURES = (OSError, ValueError, ImportError, RuntimeError, CancelledError, KilledWorker)


class Cluster:
    """A connection to the scheduler at the `address`."""

    def __init__(self, address: str) -> None:
        self._address = address
        with self._failing():
            self._client = Client(address, timeout=TIMEOUT, set_as_default=False)
        self._threads, self._counted_at = 0, 0.0
        self._deliveries: list[str] = []

    def close(self) -> None:
        """Dask then forgets the tasks that are left."""
        for name in list(self._deliveries):
            self._withdraw(name)
        with suppress(*_FAILURES):
            self._client.close(TIMEOUT)

    @property
    def room(self) -> int:
        """Workers may come and go."""
        if not self._threads or time.monotonic() - self._counted_at > 1:
            self._count_threads()
        return 2 * self._threads + 1

    def _count_threads(self) -> None:
        start = time.monotonic()
        with self._failing():
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() - start > PATIENCE:
                    raise TimeoutError(f"it has had no worker for {PATIENCE} seconds")
                time.sleep(0.1)
        self._threads, self._counted_at = threads, time.monotonic()

    @contextmanager
    def sharing(
        self, function: Callable[[Any, Any], object], shared: object
    ) -> Iterator[Callable[[Any], "_Started"]]:
        delivery = _Delivery(Parcel(function, shared))

        def start(item: object) -> _Started:
            content = packed(item)
            with self._failing(), warnings.catch_warnings():
                # Dask advises to scatter large items, but those would be lost with their worker.
                warnings.filterwarnings("ignore", "Sending large graph")
                return _Started(
                    self, self._client.submit(_work, delivery.name, content, pure=False)
                )

        with self._failing():
            self._client.register_plugin(delivery)
        self._deliveries.append(delivery.name)
        try:
            yield start
        finally:
            self._withdraw(delivery.name)

    def _withdraw(self, name: str) -> None:
        if name in self._deliveries:
            self._deliveries.remove(name)
            if self._client.status == "running":
                with suppress(*_FAILURES):
                    self._client.unregister_worker_plugin(name)

    def outcome_of(self, future: Any) -> Outcome:
        while True:
            with self._failing(), suppress(TimeoutError):
                outcome: Outcome = pickle.loads(future.result(timeout=TIMEOUT))
                return outcome
            self._count_threads()

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            reason = str(error) or type(error).__name__
            if isinstance(error, KilledWorker):
                reason = "each worker that took one of the parts died, perhaps for lack of memory"
            elif isinstance(error, ImportError):
                reason += ". Install skosalign for the scheduler and for each worker"
            raise SkosalignError(f"the Dask cluster at {self._address} failed: {reason}") from error


class _Started(NamedTuple):
    cluster: Cluster
    future: Any

    def is_done(self) -> bool:
        return bool(self.future.done())

    def outcome(self) -> Outcome:
        return self.cluster.outcome_of(self.future)


class _Delivery(WorkerPlugin):  # type: ignore[misc]
    """The scheduler hands it to every worker, also to one that joins later."""

    def __init__(self, parcel: Parcel) -> None:
        self.name, self.parcel = f"skosalign-{secrets.token_hex(8)}", parcel
        self.releases, self._thresholds = _releases(), gc.get_threshold()

    def setup(self, worker: Any) -> None:
        """Python sweeps for cycles as seldom as in the command, which saves much time."""
        gc.set_threshold(*self._thresholds)

    def teardown(self, worker: Any) -> None:
        if not any(
            isinstance(one, _Delivery) and one is not self for one in worker.plugins.values()
        ):
            gc.set_threshold(*_THRESHOLDS)


@cache
def _releases() -> str:
    """Another release of either might give other results."""
    found = []
    for package in ("skosalign", "polars"):
        with suppress(PackageNotFoundError):
            found.append(f"{package} {version(package)}")
    return " and ".join(found)


def _work(name: str, item: bytes) -> bytes:
    delivery: _Delivery = get_worker().plugins[name]
    if (own := _releases()) != delivery.releases:
        raise ValueError(f"a worker has {own}, but needs {delivery.releases}")
    return delivery.parcel(item)
