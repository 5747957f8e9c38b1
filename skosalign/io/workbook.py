"""Excel workbooks: their cells as text, and new ones."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.utils import get_column_letter

from skosalign.core.errors import InputError, SkosalignError
from skosalign.io import files, headers

_MAX_WIDTH = 60
MAX_ROWS, MAX_CELL = 2**20, 32_767
_FIXED = re.compile(r"(0+)(?:\.(0+))?")


def as_text(content: bytes, name: str) -> str:
    """The one sheet that has a known header, as TSV."""
    texts = {}
    for title, rows in sheets(content, name).items():
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
        texts[title] = text.getvalue()
    known = [title for title, text in texts.items() if headers.find(text)]
    return texts[only(known, name)] if known else next(iter(texts.values()), "")


def only(titles: list[str], name: str) -> str:
    """The title of the sheet to read."""
    if len(titles) > 1:
        raise InputError(name, f"several sheets hold a table ({', '.join(titles)}); save one alone")
    return titles[0]


def sheets(content: bytes, name: str) -> dict[str, list[list[str]]]:
    """All rows of each sheet, by its title."""
    with guarded(name):
        archive = ZipFile(io.BytesIO(content))
        if {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist()):
            raise InputError(name, "this is a ZIP archive, not a workbook; unpack it first")
        if sum(part.file_size for part in archive.infolist()) > files.MAX_BYTES:
            raise InputError(
                name, f"holds more than {files.MAX_BYTES // 2**20:,} MiB when unpacked"
            )
        found = {}
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()  # which a file may state wrongly
            found[sheet.title] = [list(map(_shown, row)) for row in sheet.iter_rows()]
        return found


def _shown(cell: Any) -> str:
    """A number keeps the zeros that its format shows, as in 17.10 and 004."""
    value = cell.value
    if type(value) in (int, float) and (fixed := _FIXED.fullmatch(cell.number_format)):
        decimals = len(fixed[2] or "")
        if round(value, decimals) == value:
            return f"{value:0{len(fixed[0])}.{decimals}f}"
    return "" if value is None else str(value)


@contextmanager
def guarded(name: str) -> Iterator[None]:
    """Makes an `InputError` of whatever goes wrong in reading a workbook."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other things unread
            yield
    except SkosalignError:
        raise
    except Exception as error:  # openpyxl lets all kinds through from its ZIP and XML parsers
        raise InputError(
            name, "this is not a readable .xlsx workbook; save it as TSV or CSV"
        ) from error


class Sheet:
    """A new workbook with one table, whose rows wait in a temporary file.

    Each column is made wide enough for its title and for the rows of the `sample`.
    """

    def __init__(
        self,
        name: str,
        header: Sequence[str],
        above: Sequence[list[str]] = (),
        sample: Sequence[Sequence[object]] = (),
    ) -> None:
        self._name, self._rows = name, 0
        self._book = openpyxl.Workbook(write_only=True)
        self._sheet = self._book.create_sheet("Records")
        self._sheet.freeze_panes = f"A{len(above) + 2}"
        for number, cells in enumerate(zip(header, *sample, strict=False), 1):
            width = min(max(len(str(cell or "")) for cell in cells) + 2, _MAX_WIDTH)
            self._sheet.column_dimensions[get_column_letter(number)].width = width
        self.add([*above, header])

    def add(self, rows: Iterable[Sequence[object]]) -> None:
        for row in rows:
            self._rows += 1
            if self._rows > MAX_ROWS:
                raise SkosalignError(f"{self._name} cannot hold over {MAX_ROWS:,} rows; write .tsv")
            self._sheet.append(
                _put(WriteOnlyCell(self._sheet), value, self._name)
                if isinstance(value, str)
                else value
                for value in row
            )

    def saved(self) -> bytes:
        content = io.BytesIO()
        self._book.save(content)
        return content.getvalue()


def _put(cell: Any, text: str, name: str) -> Any:
    """Text stays text, also when it looks like a number or a formula, or is edited later."""
    cell.value = storable(text, name) or None
    if text:
        cell.data_type, cell.number_format = "s", "@"
    return cell


def storable(text: str, name: str) -> str:
    """The text as a cell can hold it."""
    if len(text) > MAX_CELL:
        raise SkosalignError(f"{name}: a cell cannot hold over {MAX_CELL:,} characters; write .tsv")
    return ILLEGAL_CHARACTERS_RE.sub(" ", text)
