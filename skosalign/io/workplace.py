"""Where a job's parts are worked on and kept: in this process, or by workers and on disk."""

import pickle
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeAlias, TypeVar

from skosalign.core.errors import SkosalignError
from skosalign.core.progress import in_threads
from skosalign.io.workers import Item, Result, Shared, Workers, workers

T = TypeVar("T")
#: Gives back a value that was put on a shelf.
Kept: TypeAlias = Callable[[], T]


@dataclass(frozen=True)
class Shelf:
    """Keeps values in a `folder` that all workers see, or without one in memory.

    What is in the folder outlives the worker that made it, so losing a worker loses no result.
    """

    folder: Path | None = None

    def put(self, values: Iterable[T]) -> list[Kept[T]]:
        if self.folder is None:
            return [partial(_itself, value) for value in values]
        path, kept = self.folder / secrets.token_hex(8), list[Kept[T]]()
        with _failing(self.folder), path.open("wb") as file:
            for value in values:
                kept.append(partial(_stored, path, file.tell()))
                pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        return kept


def _itself(value: T) -> T:
    return value


def _stored(path: Path, start: int) -> T:  # type: ignore[type-var]
    with _failing(path.parent), path.open("rb") as file:
        file.seek(start)
        value: T = pickle.load(file)
        return value


@contextmanager
def _failing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = ". Every worker must see that folder" * isinstance(error, FileNotFoundError)
        problem = f"cannot keep the parts of the work in {folder}: {error.strerror}{advice}"
        raise SkosalignError(problem) from error


class Workplace(ExitStack):
    """Uses threads and memory. Once widened, it uses this machine's cores or the `cluster`.

    Its shelf is then a hidden folder within `folder`, which is removed at the end.
    """

    def __init__(self, cluster: str | None = None, folder: Path | None = None) -> None:
        super().__init__()
        self.cluster, self._folder = cluster, folder or (Path.cwd() if cluster else None)
        self.shelf, self.workers = Shelf(), Workers()

    def __enter__(self) -> Self:
        return self

    def widen(self) -> None:
        """From now on, workers do the work and keep its parts on disk."""
        with _failing(self._folder or Path()):
            made = TemporaryDirectory("", ".skosalign-", self._folder, ignore_cleanup_errors=True)
        self.shelf = Shelf(Path(self.enter_context(made)).absolute())
        self.workers = self.enter_context(workers(self.cluster))

    def map(
        self, function: Callable[[Shared, Item], Result], items: Iterable[Item], shared: Shared
    ) -> Iterator[Result]:
        """As `Workers.map`, for work that numpy or polars does. Here, threads share it."""
        if self.shelf.folder is None:
            return in_threads(partial(function, shared), items)
        return self.workers.map(function, items, shared)
