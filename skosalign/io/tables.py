"""Delimited text, as programs write it and as spreadsheets save it."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from skosalign.core.arrays import Ints
from skosalign.core.errors import InputError, Notice
from skosalign.core.messages import excerpt
from skosalign.io import files, headers
from skosalign.io.spans import Span

SUFFIXES = (".tsv", ".csv", ".tab", ".txt")
MAX_ROW_LINES = 1_000
MAX_ROW_BYTES = 2**27
MAX_COLUMNS = 1_000
#: Text that a spreadsheet would run as a formula, or strip of its apostrophe, or that would
#: make a comment of its row.
_FORMULA = r"^(?:[=+\-@].|['#])"
_BOUNDARY = "\x00"
_BATCH = 50_000
_HEAD = 2**16
_TAIL = 64
FILLING = pl.Schema({"line": pl.UInt32(), "text": pl.String()})


@dataclass(frozen=True, eq=False)
class Table:
    """The rows under the header that are not empty, as text.

    `rows` has the column `line`, and a column for each place in `header`: "0", "1" and so on.
    `filling` has the `line` and `text` of the lines above the header and of the empty rows, so that
    a writer can put them back. Its text is null for a repeated header.
    """

    name: str
    kind: headers.Kind
    separator: str
    above: list[list[str]]
    header: list[str]
    rows: pl.DataFrame
    notices: tuple[Notice, ...]
    header_line: int
    filling: pl.DataFrame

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
        return self.columns([title])[title]

    def columns(self, titles: Sequence[str]) -> pl.DataFrame:
        """Each such `column`, and `line`."""
        cells = {
            title: pl.lit("") if place is None else pl.col(place).str.strip_chars()
            for title in titles
            for place in [self.place(title)]
        }
        return self.rows.select("line", **cells)


def read(text: str, name: str) -> Table:
    """Split the text into rows and cells."""
    _check_text(text[: files.BLOCK], name)
    if (found := headers.find(text)) is None:
        raise headers.unknown(text, name)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    pieces = (text[start : start + files.BLOCK] for start in range(0, len(text), files.BLOCK))
    tables = [stretch.table() for stretch in stretches(pieces, name, *found)]
    return replace(tables[-1], rows=pl.concat((table.rows for table in tables), rechunk=True))


def read_bytes(content: bytes, name: str) -> Table | None:
    """Like `read`, but far quicker on a long table. None unless it is plain UTF-8 throughout."""
    settings = re.match(rb"(?:#.*\n)*+", content)  # which may be long, and stand above the header
    cut = content.find(b"\n", _HEAD + (settings.end() if settings else 0)) + 1
    if not cut or files.encoding_of(content[:cut]) != "utf-8":
        return None
    if not content.endswith(b"\n") or b"\r" in content or b"\0" in content:
        return None
    head = files.decode(content[:cut], name, "utf-8")
    if (found := headers.find(head)) is None or _has_quoted_cell(head, found[1]):
        return None
    table = read(head, name)
    rows = _plain(memoryview(content)[cut:], head.count("\n"), table.separator, len(table.header))
    if rows is None:
        return None
    return replace(
        table, rows=pl.concat([table.rows, without_filling(rows, table.header)], rechunk=True)
    )


class Stretch(NamedTuple):
    """Whole rows in UTF-8, which follow `done` lines. `empty` is their table without any rows."""

    empty: Table
    span: Span
    done: int

    def table(self) -> Table:
        empty, data, done = self.empty, self.span.data, self.done
        name, header, filling = empty.name, empty.header, empty.filling
        if (rows := _plain(data, done, empty.separator, len(header))) is None:
            lines = pl.Series(data.decode().split("\n"))
            rows, _ = _split(lines, len(lines) - (not lines[-1]), done, empty.separator, name)
            rows = _columns(rows, len(header), name)
        if len(filled := without_filling(rows, header)) < len(rows):
            others = rows.join(filled, "line", "anti", maintain_order="left")
            filling = pl.concat([filling, _filling(others, data.decode(), done)])
        unended = []
        if data[data.rfind(b"\n") + 1 :].decode().strip():
            last = done + data.count(b"\n") + 1
            unended.append(f"{name}, line {last}")
        notices = Notice.of("Last lines with no line end, as in a file that was cut off", unended)
        return replace(empty, rows=filled, notices=notices, filling=filling)


def stretches(
    texts: Iterator[str],
    name: str,
    position: int,
    separator: str,
    kind: headers.Kind,
    last_run: Callable[[Table], int] | None = None,
    path: Path | None = None,
) -> Iterator[Stretch]:
    """Cuts a table between rows. It comes in pieces of text that are cut anywhere.

    `position` lines are above the header. `last_run` gives the row of a table from which the rest
    must stay with what follows. `path` is where a worker finds the file.
    """
    text, first = "", position + MAX_ROW_LINES
    while len(text) < 2**20 and text.count("\n") < first and (more := next(texts, "")):
        text += more
    lines = _check_text(text, name).split("\n", first)
    rows, done = _split(pl.Series(lines[:first]), position + 1, 0, separator, name)
    rows = rows.filter(pl.col("text").str.contains(rf"[^\s{_BOUNDARY}]"))
    above = rows.filter(pl.col("line") <= position)["cells"].to_list()
    filling = pl.DataFrame([range(1, position + 1), lines[:position]], FILLING, orient="col")
    found = rows.filter(pl.col("line") > position)["cells"].to_list()
    header = _header(found[0] if found else [], name, position)
    empty = Table(name, kind, separator, above, header, pl.DataFrame(), (), position + 1, filling)
    data, start, least = b"", len("\n".join(lines[:done]).encode()) + 1, 0
    for piece, following in pairwise(chain(["\n".join(lines[done:])], texts, [None])):
        data += _check_text(piece or "", name).encode()
        if len(data) - data.rfind(b"\n") > MAX_ROW_BYTES:
            raise InputError(name, f"a row has no end within {MAX_ROW_BYTES >> 20} MiB")
        if following is None:
            yield Stretch(empty, Span(data, path, start), done)
        elif len(data) >= least:
            end = _end(Stretch(empty, Span(data[: data.rfind(b"\n") + 1]), done), last_run)
            if end:
                yield Stretch(empty, Span(data[:end], path, start), done)
                empty = replace(empty, filling=filling.clear())
                done, start, data = done + data.count(b"\n", 0, end), start + end, data[end:]
            least = 0 if end else 2 * len(data)


def _end(lines: Stretch, last_run: Callable[[Table], int] | None) -> int:
    """After how many bytes these whole lines can be cut. Only the last rows are parsed."""
    data = lines.span.data
    starts = np.append(0, np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1)
    rows, tail = _row_starts(lines, len(starts) - 1), _TAIL
    end = int(starts[rows[-1]])
    while last_run:
        first = int(rows[max(len(rows) - tail, 0)])
        try:
            table = Stretch(
                lines.empty, Span(data[starts[first] : end]), lines.done + first
            ).table()
        except InputError:  # Whoever reads the rows reports the first error among them.
            break
        if row := last_run(table):
            later = table.rows["line"][row:]
            return int(starts[later[0] - lines.done - 1]) if len(later) else end
        if not first:
            return 0
        tail *= 16
    return end


def _row_starts(lines: Stretch, count: int) -> Ints:
    """The lines at which a row begins, up to the first row that may not have ended yet."""
    is_start = np.ones(count + 1, bool)
    if b'"' in lines.span.data:
        texts, table = lines.span.data.decode().split("\n"), lines.empty
        mark = re.escape(table.separator)
        cell = f' *(?:"(?:[^"]|"")*"|[^" {mark}][^{mark}]*)?'
        for start in (~pl.Series(texts).str.contains(f"^{cell}(?:{mark}{cell})*$")).arg_true():
            if is_start[start] and start + MAX_ROW_LINES > count:
                return np.flatnonzero(is_start[: start + 1])
            if is_start[start]:
                _, length = _quoted_row(texts, start, table.separator, table.name, lines.done)
                is_start[start + 1 : start + length] = False
    return np.flatnonzero(is_start)


def _filling(rows: pl.DataFrame, text: str, done: int) -> pl.DataFrame:
    """Rows that are empty or repeat the header, in a text that `done` lines came before."""
    line = pl.lit(pl.Series(text.split("\n")).gather(rows["line"] - done - 1))
    is_open = line.str.count_matches('"') % 2 == 1  # A quoted cell has a line break alone.
    is_empty = ~pl.any_horizontal(pl.exclude("line").str.contains(r"\S"))
    return rows.select("line", text=pl.when(is_open).then(pl.lit("")).when(is_empty).then(line))


def without_filling(rows: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Without empty rows, and without the repeated headers of files that were joined together."""
    cells = pl.exclude("line")
    if not rows.select(
        (~pl.col("0").str.contains(r"\S") | (pl.col("0") == header[0])).any()
    ).item():
        return rows
    again = pl.all_horizontal(pl.col(str(place)) == title for place, title in enumerate(header))
    return rows.filter(pl.any_horizontal(cells.str.contains(r"\S")) & ~again)


