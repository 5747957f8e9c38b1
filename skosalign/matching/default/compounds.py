"""Links for the concepts whose labels are made of the other vocabulary's."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import polars as pl

from skosalign.core.vocabulary import Concept, Text
from skosalign.matching.default.choice import DISPLACED
from skosalign.matching.default.evidence import Evidence
from skosalign.matching.default.names import unnumbered
from skosalign.matching.sides import Side
from skosalign.text import languages, lemmas

_MAX_WORDS = 8
_MAX_LETTERS = 480
_NEGATIONS = languages.NEGATIONS.split()
_QUALIFIER = re.compile(languages.QUALIFIER)
_SUBDIVISION = re.compile(f"{languages.SUBDIVISION}| - ")
#: German words that are no adjectives are followed by a genitive, which is not the main noun.
_GERMAN_PHRASE = re.compile(r"(\S+e[rs]? )*\S+")
#: An adjective only resembles a noun: "Alte Geschichte" is not "Alter AND Geschichte".
_GERMAN_ADJECTIVES = re.compile(r"\S+e[rs]? (?!de[rs] |für |in |im |von ).+")
#: A label with these signs is no plain phrase: "Wood, Grant", "Congress. Senate", "Costs/prices".
_PUNCTUATED = re.compile(r"[,:;/]|\. ")
#: Under this share of labels with a capital in a later word, such a capital marks a proper name.
_TITLE_CASE = 0.8
#: The forms of a word begin with so many same letters, but for an umlaut.
_START = 3
_UMLAUTS = {"au": "äu", "äu": "au", "a": "ä", "o": "ö", "u": "ü", "ä": "a", "ö": "o", "ü": "u"}
Words = list[str]


class Reading(NamedTuple):
    """A label, read as other concepts: all of them (AND), any (OR), or a kind of one (KIND)."""

    operator: str
    concepts: tuple[int, ...]


class LabelIndex:
    """The concepts of one vocabulary, by their labels in the languages that have lemmas."""

    def __init__(self, evidence: Evidence, of_source: bool) -> None:
        own, names = evidence.names[:: 1 if of_source else -1]
        self._default = evidence.language
        keys = "language", "phrase"
        whole = names.filter(~pl.col("cut"))
        best = whole.filter(pl.col("preferred") == pl.max("preferred").over(keys))
        # A label that two concepts share names neither.
        clear = best.filter(pl.col("concept").n_unique().over(keys) == 1)
        rows = clear["language", "phrase", "concept", "preferred"].rows()
        self._concepts = {(tag or self._default, phrase): one for tag, phrase, one, _ in rows}
        self._preferred = {(tag or self._default, phrase) for tag, phrase, _, yes in rows if yes}
        self._languages = {tag for tag, _ in self._concepts}.intersection(evidence.looked_up)
        single = clear.filter(pl.col("stems").list.len() == 1)["form"].str.to_lowercase()
        self._starts = {
            *single.str.head(_START),
            *single.str.head(_START).str.replace_many(_UMLAUTS, leftmost=True),
        }
        phrases = own.filter("preferred", pl.col("text").str.contains(" "))
        titled = pl.col("text").str.contains(r" \p{Lu}").mean() >= _TITLE_CASE
        tag = pl.col("language").replace("", self._default)
        self._titled = {"de", *phrases.filter(titled.over("language")).select(tag).to_series()}

    def readings(self, concept: Concept) -> Iterator[tuple[Reading, Text, bool]]:
        """Each reading, a label that supports it, and whether all labels do."""
        labels = [
            (unnumbered(t.value, concept), t.base_language or self._default) for t in concept.labels
        ]
        labels = [(label, language) for label, language in labels if language in self._languages]
        found = defaultdict(list)
        for label, language in labels:
            for reading in self._read(label, language):
                found[reading].append(Text(label, language))
        for reading, supporting in found.items():
            yield reading, supporting[0], len(supporting) == len(labels)

    def _read(self, label: str, language: str) -> Iterator[Reading]:
        if len(label) > _MAX_LETTERS:
            return
        if len(parts := _SUBDIVISION.split(label)) > 1:
            yield from self._subdivided(parts, language)
            return
        words = languages.content_words(label, language)
        # A qualifier warns that the words do not have their usual sense.
        if len(words) > _MAX_WORDS or _QUALIFIER.search(label):
            return
        if any(word in _NEGATIONS for word in words):
            return
        if len(alternatives := languages.alternatives(label, language)) > 1:
            if not any(part.endswith("-") for part in alternatives):  # as in "Obst- und Gartenbau"
                yield from self._joined("OR", _completed(alternatives, language), language)
            return
        is_name = language not in self._titled and label.rpartition(" ")[2].istitle()
        if _PUNCTUATED.search(label) or (is_name and " " in label):
            return
        splits = (
            self._closed(words[0], language) if len(words) == 1 else _open(label, words, language)
        )
        for modifier, head in splits:
            if len("".join(head)) >= _START and (kind := self._find(head, language)) is not None:
                yield Reading("KIND", (kind,))
                # A synonym is often a narrower term: with "Guns" under "Weapons", a machine gun
                # is a kind of weapon, but it is not "Machinery AND Weapons".
                preferred = all(_key(p, language) in self._preferred for p in (modifier, head))
                if preferred and not (language == "de" and _GERMAN_ADJECTIVES.fullmatch(label)):
                    yield from self._joined("AND", [modifier, head], language)
                return

    def _closed(self, word: str, language: str) -> Iterator[tuple[Words, Words]]:
        """Each way to cut a compound, where the head begins as a label of one word does."""
        for first, head in lemmas.splits(word, language, lambda h: h[:_START] in self._starts):
            yield [first], [head]

    def _subdivided(self, parts: list[str], language: str) -> Iterator[Reading]:
        """A heading is a kind of its main term, and combines that with its subdivisions."""
        found, start = [], 0
        while start < len(parts):
            for end in range(len(parts), start, -1):
                words = languages.content_words(" ".join(parts[start:end]), language)
                if (concept := self._find(words, language)) is not None:
                    break
            else:
                break
            found.append(concept)
            start = end
        if found:
            yield Reading("KIND", (found[0],))
        if start == len(parts) and len(set(found)) > 1:
            yield Reading("AND", tuple(sorted(set(found))))

    def _joined(self, operator: str, parts: list[Words], language: str) -> Iterator[Reading]:
        concepts = {self._find(part, language) for part in parts}
        known = sorted(concept for concept in concepts if concept is not None)
        if len(known) == len(parts):
            yield Reading(operator, tuple(known))

    def _find(self, words: Words, language: str) -> int | None:
        return self._concepts.get(_key(words, language))


def _key(words: Words, language: str) -> tuple[str, str]:
    return language, " ".join([_lemma(word, language) for word in words])


@cache
def _lemma(word: str, language: str) -> str:
    return languages.plain(lemmas.lemma(word, language) or word)


def _completed(alternatives: list[str], language: str) -> list[Words]:
    """The words of each, with what they share: "wage and price controls" has "wage controls"."""
    parts = [languages.content_words(part, language) for part in alternatives]
    if language in languages.HEAD_FIRST:
        return parts
    if all(len(part) == 1 for part in parts[1:]):  # as in "Baltic languages and literatures"
        return parts[:1] + [parts[0][:-1] + part for part in parts[1:]]
    if any(len(part) > 1 for part in parts[:-1]):
        return parts
    return [part + parts[-1][1:] for part in parts[:-1]] + parts[-1:]


def _open(label: str, words: Words, language: str) -> Iterator[tuple[Words, Words]]:
    """Each way to cut a phrase into a modifier and a head, the longest head first."""
    if 0 < (cut := languages.preposition_after(label, language)) < len(words):
        yield words[cut:], words[:cut]
    elif language in languages.HEAD_FIRST:
        yield from ((words[cut:], words[:cut]) for cut in range(len(words) - 1, 0, -1))
    elif language != "de" or _GERMAN_PHRASE.fullmatch(label):
        yield from ((words[:cut], words[cut:]) for cut in range(1, len(words)))


class Composed(NamedTuple):
    """A link, as in `LINKS`. `whole` is the concept whose label was read, `parts` the others.

    `way` says how it was read. The model knows how often each way proved right.
    """

    left: str
    relation: str
    right: str
    confidence: float
    reason: str
    whole: int
    parts: tuple[int, ...]
    way: str

    @property
    def is_list(self) -> bool:
        return self.way.startswith("OR")


def _is_doubtful(reading: Reading, label: Text, unanimous: bool, side: Side) -> bool:
    """An AND that the other language does not confirm may be an idiom, as "Planspiel" is.

    "Religion and science" is about how the two bear on each other, and is no list. A list has a
    plural, or more than two words, or joins siblings in the hierarchy.
    """
    if reading.operator == "AND":
        return not unanimous
    words = languages.content_words(*label)
    parents = (set(side.concepts[part].broader) for part in reading.concepts)
    singular = all(lemmas.lemma(word, label.language) in (word, None) for word in words)
    return len(words) == 2 and singular and not set.intersection(*parents)


def composed(
    evidence: Evidence, of_source: bool, settled: Container[int], hit_rates: Mapping[str, float]
) -> Iterator[Composed]:
    """For each concept of one side that is not `settled`: its best compound, or else its kinds.

    A doubtful compound is a runner-up beside the kinds.
    """
    own, other = (evidence.source, evidence.target)[:: 1 if of_source else -1]
    index = LabelIndex(evidence, of_source)
    for number, concept in enumerate(own.concepts):
        if number in settled:
            continue
        readings = sorted(index.readings(concept), key=lambda found: not found[2])
        kinds = [found for found in readings if found[0].operator == "KIND"]
        compounds = [found for found in readings if found not in kinds][:1]
        doubtful = any(_is_doubtful(*found, other) for found in compounds)
        for (operator, parts), label, unanimous in compounds + kinds * (doubtful or not compounds):
            named = [other.concepts[part] for part in parts]
            side = f" {operator} ".join(part.iri for part in named)
            words = " and ".join(f"“{part.label(evidence.language)}”" for part in named)
            verb = {"AND": "combines", "OR": "lists", "KIND": "names a kind of"}[operator]
            left, right = (concept.iri, side) if of_source else (side, concept.iri)
            relation = "=" if operator != "KIND" else "<" if of_source else ">"
            way = operator if unanimous else f"{operator} in some languages"
            reason = f"“{label.value}” {verb} {words}"
            confidence = DISPLACED if doubtful and operator != "KIND" else hit_rates[way]
            yield Composed(left, relation, right, confidence, reason, number, parts, way)
