"""Reads alignments from a file, a graph or an endpoint, in any of the formats."""

import logging
from collections.abc import Mapping
from os import PathLike
from typing import TypeAlias

from skosalign.alignments.formats import FORMATS, edoal_lines, table
from skosalign.alignments.formats.links import NO_COUNTERPART, UNSUPPORTED
from skosalign.alignments.formats.rows import REPEATS
from skosalign.core.alignment import COMPOUND, Alignment
from skosalign.core.errors import report
from skosalign.core.messages import commonest
from skosalign.io import detect
from skosalign.io.detect import Document, Input
from skosalign.io.encodings import takes_encoding
from skosalign.io.endpoint import refuse_url
from skosalign.io.files import Source

log = logging.getLogger(__name__)

AlignmentInput: TypeAlias = "Input | Alignment"


@takes_encoding
def read_alignment(alignment: AlignmentInput, *, encoding: str = "") -> Alignment:
    """Read an alignment from a table, EDOAL, level 0, SKOS, SSSOM or JSKOS, or from a graph."""
    if isinstance(alignment, Alignment):
        return alignment
    if isinstance(alignment, str | PathLike):
        refuse_url(alignment)
        log.info("Reading %s", alignment)
        source = Source(alignment)
        if (result := streamed_alignment(source)) is None:
            result = alignment_in(detect.read(source))
    else:
        from skosalign.vocabularies.read import load  # slow to import

        result = alignment_in(load(alignment))
    report(result.notices)
    return result


def streamed_alignment(source: Source) -> Alignment | None:
    """The alignment, if skosalign wrote the file. It is read in parts, and may have any size."""
    found = table.read_intact(source)
    return edoal_lines.read(source) if found is None else found


def holds_alignment(document: Document) -> bool:
    """Whether an alignment is what the document mainly is."""
    return any(isinstance(document, one.kind) and one.holds_alignment(document) for one in FORMATS)


def alignment_in(document: Document) -> Alignment:
    """The alignment that the document holds. A thesaurus with mapping links holds one."""
    *formats, last = (one for one in FORMATS if isinstance(document, one.kind))
    return next((one for one in formats if one.holds_alignment(document)), last).read(document)


def facts_of(alignment: Alignment) -> dict[str, int | str | Mapping[str, int]]:
    """What `inspect` says of an alignment."""
    skipped = {notice.what: notice.count for notice in alignment.notices}
    unsupported = skipped.get(UNSUPPORTED, 0) + skipped.get(NO_COUNTERPART, 0)
    return {
        "cells": len(alignment) + unsupported + skipped.get(REPEATS, 0),
        "rules": len(alignment),
        "compound_rules": len(alignment.table.filter(COMPOUND)),
        "unsupported": unsupported,
        "relations": commonest(alignment.table["relation"]),
        "form": "working" if alignment.curve or alignment.threshold else "published",
        "firing": alignment.firing,
        "source": alignment.source.iri,
        "target": alignment.target.iri,
        "source_concepts": len(alignment.source_concepts),
        "target_concepts": len(alignment.target_concepts),
        **{
            key: text
            for key in ("title", "creator", "licence", "method")
            if (text := getattr(alignment, key))
        },
    }
