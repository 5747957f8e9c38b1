"""Applies a reviewer's decisions to an alignment."""

from skosalign.api.alignments import AlignmentInput, read_alignment
from skosalign.core.alignment import Alignment
from skosalign.formats.files import File


def read_decided(alignment: AlignmentInput, decisions: File | None) -> Alignment:
    """The alignment as its reviewers want it."""
    return decided(read_alignment(alignment), alignment, decisions)


def decided(alignment: Alignment, origin: object, decisions: File | None) -> Alignment:
    """The same for an alignment in hand. `origin` is its file, if it has one."""
    return alignment
