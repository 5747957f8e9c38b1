"""A concept's definition, path and parent, as text."""

import re
from collections import Counter

from skosalign.core.vocabulary import Concept, Text, preferred
from skosalign.matching.side import Side

_DOT = re.compile(r"(?<=\w\w)\.\s+(?=\w)")


def language_of(side: Side, other: Side) -> str:
    """The language that the two share most, else the side's own. Untagged text is English."""
    own = _languages(side)
    choice = own & _languages(other) or own
    return max(sorted(choice), key=choice.__getitem__, default="en")


def _languages(side: Side) -> Counter[str]:
    texts = (text for c in side.concepts for text in c.definitions or c.labels)
    return Counter(text.base_language or "en" for text in texts)


def entry_name(label: str) -> list[str]:
    """The terms of a name such as "Project. Total Budget. Amount"; none for any other label."""
    terms = _DOT.split(label)
    return terms if len(terms) >= 3 else []


def texts(side: Side, concept: Concept, part: str, language: str) -> list[Text]:
    """The path ends in the concept's own label, as an entry name does."""
    labels = in_language(concept.labels, language)
    if part == "definition":
        return (
            in_language(concept.definitions, language)
            or labels
            or in_language(concept.synonyms, language)
        )
    if part == "path":
        above = reversed(side.path(concept))
        return [text for c in above for text in in_language(c.labels, language)] + labels
    if parents := side.parents(concept):
        return [
            text
            for parent in parents
            for field in (parent.labels, parent.definitions)
            for text in in_language(field, language)
        ]
    return [Text(term, label.language) for label in labels for term in entry_name(label.value)[:1]]


def in_language(given: tuple[Text, ...], language: str) -> list[Text]:
    """All the texts in the language, else the best one in another."""
    if same := [text for text in given if text.base_language in (language, "")]:
        return same
    best = preferred(given, language)
    return [text for text in given if text.value == best][:1]
