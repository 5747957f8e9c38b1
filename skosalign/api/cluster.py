"""Hands the counting to a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from skosalign.core.problems import SkosalignError
from skosalign.learning.voting.counts import Mapper, Shard, Tally, in_turn

_TIMEOUT = 20


def on_cluster(address: str) -> Mapper:
    """Its workers need the same release of skosalign."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise SkosalignError("--cluster needs Dask: pip install '.[cluster]'") from error

    def mapper(count: Callable[[Shard], Tally], shards: Iterable[Shard]) -> Iterator[Tally]:
        try:
            with Client(address, timeout=_TIMEOUT, set_as_default=False) as client:
                client.wait_for_workers(1, _TIMEOUT)

                def submit(count: Callable[[Shard], Tally], shard: Shard) -> Any:
                    return client.submit(count, *client.scatter([shard], hash=False), pure=False)

                yield from in_turn(submit, sum(client.nthreads().values()), count, shards)
        except (OSError, ValueError, ImportError, CancelledError, KilledWorker) as error:
            raise SkosalignError(f"the Dask cluster at {address} failed: {error}") from error

    return mapper
