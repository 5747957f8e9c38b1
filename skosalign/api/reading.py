"""Reads vocabularies from whatever the caller has, and reports what readers pass over."""

import logging
from collections.abc import Iterable
from typing import TypeAlias

from skosalign.core.alignment import Alignment
from skosalign.core.problems import InputError, Notice
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats import glossary, skos
from skosalign.formats.documents import Input, load
from skosalign.formats.tables import Table

log = logging.getLogger(__name__)

VocabularyInput: TypeAlias = "Input | Vocabulary"


def report(notices: Iterable[Notice]) -> None:
    """Log each notice as a warning."""
    for notice in notices:
        log.warning("%s", notice)


def read_vocabulary(vocabulary: VocabularyInput) -> Vocabulary:
    """Read SKOS or OWL from a file or a graph, or a glossary from a table."""
    if isinstance(vocabulary, Vocabulary):
        return vocabulary
    document = load(vocabulary)
    if isinstance(document, Alignment):
        raise InputError(str(vocabulary), "this is an alignment, not a vocabulary")
    result = glossary.read(document) if isinstance(document, Table) else skos.read(document)
    report(result.notices)
    return result


def read_vocabularies(*vocabularies: "VocabularyInput | None") -> list[Vocabulary | None]:
    """Each of the vocabularies that is given."""
    return [None if given is None else read_vocabulary(given) for given in vocabularies]
