"""Does the same work for many items, on the cores of this machine or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from skosalign.core.errors import SkosalignError
from skosalign.io.parcels import Outcome

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Started(Protocol):
    """The work on one item."""

    def is_done(self) -> bool: ...

    def outcome(self) -> Outcome:
        """Waits for it."""


class Pool(Protocol):
    @property
    def room(self) -> int:
        """How many items may be under way."""

    def sharing(
        self, function: Callable[[Any, Any], object], shared: object
    ) -> AbstractContextManager[Callable[[Any], Started]]:
        """Gives a function that starts the work on an item."""


@dataclass(frozen=True)
class Workers:
    """With no `pool`, this process does all the work."""

    pool: Pool | None = None

    def map(
        self, function: Callable[[Shared, Item], Result], items: Iterable[Item], shared: Shared
    ) -> Iterator[Result]:
        """`function(shared, item)` for each item, in order. Only a few items are under way.

        Each worker gets a copy of `shared` once, and may cache things in it. The result must not
        depend on that: an item may go to any worker, late or twice. Errors and warnings come in
        the place of their item. The items, the results and `shared` must suit `cloudpickle`.
        """
        if self.pool is None:
            yield from (function(shared, item) for item in items)
            return
        started, remaining, failure = deque[Started](), iter(items), None
        with self.pool.sharing(function, shared) as start:
            while True:
                try:
                    item = next(remaining)
                except StopIteration:
                    break
                except SkosalignError as error:  # An earlier item may have an error too.
                    failure = error
                    break
                started.append(start(item))
                while started and (started[0].is_done() or len(started) >= self.pool.room):
                    yield started.popleft().outcome().result()
            while started:
                yield started.popleft().outcome().result()
        if failure:
            raise failure


@contextmanager
def workers(cluster: str | None = None, most: int | None = None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at the address `cluster`, or else this machine's cores.

    On this machine, at `most` so many processes work, of which this one is the first. A further
    one takes a second or two to start, so give 1 for little work.
    """
    if cluster:
        if not find_spec("distributed"):
            advice = "in skosalign's folder, run: pip install '.[cluster]'"
            raise SkosalignError(f"--cluster needs Dask; {advice}")
        from skosalign.io.cluster import Cluster  # slow to import

        with closing(Cluster(cluster)) as remote:
            yield Workers(remote)
    elif most is None or most > 1:
        from skosalign.io import cores  # slow to import

        with closing(cores.Cores(most)) as local:
            yield Workers(local if local.others else None)
    else:
        yield Workers()
