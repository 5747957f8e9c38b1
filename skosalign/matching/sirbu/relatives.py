"""Looks the words and phrases of a text up in a lexicon."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from skosalign.matching.sirbu.treatment import Lexicon, Related
from skosalign.matching.words import stemmer, tokens

MAX_PHRASE = 6


class Relatives:
    """Entries are known by their stems, so that "cars" finds "car"."""

    def __init__(self, lexicon: Lexicon, language: str, hyponyms: bool, antonyms: bool) -> None:
        self._stem = stemmer(language)
        self._key = cache(lambda entry: " ".join(map(self._stem, tokens(entry))))
        groups = [(group, group) for group in lexicon.synonyms if len(group) > 1]
        self._related = self._both_ways([*groups, *(lexicon.hyponyms if hyponyms else ())])
        self._opposed = self._both_ways(lexicon.antonyms if antonyms else ())

    def _both_ways(self, pairs: Iterable[Related]) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for pair in pairs:
            left, right = ({self._key(entry) for entry in group} for group in pair)
            for these, those in ((left, right), (right, left)):
                for key in these:
                    found[key] |= those - {key}
        return dict(found)

    def entries(self, words: list[str]) -> Iterator[tuple[str, slice]]:
        """Each entry that occurs in the words, and where."""
        stems = [self._stem(word) for word in words]
        for start in range(len(stems)):
            for end in range(start + 1, min(start + MAX_PHRASE, len(stems)) + 1):
                key = " ".join(stems[start:end])
                if key in self._related or key in self._opposed:
                    yield key, slice(start, end)

    def related(self, entries: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(self._related.get(entry, ()) for entry in entries))

    def opposed(self, entries: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(self._opposed.get(entry, ()) for entry in entries))


@lru_cache(maxsize=2)
def relatives(lexicon: Lexicon, language: str, hyponyms: bool, antonyms: bool) -> Relatives:
    """Indexing a WordNet takes seconds, and both sides and every treatment need the same."""
    return Relatives(lexicon, language, hyponyms, antonyms)
