"""Where batches go: a file that takes bytes, rows or triples, as its name says."""

import codecs
import csv
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from operator import methodcaller
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, NamedTuple

import polars as pl

from skosalign.io import encodings, files, rdf, tables
from skosalign.io.tables import Table

if TYPE_CHECKING:
    from skosalign.io.workbook import Sheet

XLSX = ".xlsx"
TABLE_SUFFIXES = (*tables.SUFFIXES, XLSX)


class Dialect(NamedTuple):
    """How a table was saved, and so will be again."""

    separator: str = ","
    line_end: str = "\n"
    encoding: str = "utf-8"


def _above(table: Table) -> list[str]:
    return table.filling.filter(pl.col("line") < table.header_line)["text"].to_list()


class _Text:
    """Writes text in an encoding. Unless that is Unicode, it waits to see that all text fits."""

    def __init__(self, name: str, write: Callable[[bytes], object], encoding: str) -> None:
        self._name, self._write, self._encoding, self._fits = name, write, encoding, True
        self._encode = codecs.getincrementalencoder(encoding)().encode
        self._held: IO[str] | None = None
        if not encoding.startswith("utf"):
            self._held = TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115 (see close)

    def add(self, text: str) -> None:
        if self._held is None:
            self._write(self._encode(text))
        else:
            self._fits &= encodings.holds(text, self._encoding)
            self._held.write(text)

    def close(self) -> None:
        if self._held is not None:
            own = self._encoding if self._fits else encodings.too_narrow(self._name, self._encoding)
            with self._held as held:
                held.seek(0)
                for block in codecs.iterencode(iter(partial(held.read, files.BLOCK), ""), own):
                    self._write(block)


class Output:
    """With no `sink`, as in a dry run, everything is thrown away."""

    def __init__(self, path: files.File, sink: Callable[[bytes], object] | None) -> None:
        self.path, self.suffix, self.is_dry = path, files.suffix(path), sink is None
        self.write = sink or len
        self._text: _Text | None = None
        self._sheet: Sheet | None = None
        self._statements: list[rdf.Statement] = []
        self._prefixes: Mapping[str, str] | None = None

    def rows(
        self,
        header: list[str],
        rows: pl.DataFrame,
        dialect: Dialect | None = None,
        table: Table | None = None,
    ) -> None:
        """More rows, under the header of the first. Those of a `table` keep its other lines."""
        if self.is_dry:
            return
        if self.suffix == XLSX:
            self._to_sheet(header, rows, table)
            return
        usual, line_end, encoding = dialect or Dialect()
        separator = tables.separator_for(self.path, usual)
        titles = "".join(tables.line(header, separator)).removesuffix("\n")
        if self._text is None:
            above = _above(table) if table else []
            if table and separator != usual:
                cells = csv.reader(above, delimiter=usual)
                above = ["".join(tables.line(row or [""], separator))[:-1] for row in cells]
            self._text = _Text(str(self.path), self.write, encoding)
            self._text.add(line_end.join([*above, titles, ""]))
        if table and len(others := table.filling.filter(pl.col("line") > table.header_line)):
            text = pl.concat_str(pl.all(), separator=separator).alias("text")
            own = tables.with_quotes(rows, separator).select(table.rows["line"], text)
            empty = pl.col("text").str.replace_all(usual, separator, literal=True)
            lines = pl.concat([own, others.with_columns(empty.fill_null(titles))]).sort("line")
            self._text.add((lines["text"] + line_end).str.join().item())
            return
        for part in tables.lines(rows, separator, line_end):
            self._text.add(part)

    def _to_sheet(self, header: list[str], rows: pl.DataFrame, table: Table | None) -> None:
        from skosalign.io.workbook import Sheet

        if self._sheet is None:
            above = list(csv.reader(_above(table), delimiter=table.separator)) if table else []
            self._sheet = Sheet(str(self.path), header, above, rows.head(200).rows())
        if table:
            empty = table.filling.filter(pl.col("line") > table.header_line).select("line")
            rows = pl.concat([rows.with_columns(table.rows["line"]), empty], how="diagonal")
            rows = rows.sort("line").drop("line")
        self._sheet.add(rows.iter_rows())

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
        if self._text:
            self._text.close()
        if self._sheet:
            self.write(self._sheet.saved())
        if self._prefixes is not None:
            for text in rdf.serialize(self._statements, self._prefixes, self.path):
                self.write(text.encode())


class Recording(Output):
    """Keeps what a batch writes, so that the command can put it into the file in its turn."""

    def __init__(self, path: files.File, is_dry: bool) -> None:
        super().__init__(path, None if is_dry else self._keep)
        self._calls: list[Callable[[Output], object]] = []

    def _keep(self, data: bytes) -> None:
        self._calls.append(methodcaller("write", data))

    def rows(
        self,
        header: list[str],
        rows: pl.DataFrame,
        dialect: Dialect | None = None,
        table: Table | None = None,
    ) -> None:
        lines = table and replace(table, rows=table.rows.select("line"))
        self._calls.append(methodcaller("rows", header, rows, dialect, lines))

    def triples(self, statements: Iterable[rdf.Statement], prefixes: Mapping[str, str]) -> None:
        self._calls.append(methodcaller("triples", list(statements), prefixes))

    def move_to(self, output: Output) -> None:
        for call in self._calls:
            call(output)
        self._calls.clear()
