"""Delimited text, as programs write it and as spreadsheets save it."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from skosalign.core.problems import InputError, Notice
from skosalign.core.text import excerpt
from skosalign.formats import files, headers

SUFFIXES = (".tsv", ".csv", ".tab", ".txt")
MAX_ROW_LINES = 1_000
MAX_COLUMNS = 1_000
#: Text that a spreadsheet would run as a formula, or strip of its apostrophe, or that would
#: make a comment of its row.
_FORMULA = r"^(?:[=+\-@].|['#])"
_BOUNDARY = "\x00"
_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under the header that are not empty, as text.

    `rows` has the column `line`, and a column for each place in `header`: "0", "1" and so on.
    """

    name: str
    kind: headers.Kind
    separator: str
    above: list[list[str]]
    header: list[str]
    rows: pl.DataFrame
    notices: tuple[Notice, ...]

    def expect(self, kind: headers.Kind) -> None:
        """Refuse a table of another kind."""
        if self.kind != kind:
            problem = f"the header is that of {self.kind}, not of {kind}"
            raise InputError(self.name, f"{problem}. The columns must be: {headers.expected(kind)}")

    def place(self, title: str) -> str | None:
        """The name in `rows` of the column with this title, whatever its case and spacing."""
        places = [str(i) for i, cell in enumerate(self.header) if headers.key(cell) == title]
        if len(places) > 1:
            raise InputError(self.name, f'the header has two columns "{title}"; rename one')
        return next(iter(places), None)

    def column(self, title: str) -> pl.Series:
        """The cells without surrounding space; all empty if there is no such column."""
        if (place := self.place(title)) is None:
            return pl.repeat("", len(self.rows), eager=True).alias(title)
        return self.rows[place].str.strip_chars().alias(title)


def read(text: str, name: str) -> Table:
    """Split the text into rows and cells."""
    if _BOUNDARY in text:
        raise InputError(name, "this is not UTF-8 text; save the table as TSV or CSV in UTF-8")
    if (found := headers.find(text)) is None:
        raise InputError(
            name,
            "this is not RDF, and has no header row that is known. "
            f"The columns must be: {headers.expected()}. "
            f'The file begins with "{excerpt(text, 80)}"',
        )
    position, separator, kind = found
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = pl.Series(text.split("\n"))
    rows = _split(lines, separator, name)
    above = rows.filter(pl.col("line") <= position)["cells"].to_list()
    rows = rows.filter(pl.col("line") > position)
    header = rows["cells"][0].to_list()
    while not header[-1].strip():
        header.pop()
    if len(header) > MAX_COLUMNS:
        raise InputError(name, f"the table has more than {MAX_COLUMNS:,} columns", position + 1)

    # The header may come again where files were joined end to end.
    rows = rows.filter(pl.col("text") != rows["text"][0])
    surplus = pl.col("cells").list.slice(len(header)).list.join("").str.contains(r"\S")
    for line in rows.filter(pl.col("cells").list.len() > len(header)).filter(surplus)["line"]:
        raise InputError(name, f"the row has more cells than the header's {len(header)}", line)
    cells = (
        pl.col("cells").list.get(i, null_on_oob=True).fill_null("").alias(str(i))
        for i in range(len(header))
    )
    unended = [f"{name}, line {len(lines)}"] if lines[-1].strip() else []
    notices = Notice.of("Last lines with no line end, as in a file that was cut off", unended)
    return Table(name, kind, separator, above, header, rows.select("line", *cells), notices)


def _split(lines: pl.Series, separator: str, name: str) -> pl.DataFrame:
    """Plain lines are split all at once; only those with a quoted cell go through `csv`."""
    text = lines.str.replace_all(separator, _BOUNDARY, literal=True)
    unquoted: dict[int, str] = {}
    for start in text.str.contains(f'(^|{_BOUNDARY}) *"').arg_true():
        if start not in unquoted:
            cells, length = _quoted_row(lines, start, separator, name)
            unquoted[start] = _BOUNDARY.join(cells)
            unquoted.update(dict.fromkeys(range(start + 1, start + length), ""))
    if unquoted:
        text = text.scatter(list(unquoted), list(unquoted.values()))
    return (
        pl.DataFrame({"text": text})
        .with_row_index("line", offset=1)
        .filter(pl.col("text").str.contains(rf"[^\s{_BOUNDARY}]"))
        .with_columns(cells=pl.col("text").str.split(_BOUNDARY))
    )


def _quoted_row(lines: pl.Series, start: int, separator: str, name: str) -> tuple[list[str], int]:
    """The cells of the row that begins at the line, and how many lines it takes."""
    following = (lines[i] + "\n" for i in range(start, len(lines)))
    reader = csv.reader(
        islice(following, MAX_ROW_LINES), delimiter=separator, strict=True, skipinitialspace=True
    )
    try:
        cells = next(reader)
    except csv.Error as error:
        if separator != "\t":
            raise InputError(name, f"a quoted cell is broken ({error})", start + 1) from error
    else:
        if not any("\t" in cell and "\n" in cell for cell in cells):
            return cells, reader.line_num
    # Many programs write TSV with no quoting at all, and then a title may begin with a quote.
    return lines[start].split(separator), 1


def separator_for(path: files.File, usual: str = ",") -> str:
    """A tab, except in a ".csv" file."""
    return "\t" if files.suffix(path) != ".csv" else "," if usual == "\t" else usual


def lines(rows: pl.DataFrame, separator: str) -> Iterator[str]:
    """The rows as text, with quotes only where a reader needs them."""
    special = '^ *"|[\t\n]' if separator == "\t" else f'["\n{re.escape(separator)}]'
    for part in rows.iter_slices(_BATCH):
        texts = (_quoted(column, special) for column in part if column.dtype == pl.String)
        yield part.with_columns(texts).write_csv(
            include_header=False, separator=separator, quote_style="never"
        )


def _quoted(cells: pl.Series, special: str) -> pl.Series:
    where = cells.str.contains(special).arg_true()
    quoted = '"' + cells.gather(where).str.replace_all('"', '""', literal=True) + '"'
    return cells.clone().scatter(where, quoted) if len(where) else cells


def line(cells: Sequence[str], separator: str) -> Iterator[str]:
    """One row as text."""
    return lines(pl.DataFrame({str(i): [cell] for i, cell in enumerate(cells)}), separator)


def as_text(cells: pl.Series) -> pl.Series:
    """The cells, with an apostrophe before each that a spreadsheet would take for a formula."""
    formulas = cells.str.contains(_FORMULA)
    return cells.zip_with(~formulas, "'" + cells) if formulas.any() else cells


def from_text(cells: pl.Series) -> pl.Series:
    """The inverse of `as_text`."""
    return cells.str.replace(r"^'([=+\-@'#])", "$1")
