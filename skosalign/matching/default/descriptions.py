"""Compares all that is said of concepts: labels, definitions, notes, and the labels above them."""

from functools import lru_cache

import polars as pl

from skosalign.core.vocabulary import Concept, Text
from skosalign.matching.default.language import stems, telling_words
from skosalign.matching.default.vectors import tfidf
from skosalign.matching.side import Side

LABEL_REPEATS = 2
ANCESTORS = 2


class Descriptions:
    """TF-IDF vectors of stems. Only the given languages count, if a concept has any of them."""

    def __init__(self, source: Side, target: Side, languages: set[str], default: str) -> None:
        self._languages, self._default = languages, default
        self._spellings: dict[str, str] = {}
        # Labels come again and again, as those of ancestors.
        self._stemmed = lru_cache(10_000)(self._stem)
        left, right, features = tfidf(*map(self._bags, (source, target)))
        self.vectors = left, right
        #: A word for each column.
        self.words = features.replace(self._spellings)

    def _bags(self, side: Side) -> pl.Series:
        texts = [" ".join(self._stems(side, concept)) for concept in side.concepts]
        return pl.Series(texts, dtype=pl.String).str.extract_all(r"\S+")

    def _stems(self, side: Side, concept: Concept) -> list[str]:
        above = [label for upper in side.path(concept)[:ANCESTORS] for label in upper.labels]
        texts = [
            *concept.labels * LABEL_REPEATS,
            *concept.synonyms,
            *concept.definitions,
            *concept.notes,
            *above,
        ]
        shared = [text for text in texts if text.base_language in self._languages]
        return [stem for text in shared or texts for stem in self._stemmed(text)]

    def _stem(self, text: Text) -> list[str]:
        language = text.base_language or self._default
        words = telling_words(text.value, language)
        result = stems(words, language)
        self._spellings.update(zip(result, words, strict=True))
        return result
