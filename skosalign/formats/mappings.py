"""Alignments in formats that are neither our tables nor RDF."""

from skosalign.core.alignment import Alignment
from skosalign.formats import jskos_mappings, sssom_reader

_READERS = (jskos_mappings.read, sssom_reader.read)


def read(text: str, name: str) -> Alignment | None:
    """The alignment, or None if the text is in none of these formats."""
    found = (reader(text, name) for reader in _READERS)
    return next((alignment for alignment in found if alignment is not None), None)