def _plain(lines: bytes | memoryview, done: int, separator: str, width: int) -> pl.DataFrame | None:
    """Read the rows quickly. Gives None if a cell is quoted or a row has too many cells."""
    titles = separator.join(map(str, range(width)))
    try:
        rows = pl.read_csv(
            f"{titles}\n".encode() + lines,
            separator=separator,
            quote_char=None,
            infer_schema=False,
            empty_string_is_null=False,
        )
    except pl.exceptions.ComputeError:
        return None
    suspect = pl.all().str.starts_with('"') | pl.all().str.starts_with(" ")
    quoted = pl.all().str.contains('^ *"')
    if all(any(rows.select(cells.any()).row(0)) for cells in (suspect, quoted)):
        return None
    return rows.fill_null("").with_row_index("line", done + 1)


def _has_quoted_cell(text: str, separator: str) -> bool:
    return bool(re.search(f'(^|[\n{separator}]) *"', text))


def _check_text(text: str, name: str) -> str:
    if (at := text.find(_BOUNDARY)) >= 0:
        before = excerpt(text[max(at - 30, 0) : at].rpartition("\n")[2])
        problem = f'a NUL character follows "{before}", and text has none'
        raise InputError(name, f"{problem}; take it out, or save the table as TSV or CSV in UTF-8")
    return text


