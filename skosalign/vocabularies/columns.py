"""Concepts that are kept in columns, and become objects only when they are asked for."""

from collections import Counter
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, ValuesView
from functools import cached_property, lru_cache
from itertools import pairwise, repeat
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skosalign.core.messages import plain
from skosalign.core.vocabulary import Concept, Text

#: A vocabulary with more concepts than this stays in columns.
LARGE = 250_000
_BATCH = 10_000
_T = TypeVar("_T")
#: Makes a named tuple in a third of the time that its class takes.
_new = tuple.__new__


class Column(NamedTuple):
    """One field of all concepts. Concept n has the `values` from `starts[n]` to `starts[n + 1]`."""

    starts: NDArray[np.uint32]
    values: pl.Series
    languages: pl.Series | None = None

    def between(self, first: int, stop: int) -> Iterable[tuple[Any, ...]]:
        """The field of each of these concepts, sorted and without repeats."""
        starts = self.starts[first : stop + 1].tolist()
        start, length = starts[0], starts[-1] - starts[0]
        if not length:
            return repeat(())
        values: list[Any] = self.values.slice(start, length).to_list()
        if self.languages is not None:
            values = _texts(values, self.languages.slice(start, length).to_list())
        if length == stop - first and len(set(starts)) > length and all(values):
            return zip(values)  # as with one label each
        return [
            (values[a - start],)
            if b - a == 1 and values[a - start]
            else tuple(sorted(filter(None, set(values[a - start : b - start]))) if a < b else ())
            for a, b in pairwise(starts)
        ]


def _texts(values: list[str], tags: list[str | None]) -> list[Text | None]:
    """A text that is blank gives None."""
    lower = {tag: (tag or "").lower() for tag in set(tags)}
    pairs = zip(map(plain, values), map(lower.__getitem__, tags), strict=True)
    return [_new(Text, pair) if pair[0] else None for pair in pairs]


class Index(Generic[_T]):
    """Finds things by a key, in 12 bytes a key.

    `pairs` gives each key with the number of what has it. `find` takes a key and such a number,
    and gives what really has the key, since only the hashes of the keys are kept.
    """

    def __init__(
        self, pairs: Iterable[tuple[str, int]], find: Callable[[str, int], Iterable[_T]]
    ) -> None:
        kind = np.dtype([("hash", np.int64), ("number", np.uint32)])
        both = np.fromiter(((hash(key), number) for key, number in pairs), kind)
        order = np.argsort(both["hash"], kind="stable")
        self._hashes, self._numbers, self._find = both["hash"][order], both["number"][order], find

    def __getitem__(self, key: str) -> list[_T]:
        first, stop = self._hashes.searchsorted([hash(key), hash(key) + 1]).tolist()
        numbers = dict.fromkeys(self._numbers[first:stop].tolist())
        return [found for number in numbers for found in self._find(key, number)]


class Concepts(Mapping[str, Concept]):
    """The concepts by IRI, in the order of their IRIs."""

    def __init__(
        self, iris: pl.Series, columns: Mapping[str, Column], deprecated: NDArray[np.bool_]
    ) -> None:
        self.iris, self._columns, self._deprecated = iris, columns, deprecated
        self._others: Mapping[str, Concept] = {}
        self.at = lru_cache(2**16)(self._at)

    def plus(self, others: Mapping[str, Concept]) -> "Concepts":
        """These concepts, followed by the others."""
        iris = pl.concat([self.iris, pl.Series(list(others), dtype=pl.String)])
        both = Concepts(iris, self._columns, self._deprecated)
        both._others = others
        return both

    def _at(self, number: int) -> Concept:
        if number >= len(self) - len(self._others):
            return self._others[self.iris[number]]
        return next(self._between(number, number + 1))

    def _between(self, first: int, stop: int) -> Iterator[Concept]:
        fields: dict[str, Iterable[Any]] = {
            name: column.between(first, stop) for name, column in self._columns.items()
        }
        fields["iri"] = self.iris.slice(first, stop - first).to_list()
        fields["deprecated"] = self._deprecated[first:stop].tolist()
        rows = zip(*(fields[name] for name in Concept._fields), strict=False)
        return map(_new, repeat(Concept), rows)

    def each(self) -> Iterator[Concept]:
        count = len(self) - len(self._others)
        for first in range(0, count, _BATCH):
            yield from self._between(first, min(first + _BATCH, count))
        yield from self._others.values()

    def among(self, numbers: Iterable[int]) -> Iterator[Concept]:
        return map(self._at, numbers)

    def grouped(self, pairs: Callable[[Concept], Iterable[tuple[str, _T]]]) -> Index[_T]:
        """An index of the keys and values that the function gives for each concept."""
        keys = ((key, n) for n, concept in enumerate(self.each()) for key, _ in pairs(concept))
        return Index(keys, lambda key, n: (v for k, v in pairs(self.at(n)) if k == key))

    @cached_property
    def _numbers(self) -> Index[int]:
        iris = self.iris
        pairs = zip(self, range(len(self)), strict=True)
        return Index(pairs, lambda iri, number: [number] * (iris[number] == iri))

    def __getitem__(self, iri: str) -> Concept:
        for number in self._numbers[iri]:
            return self.at(number)
        raise KeyError(iri)

    def __contains__(self, iri: object) -> bool:
        return isinstance(iri, str) and bool(self._numbers[iri])

    def __iter__(self) -> Iterator[str]:
        return iter(self.iris)

    def __len__(self) -> int:
        return len(self.iris)

    def values(self) -> ValuesView[Concept]:
        return _Values(self)

    def items(self) -> ItemsView[str, Concept]:
        return _Items(self)

    def labels(self) -> pl.DataFrame:
        """The `text` and language `tag` of each preferred label, by the concept's `number`."""
        starts, texts, tags = self._columns["labels"]
        numbers = np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(starts))
        return pl.DataFrame({"number": numbers, "text": texts, "tag": tags})

    def languages(self) -> Counter[str]:
        """The number of preferred labels in each language."""
        labels = self.labels().with_columns(pl.col("text").hash()).unique()
        counts: Counter[str] = Counter()
        for tag, count in labels["tag"].cast(pl.String).value_counts().sort("tag").rows():
            counts[(tag or "").lower()] += count
        return counts

    def __reduce__(self) -> tuple[Any, ...]:
        return Concepts, (self.iris, self._columns, self._deprecated)


class _Values(ValuesView[Concept]):
    _mapping: Concepts

    def __iter__(self) -> Iterator[Concept]:
        return self._mapping.each()


class _Items(ItemsView[str, Concept]):
    _mapping: Concepts

    def __iter__(self) -> Iterator[tuple[str, Concept]]:
        return ((concept.iri, concept) for concept in self._mapping.each())
