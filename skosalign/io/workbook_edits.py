"""Changes single cells of a workbook in its XML, so that all else in the file stays as it is."""

import io
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import TypeAlias
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZipFile

from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from skosalign.core.errors import InputError
from skosalign.io.workbook import guarded, storable

#: The new texts by row and column, which count from 1. With None, a cell loses its format too.
Cells: TypeAlias = Mapping[int, Mapping[int, str | None]]
#: The bytes to put between two offsets.
_Splice: TypeAlias = tuple[int, int, bytes]

#: The built-in number format for text, which keeps "004" from becoming 4 when a cell is edited.
_TEXT = "49"
_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_quoted = lru_cache(2**10)(quoteattr)
#: A cell lies within the sheet, its data and a row.
_CELL_DEPTH = 4
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")


@dataclass(slots=True)
class _Element:
    """It lies between `start` and `end`, and its content between `opened` and `closing`."""

    name: str
    attributes: dict[str, str]
    start: int
    opened: int
    closing: int = 0
    end: int = 0
    children: list["_Element"] = field(default_factory=list)

    def all(self, name: str) -> Iterator["_Element"]:
        return (child for child in self.children if child.name.rpartition(":")[2] == name)

    def written(self, content: bytes, **changes: str | None) -> bytes:
        """With another content, and with attributes changed or left out."""
        return _written(self.name, self.attributes | changes, content)

    def changed(self, xml: bytes, **changes: str) -> _Splice:
        return self.start, self.end, self.written(xml[self.opened : self.closing], **changes)


def edited(content: bytes, name: str, title: str, cells: Cells) -> bytes:
    """The workbook with texts put in one sheet."""
    with guarded(name), ZipFile(io.BytesIO(content)) as archive:
        book = next(
            path for kind, path in _related(archive, "").values() if kind == "officeDocument"
        )
        parts, book_xml = _related(archive, book), archive.read(book)
        root = _parsed(book_xml)
        [sheet] = (
            parts[value][1]
            for entry in next(root.all("sheets")).children
            for key, value in entry.attributes.items()
            if entry.attributes["name"] == title and key.endswith(":id")
        )
        style_path = dict(parts.values()).get("styles", "")
        styles = _Styles(archive.read(style_path) if style_path else b"<styleSheet/>")
        new = {sheet: _sheet(archive.read(sheet), cells, styles, name), style_path: styles.xml()}
        sheets = (archive.read(path) for kind, path in parts.values() if kind == "worksheet")
        if any(map(_FORMULA.search, sheets)):  # whose stored values may rest on changed cells
            asked = [one.changed(book_xml, fullCalcOnLoad="1") for one in root.all("calcPr")]
            new[book] = _spliced(book_xml, asked)
        packed = io.BytesIO()
        with ZipFile(packed, "w") as copy:
            for part in archive.infolist():
                copy.writestr(part, new.get(part.filename) or archive.read(part))
        return packed.getvalue()