def _header(cells: list[str], name: str, position: int) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    if not cells:
        raise InputError(name, "a quoted cell above the header has no end", position + 1)
    if len(cells) > MAX_COLUMNS:
        raise InputError(name, f"the table has more than {MAX_COLUMNS:,} columns", position + 1)
    return cells


def _columns(rows: pl.DataFrame, width: int, name: str) -> pl.DataFrame:
    surplus = pl.col("cells").list.slice(width).list.join("").str.contains(r"\S")
    for line in rows.filter(pl.col("cells").list.len() > width).filter(surplus)["line"]:
        raise InputError(name, f"the row has more cells than the header's {width}", line)
    cells = (
        pl.col("cells").list.get(i, null_on_oob=True).fill_null("").alias(str(i))
        for i in range(width)
    )
    return rows.select("line", *cells)


def _split(
    lines: pl.Series, stop: int, done: int, separator: str, name: str
) -> tuple[pl.DataFrame, int]:
    """The rows that begin before `stop`, and where they end. `done` lines came before.

    Plain lines are split all at once; only those with a quoted cell go through `csv`.
    """
    text, listed = lines.str.replace_all(separator, _BOUNDARY, literal=True), lines.to_list()
    unquoted: dict[int, str | None] = {}
    for start in text[:stop].str.contains(f'(^|{_BOUNDARY}) *"').arg_true():
        if start not in unquoted:
            cells, length = _quoted_row(listed, start, separator, name, done)
            unquoted[start] = _BOUNDARY.join(cells)
            unquoted.update(dict.fromkeys(range(start + 1, start + length)))
            stop = max(stop, start + length)
    if unquoted:
        text = text.scatter(list(unquoted), pl.Series(list(unquoted.values()), dtype=pl.String))
    rows = (
        pl.DataFrame({"text": text[:stop]})
        .with_row_index("line", offset=done + 1)
        .drop_nulls("text")
    )
    return rows.with_columns(cells=pl.col("text").str.split(_BOUNDARY)), stop


