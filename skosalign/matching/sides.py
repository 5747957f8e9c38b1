"""The two vocabularies of a match, and known links between them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from skosalign.alignments.read import AlignmentInput, read_alignment
from skosalign.core import errors
from skosalign.core.errors import InputError, Notice, SkosalignError
from skosalign.core.iris import SKOS
from skosalign.core.vocabulary import Concept, Vocabulary
from skosalign.engine import cutoffs
from skosalign.io.rdf import TYPE, Rdf, Statement
from skosalign.text.words import tokens
from skosalign.vocabularies import read
from skosalign.vocabularies.formats import glossary, skos
from skosalign.vocabularies.read import VocabularyInput, load

#: A path is followed no further up than this, which also ends any cycle.
MAX_DEPTH = 20
#: A language is compared if both sides have at least this share of their labels in it.
_MIN_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Side:
    """The `concepts` to be matched, sorted by IRI. `known` also has those that are only context."""

    concepts: tuple[Concept, ...]
    known: Mapping[str, Concept]

    def __len__(self) -> int:
        return len(self.concepts)

    @cached_property
    def position(self) -> dict[str, int]:
        return {concept.iri: place for place, concept in enumerate(self.concepts)}

    @cached_property
    def languages(self) -> Counter[str]:
        """The number of labels, or else definitions, in each language; "" counts untagged ones."""
        return Counter(t.base_language for c in self.concepts for t in c.labels or c.definitions)

    def parents(self, concept: Concept) -> list[Concept]:
        return [self.known[iri] for iri in concept.broader if iri in self.known]

    def path(self, concept: Concept, depth: int = MAX_DEPTH) -> list[Concept]:
        """The ancestors, nearest first, by the first parent of each."""
        path = {concept.iri: concept}
        while len(path) <= depth and (parents := self.parents(concept)):
            if (concept := parents[0]).iri in path:
                break
            path[concept.iri] = concept
        return list(path.values())[1:]


def shared_languages(source: Side, target: Side) -> list[str]:
    """The languages in which both have enough labels, the best covered first.

    "" stands for untagged labels, which go with any language.
    """

    def share(side: Side, language: str) -> float:
        return (side.languages[language] + side.languages[""] * bool(language)) / len(side)

    candidates = sorted({*source.languages, *target.languages})
    shares = {tag: min(share(source, tag), share(target, tag)) for tag in candidates}
    return sorted(
        (tag for tag in candidates if shares[tag] >= _MIN_SHARE),
        key=lambda tag: (-min(shares[tag], 0.9), tag != "en"),
    )


def read_side(
    given: VocabularyInput,
    context: Sequence[VocabularyInput] = (),
    scheme: str = "",
    leaves: bool = False,
    other: Vocabulary | None = None,
) -> tuple[Side, Vocabulary]:
    """The concepts to match. Those that only the `context` declares are never matched."""
    name = "the vocabulary" if not isinstance(given, str | PathLike) else str(given)
    vocabulary = read.read_vocabulary(given)
    vocabulary = vocabulary if other is None else glossary.apart_from(other, vocabulary)
    known = dict(vocabulary.concepts)
    for extra in _context(context, vocabulary):
        for iri, more in extra.concepts.items():
            known[iri] = _merged(known[iri], more) if iri in known else more
    concepts = [known[iri] for iri in sorted(vocabulary.concepts)]
    if scheme:
        members = [c for c in concepts if scheme in c.schemes]
        if not (concepts := members or [c for c in concepts if c.iri.startswith(scheme)]):
            raise InputError(
                name, f"no concept is in the scheme {scheme}, and no IRI begins with that"
            )
    if leaves:
        inner = {upper for concept in known.values() for upper in concept.broader}
        if not (concepts := [concept for concept in concepts if concept.iri not in inner]):
            raise InputError(name, "every concept has a narrower one, so none is a leaf")
    wordless = {c.iri for c in concepts if not _has_words(c)}
    if len(wordless) == len(concepts):
        raise InputError(name, "no concept has a label, a definition or a note to match by")
    errors.report(Notice.of("Concepts with no text, not matched", sorted(wordless)))
    return Side(tuple(c for c in concepts if c.iri not in wordless), known), vocabulary


def is_same(source: VocabularyInput, target: VocabularyInput) -> bool:
    """Whether the two are one object, or name one file."""
    if isinstance(source, str | PathLike) and isinstance(target, str | PathLike):
        return Path(source).resolve() == Path(target).resolve()
    return source is target


def without_deprecated(side: Side) -> Side:
    """A deprecated concept is not proposed as a target."""
    deprecated = [concept.iri for concept in side.concepts if concept.deprecated]
    if len(deprecated) == len(side):
        raise SkosalignError("all concepts of the target vocabulary are deprecated")
    errors.report(Notice.of("Deprecated target concepts, not matched", deprecated))
    return replace(side, concepts=tuple(c for c in side.concepts if not c.deprecated))


def read_links(given: AlignmentInput) -> set[tuple[str, str]]:
    """The pairs of single concepts among an alignment's chosen rules."""
    rules = cutoffs.one_to_one(cutoffs.chosen(read_alignment(given)))
    return set(rules.table["left", "right"].iter_rows())


def _has_words(concept: Concept) -> bool:
    texts = *concept.labels, *concept.synonyms, *concept.definitions, *concept.notes
    return any(tokens(text.value) for text in texts)


def _context(inputs: Sequence[VocabularyInput], vocabulary: Vocabulary) -> list[Vocabulary]:
    """The files are read as one graph, as one may describe a concept that another declares."""
    found = [given for given in inputs if isinstance(given, Vocabulary)]
    if not (unread := [given for given in inputs if not isinstance(given, Vocabulary)]):
        return found
    statements: list[Statement] = [
        (iri, TYPE, SKOS + "Concept", "") for each in (vocabulary, *found) for iri in each.concepts
    ]
    for given in unread:
        if not isinstance(document := load(given), Rdf):
            raise InputError(str(given), "a context file must be RDF")
        errors.report(document.notices)
        statements += document.statements
    return [*found, skos.read(Rdf("the context", statements, {}, ()))]


def _merged(concept: Concept, more: Concept) -> Concept:
    def both(a: Any, b: Any) -> Any:
        return tuple(sorted({*a, *b})) if isinstance(a, tuple) else a or b

    return Concept._make(map(both, concept, more))
