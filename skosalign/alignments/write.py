"""Writes a whole alignment, as a table or as EDOAL, with its title, creator and licence."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from skosalign.alignments import protection
from skosalign.alignments.formats import edoal_writer, sssom, table
from skosalign.core.alignment import COMPOUND, Alignment
from skosalign.core.errors import SkosalignError
from skosalign.core.iris import is_iri
from skosalign.core.messages import excerpt, plain
from skosalign.core.provenance import made_by_match
from skosalign.engine.cutoffs import stands_alone
from skosalign.io import files, tables
from skosalign.io.files import File

log = logging.getLogger(__name__)

_CC = "https://creativecommons.org/"


def credited(alignment: Alignment, title: str, creator: str, licence: str) -> Alignment:
    """The alignment with this title, creator and licence. An empty one keeps the old value."""
    return replace(
        alignment,
        title=plain(title) or alignment.title,
        creator=plain(creator) or alignment.creator,
        licence=licence_iri(licence) or alignment.licence,
    )


def licence_iri(text: str) -> str:
    """The address of a licence, given that or the name of one by Creative Commons."""
    name = "-".join(text.lower().replace("-", " ").split())
    if not name or is_iri(text):
        return text.strip()
    if re.fullmatch(r"cc0(-1\.0)?", name):
        return _CC + "publicdomain/zero/1.0/"
    if found := re.fullmatch(r"cc-(by(?:-nc)?(?:-sa|-nd)?)-([1-4]\.0)", name):
        return f"{_CC}licenses/{found[1]}/{found[2]}/"
    raise SkosalignError(
        "--licence needs an address, or a name such as CC0 or CC-BY-4.0; "
        f'"{excerpt(text)}" is neither'
    )


def check_alignment_output(output: File, inputs: Iterable[object]) -> None:
    """Refuse an output whose format would lose part of the alignment."""
    protection.check_outputs([output], inputs)
    if not is_lossless(output):
        raise SkosalignError(
            f"{output}: name an alignment .tsv for a table, or .rdf for EDOAL; "
            "`skosalign publish` makes other formats of that"
        )


def as_text(alignment: Alignment, output: File) -> Iterator[str | bytes]:
    """The whole alignment as a table or as EDOAL, whichever the name asks for."""
    if is_edoal(output):
        return as_edoal(alignment)
    if len(alignment) > table.SPREADSHEET_ROWS:
        log.warning("%s has more rows than a spreadsheet holds; do not save it from one", output)
    return table.write(alignment, tables.separator_for(output))


def is_edoal(output: File) -> bool:
    return files.suffix(output) in edoal_writer.SUFFIXES


def is_lossless(output: File) -> bool:
    is_table = files.suffix(output) in tables.SUFFIXES and not sssom.is_named(output)
    return is_table or is_edoal(output)


def as_edoal(alignment: Alignment) -> Iterator[bytes]:
    """The links of `match` are written at level 0, as MELT reads no other level."""
    is_cell, level0 = stands_alone(alignment), made_by_match(alignment)
    if level0:
        is_cell &= ~alignment.table.select(COMPOUND).to_series()
    return edoal_writer.write(alignment, is_cell, level0=level0)
