"""Reads the vocabularies of a match, and links between them."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from skosalign.api import reading
from skosalign.api.alignments import AlignmentInput, read_alignment
from skosalign.api.reading import VocabularyInput
from skosalign.core.problems import InputError, Notice, SkosalignError
from skosalign.core.vocabulary import Concept, Vocabulary
from skosalign.formats import skos
from skosalign.formats.documents import Input, load
from skosalign.formats.iris import SKOS
from skosalign.formats.rdf import TYPE, Rdf, Statement
from skosalign.matching.side import Side
from skosalign.matching.words import tokens
from skosalign.publishing import selection


def read_side(
    given: VocabularyInput, context: Sequence[Input] = (), scheme: str = "", leaves: bool = False
) -> tuple[Side, Vocabulary]:
    """The concepts to match. Those that only the `context` declares are never matched."""
    name = "the vocabulary" if not isinstance(given, str | PathLike) else str(given)
    vocabulary = reading.read_vocabulary(given)
    known = dict(vocabulary.concepts)
    if context:
        for iri, more in _context(context, vocabulary).concepts.items():
            known[iri] = _merged(known[iri], more) if iri in known else more
    concepts = [known[iri] for iri in sorted(vocabulary.concepts)]
    if scheme:
        members = [c for c in concepts if scheme in c.schemes]
        if not (concepts := members or [c for c in concepts if c.iri.startswith(scheme)]):
            raise InputError(name, f"no concept is in the scheme {scheme}, or begins so")
    if leaves:
        inner = {upper for concept in known.values() for upper in concept.broader}
        if not (concepts := [concept for concept in concepts if concept.iri not in inner]):
            raise InputError(name, "every concept has a narrower one, so none is a leaf")
    mute = {c.iri for c in concepts if not _has_words(c)}
    if len(mute) == len(concepts):
        raise InputError(name, "no concept has a label, a definition or a note to match by")
    reading.report(Notice.of("Concepts with no text, not matched", sorted(mute)))
    return Side(tuple(c for c in concepts if c.iri not in mute), known), vocabulary


def without_deprecated(side: Side) -> Side:
    """A deprecated concept is not proposed as a target."""
    gone = [concept.iri for concept in side.concepts if concept.deprecated]
    if len(gone) == len(side):
        raise SkosalignError("all concepts of the target vocabulary are deprecated")
    reading.report(Notice.of("Deprecated target concepts, not matched", gone))
    return replace(side, concepts=tuple(c for c in side.concepts if not c.deprecated))


def read_links(given: AlignmentInput) -> set[tuple[str, str]]:
    """The pairs of single concepts that an alignment stands by."""
    rules = selection.one_to_one(selection.chosen(read_alignment(given)))
    return set(rules.table["left", "right"].iter_rows())


def _has_words(concept: Concept) -> bool:
    texts = *concept.labels, *concept.synonyms, *concept.definitions, *concept.notes
    return any(tokens(text.value) for text in texts)


def _context(inputs: Sequence[Input], vocabulary: Vocabulary) -> Vocabulary:
    statements: list[Statement] = [(iri, TYPE, SKOS + "Concept", "") for iri in vocabulary.concepts]
    for given in inputs:
        if not isinstance(document := load(given), Rdf):
            raise InputError(str(given), "a context file must be RDF")
        reading.report(document.notices)
        statements += document.statements
    return skos.read(Rdf("the context", statements, {}, ()))


def _merged(concept: Concept, more: Concept) -> Concept:
    def both(a: Any, b: Any) -> Any:
        return tuple(sorted({*a, *b})) if isinstance(a, tuple) else a or b

    return Concept._make(map(both, concept, more))
