"""Alignments in formats that are neither our tables nor RDF."""

from skosalign.core.alignment import Alignment


def read(text: str, name: str) -> Alignment | None:
    """The alignment, or None if the text is in none of these formats."""
    return None
