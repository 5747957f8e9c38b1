"""The subjects in the cells of a table."""

import polars as pl

from skosalign.formats import tables
from skosalign.formats.catalogues.headings import IRI_START, NUMBER

#: In a column of confidences, this stands for a subject that was there before.
KEPT = "kept"
#: A comma or semicolon may be part of an IRI, unless a space or another IRI follows it.
_BEFORE_IRI = r"[\s,;<]+((?:https?|urn):)"
_NOTATIONS = r"^\d[\d.]*(,?\s+\d[\d.]*)+$|^\d+\.\d+(,\d+\.\d+)+$"
_WORD = rf"{IRI_START}[^\s|<>]+|{NUMBER}[^\s;|,]*|[^\s;|<>,][^;|\n]*"
#: How people, spreadsheets and databases say that a cell is empty.
_NOTHING = r"^(?:[-\u2013\u2014]+|#?N/A|n/a|#NV|NULL|\\N)$"
#: Most large tables have nothing but IRIs and single spaces.
_PLAIN = r"^(?:http[^\x00- ,;|<>\x7f-\x{10FFFF}]+(?: |$))*$"


def words(cells: pl.Series, separator: str) -> pl.DataFrame:
    """Each `word` with the position of its `row`.

    Unless a separator is given, a label may hold commas and spaces, and an IRI semicolons.
    """
    cell = pl.col("word")
    table = pl.DataFrame({"word": cells}).with_row_index("row")
    if cells.str.contains(_PLAIN).all():
        return table.with_columns(cell.str.split(" ")).explode("word").filter(cell != "")
    table = table.with_columns(word=tables.from_text(cells.str.strip_chars()))
    table = table.filter(~cell.str.contains(_NOTHING))
    marked = cell.str.replace_all(_BEFORE_IRI, "\n$1")
    listed = pl.when(cell.str.contains(_NOTATIONS)).then(cell.str.replace_all(r"[,\s]+", "\n"))
    split = listed.otherwise(marked).str.extract_all(_WORD)
    if separator:
        linked = cell.str.contains(r"^<?https?://") & ~cell.str.contains(separator, literal=True)
        split = pl.when(linked).then(split).otherwise(cell.str.split(separator))
    trimmed = cell.str.replace_all(r"^[\s\x00-\x1f]+|[\s,;]+$", "").str.replace("^<(.*)>$", "$1")
    return table.with_columns(split).explode("word").with_columns(trimmed).filter(cell != "")


def joined(table: pl.DataFrame, by: str, separator: str) -> pl.DataFrame:
    """The inverse of `words`, for the rows that have the same value in the column `by`."""
    return table.group_by(by).agg(pl.col("word").str.join(separator))


def between(words: pl.Series, separator: str) -> str:
    """What to write between the words."""
    return separator or (" " if words.str.contains(f"^{IRI_START}").all() else "; ")
