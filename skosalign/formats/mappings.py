"""Alignments in formats that are neither our tables nor RDF."""

from skosalign.core.alignment import Alignment
from skosalign.formats import jskos_mappings, sssom_reader


def read(text: str, name: str) -> Alignment | None:
    """The alignment, or None if the text is in none of these formats."""
    alignment = jskos_mappings.read(text, name)
    return sssom_reader.read(text, name) if alignment is None else alignment
