"""Finds the concepts of one vocabulary inside the labels of the other."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from skosalign.core.vocabulary import Concept
from skosalign.matching.default import language as lang

#: The shortest part of a closed compound, such as "Gas" + "mechanik".
_MIN_LETTERS = 3
_MAX_WORDS = 8
_MAX_LETTERS = 60

_NEGATIONS = lang.NEGATIONS.split()

Words = list[str]


class Reading(NamedTuple):
    """A label, read as other concepts: all of them (AND), any (OR), or a kind of one (KIND)."""

    joint: str
    concepts: tuple[int, ...]


class Lexicon:
    """The concepts of one vocabulary, by their labels."""

    def __init__(self, names: pl.DataFrame, default_language: str) -> None:
        self._default = default_language
        keys = "language", "roots"
        best = names.filter(pl.col("trust") == pl.max("trust").over(keys))
        # A label that two concepts share names neither.
        clear = best.filter(pl.col("concept").n_unique().over(keys) == 1)
        self._concepts = {
            (tag or default_language, roots): concept
            for tag, roots, concept in clear["language", "roots", "concept"].iter_rows()
        }
        self._languages = {language for language, _ in self._concepts}

    def readings(self, concept: Concept) -> Iterator[tuple[Reading, str, bool]]:
        """Each reading, a label that bears it out, and whether the labels all do."""
        labels = [(t.value, t.base_language or self._default) for t in concept.labels]
        labels = [(label, language) for label, language in labels if language in self._languages]
        found = defaultdict(list)
        for label, language in labels:
            for reading in self._read(label, language):
                found[reading].append(label)
        for reading, bearing in found.items():
            yield reading, bearing[0], len(bearing) == len(labels)

    def _read(self, label: str, language: str) -> Iterator[Reading]:
        words = lang.content_words(label, language)
        if len(words) > _MAX_WORDS or len(label) > _MAX_WORDS * _MAX_LETTERS:
            return
        if any(word in _NEGATIONS for word in words):
            return
        if len(alternatives := lang.alternatives(label, language)) > 1:
            if not any(part.endswith("-") for part in alternatives):  # as in "Obst- und Gartenbau"
                yield from self._joined("OR", _completed(alternatives, language), language)
            return
        for modifier, head in _splits(label, words, language):
            if (kind := self._find(head, language)) is not None:
                yield Reading("KIND", (kind,))
                yield from self._joined("AND", [modifier, head], language)
                return

    def _joined(self, joint: str, parts: list[Words], language: str) -> Iterator[Reading]:
        concepts = {self._find(part, language) for part in parts}
        known = sorted(concept for concept in concepts if concept is not None)
        if len(known) == len(parts):
            yield Reading(joint, tuple(known))

    def _find(self, words: Words, language: str) -> int | None:
        return self._concepts.get((language, lang.roots(words)))


def _completed(alternatives: list[str], language: str) -> list[Words]:
    """The words of each, with what they share: "wage and price controls" has "wage controls"."""
    parts = [lang.content_words(part, language) for part in alternatives]
    if language in lang.HEAD_FIRST or any(len(part) > 1 for part in parts[:-1]):
        return parts
    return [part + parts[-1][1:] for part in parts[:-1]] + parts[-1:]


def _splits(label: str, words: Words, language: str) -> list[tuple[Words, Words]]:
    """Each way to cut the label into a modifier and a head, the longest head first."""
    if len(words) == 1 and language in lang.CLOSED_COMPOUNDS:
        (word,) = words
        cuts = range(_MIN_LETTERS, min(len(word), _MAX_LETTERS) - _MIN_LETTERS)
        return [([word[:cut]], [word[cut:]]) for cut in cuts]
    if 0 < (cut := lang.preposition_after(label, language)) < len(words):
        return [(words[cut:], words[:cut])]
    if language in lang.HEAD_FIRST:
        return [(words[cut:], words[:cut]) for cut in range(len(words) - 1, 0, -1)]
    return [(words[:cut], words[cut:]) for cut in range(1, len(words))]
