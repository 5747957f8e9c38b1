"""Reads a vocabulary from a file, a graph or an endpoint."""

import logging
import re
from collections.abc import Callable
from itertools import islice
from os import PathLike
from typing import TypeAlias, TypeVar

from skosalign.core.errors import InputError, report
from skosalign.core.vocabulary import Vocabulary
from skosalign.io import archives, detect, dumps
from skosalign.io.detect import Document, Input, Mappings
from skosalign.io.encodings import takes_encoding
from skosalign.io.endpoint import Endpoint, refuse_url
from skosalign.io.files import Source
from skosalign.io.tables import Table
from skosalign.vocabularies.formats import annif, glossary, jskos, marc21, skos

log = logging.getLogger(__name__)

VocabularyInput: TypeAlias = "Input | Vocabulary"
Read = TypeVar("Read")

#: The formats that are neither RDF nor a table with a header. They are tried in this order.
FORMATS = (
    marc21.read,
    jskos.read,
    annif.read,
)
#: RDF of more bytes than this is not held whole, and only what concepts have is kept of it.
STREAMED = 2**19
_BESIDE = re.compile(r"(?i)(^|/)(\.|__MACOSX|readme)|licen[cs]e[^/]*$")
_CONCEPTS = re.compile(
    rb"prefLabel|authoritativeLabel|preferredName|mesh/vocab#\w|[#:]Concept\b|owl[#:]Class\b"
)
_OTHERS = re.compile(
    rb'(?:\bdc\w*:|/dc/terms/|/1\.1/)subject\b|heterogeneity/alignment|"from"\s*:\s*\{'
)


def load(given: Input) -> Document:
    """What a file or a graph holds. An endpoint is asked for its vocabulary alone."""
    if not isinstance(given, Endpoint):
        return detect.load(given)
    from skosalign.vocabularies import remote  # slow to import, and seldom needed

    return remote.read(given)


def opened(given: Input, stream: Callable[[Source], Read | None]) -> Vocabulary | Read | Document:
    """Like `load`, but a file in one of the `FORMATS`, or one that `stream` takes, is read."""
    if not isinstance(given, str | PathLike):
        return load(given)
    refuse_url(given)
    log.info("Reading %s", given)
    source = _unpacked(Source(given))
    return in_own_format(source) or stream(source) or detect.read(source)


def _unpacked(source: Source) -> Source:
    """Publishers offer a vocabulary in an archive, perhaps with its licence beside it."""
    if not archives.kind_of(source):
        return source
    members = archives.members(source)
    found = list(islice((one for one in members if not _BESIDE.search(one.name)), 2))
    if len(found) != 1:
        raise InputError(source.name, "the archive must hold just one vocabulary; unpack it first")
    return found[0].source


def in_own_format(source: Source) -> Vocabulary | None:
    """The vocabulary, if the file is in one of the `FORMATS`."""
    return next(filter(None, (read(source) for read in FORMATS)), None)


def streamed(source: Source, whole_up_to: int) -> Vocabulary | None:
    """The vocabulary, if the file is RDF and too long to be read whole."""
    if (syntax := dumps.syntax_of(source, whole_up_to)) is None:
        return None
    return skos.vocabulary(dumps.triples(source, syntax, skos.PREDICATES))


def in_dump(source: Source, whole_up_to: int) -> Vocabulary | None:
    """Like `streamed`, for a file that may as well hold records or an alignment."""
    is_likely = _CONCEPTS.search(source.head) and not _OTHERS.search(source.head)
    return streamed(source, whole_up_to) if is_likely else None


@takes_encoding
def read_vocabulary(vocabulary: VocabularyInput, *, encoding: str = "") -> Vocabulary:
    """Read a thesaurus, an authority file, a classification, an ontology or a glossary."""
    if isinstance(vocabulary, Vocabulary):
        return vocabulary
    result = vocabulary_in(opened(vocabulary, lambda source: streamed(source, STREAMED)))
    report(result.notices)
    return result


def vocabulary_in(document: Vocabulary | Document) -> Vocabulary:
    """A table is read as a glossary, and RDF as SKOS or OWL. The caller reports the notices."""
    if isinstance(document, Vocabulary):
        return document
    if isinstance(document, Mappings):
        raise InputError(document.name, "this is an alignment, not a vocabulary")
    return glossary.read(document) if isinstance(document, Table) else skos.read(document)


def read_vocabularies(*vocabularies: "VocabularyInput | None") -> list[Vocabulary | None]:
    """Each of the vocabularies that is given."""
    return [None if given is None else read_vocabulary(given) for given in vocabularies]
