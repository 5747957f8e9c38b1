"""Where batches go: a file that takes bytes, rows or triples, as its name says."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from skosalign.formats import files, rdf, tables

if TYPE_CHECKING:
    from skosalign.formats.workbook import Sheet

XLSX = ".xlsx"
TABLE_SUFFIXES = (*tables.SUFFIXES, XLSX)


class Dialect(NamedTuple):
    """How a table was saved, and so will be again."""

    separator: str = ","
    line_end: str = "\n"
    has_mark: bool = False


class Output:
    """With no `sink`, as in a dry run, everything is thrown away."""

    def __init__(self, path: files.File, sink: Callable[[bytes], object] | None) -> None:
        self.path, self.suffix, self.is_dry = path, files.suffix(path), sink is None
        self.write = sink or len
        self._has_header = False
        self._sheet: Sheet | None = None
        self._statements: list[rdf.Statement] = []
        self._prefixes: Mapping[str, str] | None = None

    def rows(self, header: list[str], rows: pl.DataFrame, dialect: Dialect | None = None) -> None:
        """More rows of a table, which gets the header of the first."""
        if self.is_dry:
            return
        if self.suffix == XLSX:
            from skosalign.formats.workbook import Sheet

            self._sheet = self._sheet or Sheet(str(self.path), header)
            self._sheet.add(rows.iter_rows())
            return
        usual, line_end, has_mark = dialect or Dialect()
        separator = tables.separator_for(self.path, usual)
        if not self._has_header:
            line = "".join(tables.line(header, separator)).removesuffix("\n") + line_end
            self.write(("\ufeff" * has_mark + line).encode())
            self._has_header = True
        for text in tables.lines(rows, separator, line_end):
            self.write(text.encode())

    def report(self, table: pl.DataFrame) -> None:
        """More rows for a person to read, with no text that a spreadsheet would run."""
        if self.suffix != XLSX:
            table = table.with_columns(tables.as_text(c) for c in table if c.dtype == pl.String)
        self.rows(table.columns, table)

    def triples(self, statements: Iterable[rdf.Statement], prefixes: Mapping[str, str]) -> None:
        """More statements, which are held until the end."""
        if not self.is_dry:
            self._statements += statements
            self._prefixes = prefixes

    def close(self) -> None:
        """Write what was held back."""
        if self._sheet:
            self.write(self._sheet.saved())
        if self._prefixes is not None:
            for text in rdf.serialize(self._statements, self._prefixes, self.path):
                self.write(text.encode())
