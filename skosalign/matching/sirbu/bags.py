"""The paper's linguistic processing: from text to a bag of words."""

import re
from typing import NamedTuple

from skosalign.core.vocabulary import Text
from skosalign.matching.side import Side
from skosalign.matching.sirbu import linguistics
from skosalign.matching.sirbu.relatives import Relatives, relatives
from skosalign.matching.sirbu.texts import texts
from skosalign.matching.sirbu.treatment import Lexicon, Treatment
from skosalign.matching.words import stemmer, tokens

_CLAUSE = re.compile(r"[.;:!?]\s|\n")


class Bag(NamedTuple):
    """One part of a concept, prepared for comparing."""

    #: The tokens, before any treatment.
    text: str
    #: Each distinct element, and a spelling that it has in the text.
    words: dict[str, str]
    #: The lexicon's entries that occur, and the elements that each is made of.
    entries: dict[str, set[str]]
    related: frozenset[str] = frozenset()
    opposed: frozenset[str] = frozenset()


def bags(
    side: Side, language: str, treatment: Treatment, lexicon: Lexicon | None
) -> list[tuple[Bag, ...]]:
    """For each concept, a bag for each of its parts."""
    known = None
    if lexicon is not None:
        known = relatives(lexicon, language, treatment.hyponyms, treatment.antonyms)
    made: dict[tuple[Text, ...], Bag] = {}
    result = []
    for concept in side.concepts:
        parts = [texts(side, concept, part, language) for part in treatment.parts]
        if treatment.synonyms:
            parts[0] += [t for t in concept.synonyms if t.base_language in (language, "")]
        keys = [tuple(part) for part in parts]
        made.update({key: bag(key, language, treatment, known) for key in keys if key not in made})
        result.append(tuple(made[key] for key in keys))
    return result


def bag(
    given: tuple[Text, ...], language: str, treatment: Treatment, known: Relatives | None = None
) -> Bag:
    """`language` is that of untagged texts."""
    spelled: list[str] = []
    words: dict[str, str] = {}
    entries: dict[str, set[str]] = {}
    for text in given:
        for clause in filter(None, map(tokens, _CLAUSE.split(text.value))):
            forms, elements = _treated(clause, text.base_language or language, treatment)
            spelled += clause
            for element, token in zip(elements, clause, strict=True):
                if element:
                    words.setdefault(element, token)
            for entry, place in known.entries(forms) if known else ():
                if kept := set(filter(None, elements[place])):
                    entries.setdefault(entry, set()).update(kept)
    if known is None:
        return Bag(" ".join(spelled), words, entries)
    return Bag(" ".join(spelled), words, entries, known.related(entries), known.opposed(entries))


def _treated(words: list[str], language: str, treatment: Treatment) -> tuple[list[str], list[str]]:
    """The form to look each word up by, and its element, which is empty if it is dropped."""
    forms = list(map(linguistics.lemmatiser(language), words)) if treatment.lemmas else words
    elements = list(map(stemmer(language), forms)) if treatment.stem else forms
    if treatment.pos:
        tags = linguistics.tagger(language)(words)
        elements = [f"{element}/{tag}" for element, tag in zip(elements, tags, strict=True)]
    if not treatment.stop_words:
        dropped = linguistics.stop_words(language)
        elements = ["" if w in dropped else e for w, e in zip(words, elements, strict=True)]
    return forms, elements
