"""Writes a working alignment, in the format that the name of the file asks for."""

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from skosalign.api.alignments import AlignmentInput, read_alignment
from skosalign.core.alignment import Alignment
from skosalign.core.problems import SkosalignError
from skosalign.formats import alignment_table, edoal_writer, files, rdf, tables
from skosalign.formats.files import File
from skosalign.publishing.selection import stands_alone

if TYPE_CHECKING:
    import rdflib

log = logging.getLogger(__name__)


def convert(alignment: AlignmentInput, output: File) -> Alignment:
    """Write the alignment as a table (.tsv, .csv) or as EDOAL (.rdf). Neither loses anything."""
    check_alignment_output(output, [alignment])
    alignment = read_alignment(alignment)
    if files.suffix(output) in edoal_writer.SUFFIXES:
        files.write({output: _edoal(alignment)})
        return alignment
    files.write({output: alignment_table.write(alignment, tables.separator_for(output))})
    if len(alignment) > alignment_table.SPREADSHEET_ROWS:
        log.warning("%s has more rows than a spreadsheet holds; do not save it from one", output)
    return alignment


def to_graph(alignment: AlignmentInput) -> "rdflib.Graph":
    """The alignment as EDOAL in a graph, without loss."""
    from skosalign.formats import graphs

    text = "".join(_edoal(read_alignment(alignment)))
    return graphs.build(rdf.parse(text, rdf.SYNTAXES[".rdf"], graphs.NAME).statements)


def check_alignment_output(output: File, inputs: Iterable[object]) -> None:
    """Refuse a name that asks for no format of an alignment."""
    files.check_outputs([output], inputs)
    if files.suffix(output) not in (*tables.SUFFIXES, *edoal_writer.SUFFIXES):
        raise SkosalignError(f"{output}: name an alignment .tsv for a table, or .rdf for EDOAL")


def _edoal(alignment: Alignment) -> Iterator[str]:
    return edoal_writer.write(alignment, stands_alone(alignment))