def _quoted_row(
    lines: list[str], start: int, separator: str, name: str, done: int
) -> tuple[list[str], int]:
    """The cells of the row that begins at the line, and how many lines it takes."""
    following = (lines[i] + "\n" for i in range(start, len(lines)))
    reader = csv.reader(
        islice(following, MAX_ROW_LINES), delimiter=separator, strict=True, skipinitialspace=True
    )
    try:
        cells = next(reader)
    except csv.Error as error:
        if separator != "\t":
            raise InputError(
                name, f"a quoted cell is broken ({error})", done + start + 1
            ) from error
    else:
        if separator != "\t" or not any("\t" in cell and "\n" in cell for cell in cells):
            return cells, reader.line_num
    # Many programs write TSV with no quoting at all, and then a title may begin with a quote.
    return lines[start].split(separator), 1


def separator_for(path: files.File, usual: str = ",") -> str:
    """A tab, except in a ".csv" file."""
    return "\t" if files.suffix(path) != ".csv" else "," if usual == "\t" else usual


def lines(rows: pl.DataFrame, separator: str, line_end: str = "\n") -> Iterator[str]:
    """The rows as text, with quotes only where a reader needs them."""

    def written(part: pl.DataFrame) -> str:
        return with_quotes(part, separator).write_csv(
            include_header=False, separator=separator, line_terminator=line_end, quote_style="never"
        )

    return map(written, rows.iter_slices(_BATCH))


def with_quotes(rows: pl.DataFrame, separator: str) -> pl.DataFrame:
    """The cells as they stand in a line."""
    special = '^ *"|[\t\n]' if separator == "\t" else f'["\n{re.escape(separator)}]'
    needs = rows.select(pl.col(pl.String).str.contains(special).any())
    return rows.with_columns(_quoted(rows[c.name], special) for c in needs if c.any())


def _quoted(cells: pl.Series, special: str) -> pl.Series:
    where = cells.str.contains(special).arg_true()
    quoted = '"' + cells.gather(where).str.replace_all('"', '""', literal=True) + '"'
    return cells.clone().scatter(where, quoted)


def line(cells: Sequence[str], separator: str) -> Iterator[str]:
    """One row as text."""
    return lines(pl.DataFrame({str(i): [cell] for i, cell in enumerate(cells)}), separator)


def as_text(cells: pl.Series) -> pl.Series:
    """The cells, with an apostrophe before each that a spreadsheet would take for a formula."""
    formulas = cells.str.contains(_FORMULA)
    return cells.zip_with(~formulas, "'" + cells) if formulas.any() else cells


def from_text(cells: pl.Series) -> pl.Series:
    """The inverse of `as_text`."""
    if not cells.str.starts_with("'").any():
        return cells
    return cells.str.replace(r"^'([=+\-@'#])", "$1")


def write_report(table: pl.DataFrame, path: files.File) -> Iterator[str]:
    """The table under a header, with every text safe from being run as a formula."""
    separator = separator_for(path)
    texts = (as_text(column) for column in table if column.dtype == pl.String)
    yield from line(table.columns, separator)
    yield from lines(table.with_columns(texts), separator)
