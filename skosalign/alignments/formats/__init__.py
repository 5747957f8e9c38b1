"""The formats that alignments are read from. A new one is a module here and a line in `FORMATS`.

`rows`, `links` and `settings` are no formats. They hold what the formats have in common.
`table.read_intact` and `edoal_lines` are quick ways to read what skosalign wrote.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from skosalign.alignments.formats import cocoda, edoal, jskos, skos, sssom, table
from skosalign.core.alignment import Alignment
from skosalign.io.detect import Mappings
from skosalign.io.rdf import Rdf
from skosalign.io.tables import Table

Kind = TypeVar("Kind")


@dataclass(frozen=True)
class Format(Generic[Kind]):
    """How to recognise and read one format, in a `kind` of document that `io.detect` opens."""

    kind: type[Kind]
    holds_alignment: Callable[[Kind], bool]
    read: Callable[[Kind], Alignment]


#: The first format that recognises a document reads it. If none does, the last one of the
#: document's kind reads what it can, or says what is wrong.
FORMATS: tuple[Format[Any], ...] = (
    Format(Table, cocoda.holds_alignment, cocoda.read),
    Format(Table, table.holds_alignment, table.read),
    Format(Mappings, jskos.holds_alignment, jskos.read),
    Format(Mappings, sssom.holds_alignment, sssom.read),
    Format(Rdf, edoal.holds_alignment, edoal.read),
    Format(Rdf, skos.holds_alignment, skos.read),
)
