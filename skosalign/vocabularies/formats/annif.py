"""Annif's vocabulary in TSV: a URI, a label and perhaps a notation on each line, with no header."""

import csv
import re

from skosalign.core.errors import Notice
from skosalign.core.iris import SKOS
from skosalign.core.vocabulary import Vocabulary
from skosalign.io import detect
from skosalign.io.files import Source
from skosalign.io.rdf import TYPE
from skosalign.io.triples import Triples
from skosalign.vocabularies.formats import skos

#: A spreadsheet may have put quotes around the cells, or another separator between them.
_ROW = re.compile(
    r'(?i) *"?(?:<([a-z][\w+.-]*:[^\s<>]+)>|((?:https?://|urn:)[^\s<>",;]+)) *"?([\t;,])'
    r'(?! *"?(?:<\w+:|https?://|urn:))'
)
_SAMPLE = 50


def read(source: Source) -> Vocabulary | None:
    # In UTF-16, a letter of another script may hold the byte that ends a line.
    head = source.start[: 2**16] if b"\0" in source.head else source.signs
    lines = [line for line in head.splitlines()[:_SAMPLE] if line.strip('\t;," ')]
    # A title may stand above the rows, but a line with several cells there is a header.
    while len(lines) > 1 and re.fullmatch(r"[^\t;,@<]*[\t;,]*", lines[0]):
        del lines[0]
    if not (lines and _ROW.match(lines[0])) or 2 * sum(map(bool, map(_ROW.match, lines))) <= len(
        lines
    ):
        return None
    triples, others = Triples(source.name), []
    for number, line in enumerate(re.split(r"\r\n?|\n", detect.text_of(source)), 1):
        if not (row := _ROW.match(line)):
            others += [f"{source.name}, line {number}"] * bool(line.strip('\t;," '))
            continue
        iri, (label, notation, *_) = row[1] or row[2], [*_cells(line[row.end() :], row[3]), "", ""]
        triples.new_links[TYPE] += iri, SKOS + "Concept"
        triples.new_texts[SKOS + "prefLabel"] += iri, label, ""
        triples.new_texts[SKOS + "notation"] += iri, notation, ""
        if not number % 100_000:
            triples.flush()
    triples.flush()
    triples.notices += Notice.of("Lines that do not begin with a URI, skipped", others)
    return skos.vocabulary(triples)


def _cells(text: str, separator: str) -> list[str]:
    """Annif itself quotes nothing, so a label may begin with a quotation mark."""
    try:
        return next(csv.reader([text], delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        return text.split(separator)