def _related(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and path of each part that this one refers to, by id."""
    folder, name = posixpath.split(part)
    links = _parsed(archive.read(posixpath.join(folder, "_rels", f"{name}.rels"))).children
    return {
        link["Id"]: (
            posixpath.basename(link["Type"]),
            posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/"),
        )
        for link in (element.attributes for element in links)
    }


class _Styles:
    """The formats of cells, to which those for our texts are added."""

    def __init__(self, xml: bytes) -> None:
        self._xml, self._list = xml, next(_parsed(xml).all("cellXfs"), None)
        self._old = self._list.children if self._list else []
        self._formats = [one.written(xml[one.opened : one.closing]) for one in self._old]
        self.as_text = cache(self._as_text)

    def _as_text(self, style: str | None) -> str | None:
        """The number of the format that looks like this one, but is for text."""
        if int(style or 0) >= len(self._old):
            return style
        old = self._old[int(style or 0)]
        if old.attributes.get("numFmtId") == _TEXT:
            return style
        new = old.changed(self._xml, numFmtId=_TEXT, applyNumberFormat="1")[2]
        if new not in self._formats:
            self._formats.append(new)
        return str(self._formats.index(new))

    def xml(self) -> bytes:
        if not self._list or len(self._formats) == len(self._old):
            return self._xml
        new = self._list.written(b"".join(self._formats), count=str(len(self._formats)))
        return _spliced(self._xml, [(self._list.start, self._list.end, new)])


def _sheet(xml: bytes, cells: Cells, styles: _Styles, name: str) -> bytes:
    root, splices, number, width = _parsed(xml), [], 0, 1
    _refuse_merged(root, cells, name)
    for row in next(root.all("sheetData")).all("row"):
        number = int(row.attributes.get("r", number + 1))
        old = _by_column(row)
        texts = {column: xml[cell.start : cell.end] for column, cell in old.items()}
        for column, text in cells.get(number, {}).items():
            if _FORMULA.search(texts.pop(column, b"")):
                raise _refusal(name, number, column, "holds a formula; paste its column as values")
            style = (old.get(column) or row).attributes.get("s")
            # A cell that does not state its place follows the one before it, which must stay.
            if text is not None or (column + 1 in old and "r" not in old[column + 1].attributes):
                place, prefix = f"{get_column_letter(column)}{number}", row.name.removesuffix("row")
                style = (styles.as_text(style) if text else style) or "0"
                texts[column] = _cell(prefix, place, style, storable(text or "", name))
        if number in cells:
            rest = (xml[other.start : other.end] for other in row.all("extLst"))
            content = b"".join([*(texts[column] for column in sorted(texts)), *rest])
            splices.append((row.start, row.end, row.written(content, spans=None)))
        width = max([width, *texts])
    extent = f"A1:{get_column_letter(width)}{number}"
    return _spliced(xml, [one.changed(xml, ref=extent) for one in root.all("dimension")] + splices)


def _by_column(row: _Element) -> dict[int, _Element]:
    cells, column = {}, 0
    for cell in row.all("c"):
        letters = cell.attributes.get("r", "").rstrip("0123456789")
        cells[column := column_index_from_string(letters) if letters else column + 1] = cell
    return cells


def _cell(prefix: str, place: str, style: str, text: str) -> bytes:
    inner = f'<{prefix}is><{prefix}t xml:space="preserve">{escape(text)}</{prefix}t></{prefix}is>'
    rest = f' t="inlineStr">{inner}' if text else ">"
    return f'<{prefix}c r="{place}" s={_quoted(style)}{rest}</{prefix}c>'.encode()


def _refuse_merged(sheet: _Element, cells: Cells, name: str) -> None:
    """Of merged cells, only the first is shown."""
    for merged in (one for group in sheet.all("mergeCells") for one in group.children):
        left, top, right, bottom = (n or 0 for n in range_boundaries(merged.attributes["ref"]))
        for row in range(top, bottom + 1):
            for column in cells.get(row, ()):
                if left <= column <= right and (row, column) != (top, left):
                    raise _refusal(name, row, column, "is merged with another; unmerge it")


def _refusal(name: str, row: int, column: int, problem: str) -> InputError:
    return InputError(
        name, f"cell {get_column_letter(column)}{row} is to be changed, but {problem}"
    )


def _parsed(xml: bytes) -> _Element:
    """The root, with the elements down to the depth of cells."""
    parser, within, depth = expat.ParserCreate("utf-8"), [_Element("", {}, 0, 0)], 0

    def after_tag(at: int) -> int:
        return tag.end() if (tag := _TAG.match(xml, at)) else at

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) <= _CELL_DEPTH:
            start = parser.CurrentByteIndex
            within[-1].children.append(new := _Element(name, attributes, start, after_tag(start)))
            within.append(new)

    def leave(_name: str) -> None:
        nonlocal depth
        if (depth := depth - 1) >= _CELL_DEPTH:
            return
        element = within.pop()
        is_empty = xml.endswith(b"/>", 0, element.opened)
        element.closing = element.opened if is_empty else parser.CurrentByteIndex
        element.end = element.opened if is_empty else after_tag(element.closing)

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.Parse(xml, True)
    return within[0].children[0]


def _written(name: str, attributes: Mapping[str, str | None], content: bytes) -> bytes:
    pairs = "".join(
        f" {key}={quoteattr(text)}" for key, text in attributes.items() if text is not None
    )
    return f"<{name}{pairs}>".encode() + content + f"</{name}>".encode()


def _spliced(xml: bytes, splices: list[_Splice]) -> bytes:
    pieces, at = list[bytes](), 0
    for start, end, new in splices:
        pieces += xml[at:start], new
        at = end
    return b"".join([*pieces, xml[at:]])
