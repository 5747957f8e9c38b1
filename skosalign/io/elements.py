"""Records in XML. Each is parsed alone, and new elements are spliced into its text."""

import codecs
import heapq
import re
from collections.abc import Iterator
from xml.parsers import expat

from skosalign.core.errors import InputError
from skosalign.io import files
from skosalign.io.fields import MARC8
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, Unfit, check_length

MAX_DEPTH = 200
_MAX_PREFIX = 50
PREFIX = rb"(?:[\w.-]{1,%d}+:)?" % _MAX_PREFIX
_MARKUP = rb"(?s)<(?:!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|(!ENTITY)|(/?)%s%s(?:\s[^<>]*)?>)"
#: Begins a comment, a CDATA section or a declaration. A search for a rare first byte is quick.
_EXCLAMATION = re.compile(rb"!(?<=<!)")
_DELETED = re.compile(rb"""<%sheader\s[^<>]*status\s*=\s*["']deleted["']""" % PREFIX)


#: The children of all elements that have none. A list for each would slow reading down.
_NONE: list["Element"] = []


def is_xml(head: bytes) -> bool:
    return _bare(head).startswith(b"<")


def _bare(head: bytes) -> bytes:
    return head.removeprefix(codecs.BOM_UTF8).lstrip()


def encoding_of(source: Source, named: str) -> str:
    """The encoding that the file declares. One that is `named` must agree, unless that is UTF-8."""
    declared = files.declared_encoding(_bare(source.head))
    is_doubted = (
        declared and named not in ("", declared) and not (declared == "utf-8" and source.is_utf8)
    )
    if named == MARC8 or is_doubted:
        problem = f"XML is read as it declares itself ({declared or 'utf-8'}); leave out --encoding"
        raise InputError(source.name, problem)
    encoding = declared or "utf-8"
    if files.decode(b"<record>", source.name, encoding) != "<record>":
        raise InputError(source.name, f"this is not {encoding}, as it declares; correct that", 1)
    return encoding


def pieces(source: Source, content: re.Pattern[bytes], name: bytes = b"record") -> Iterator[Piece]:
    """The text from one tag with the `name` to the next is a record if it has the `content`.

    So an OAI or SRU `record` around it is passed over, and one that lacks a tag is still found.
    """

    def _piece(data: bytes) -> Piece:
        return Piece(data, bool(content.search(_uncommented(data))))

    rest, last, is_bare, is_deleted = b"", b"", None, False
    for block in source.blocks():
        rest, start = rest + block, 0
        for tag in _markup(rest, name):
            if tag[1]:
                raise InputError(source.name, "it declares XML entities, which are never expanded")
            if tag[2] is not None and (end := tag.end() if tag[2] else tag.start()) > start:
                last, start = rest[start:end], end
                piece = _piece(last)
                # An OAI header speaks of the record that follows it, or stands for one.
                is_deleted |= b"deleted" in last and bool(_DELETED.search(_uncommented(last)))
                yield Piece(last, True, True) if is_deleted and tag[2] else piece
                is_deleted &= not tag[2]
            if is_bare is None and tag[2] is not None:
                is_bare = not re.search(rb"<\w", last)
        rest = rest[start:]
        check_length(rest, source)
    yield (piece := _piece(rest))
    if not (piece.is_record or is_bare or b"</" in rest or b"/>" in rest):
        raise InputError(source.name, "the file is truncated: its last closing tag is missing")


def _markup(data: bytes, name: bytes) -> Iterator[re.Match[bytes]]:
    """The matches of `_MARKUP`. Most tags are others, so it is tried only where it may match."""
    markup, end = re.compile(_MARKUP % (PREFIX, name)), 0
    hints = (_EXCLAMATION.finditer(data), re.finditer(name + rb"[\s>]", data))
    for hint in heapq.merge(*(map(re.Match.start, found) for found in hints)):
        start = data.rfind(b"<", max(end, hint - _MAX_PREFIX - len("</:")), hint)
        if start >= 0 and (tag := markup.match(data, start)):
            yield tag
            end = tag.end()


def _uncommented(data: bytes) -> bytes:
    return re.sub(rb"(?s)<!--.*?(?:-->|\Z)", b"", data) if b"!" in data else data


class Element:
    """`tag` is the name with its prefix. That of a processing instruction begins with "?".

    `start` is the place of its first byte, and `close` that of its closing tag.
    """

    __slots__ = ("attributes", "children", "close", "start", "tag", "text")

    def __init__(self, tag: str, attributes: dict[str, str], start: int) -> None:
        self.tag = tag
        self.attributes = attributes
        self.start = self.close = start
        self.children, self.text = _NONE, ""

    @property
    def prefix(self) -> str:
        return self.tag.rpartition(":")[0]

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    def get(self, name: str) -> str:
        """The value of the attribute with any prefix, or else ""."""
        if name in self.attributes:
            return self.attributes[name]
        return next((v for key, v in self.attributes.items() if key.endswith(":" + name)), "")

    def within(self, name: str) -> Iterator["Element"]:
        """The elements with this name at any depth, but not those inside each other."""
        for child in self.children:
            yield from [child] if child.name == name else child.within(name)

    def named(self, name: str) -> str:
        """The name with this element's prefix."""
        return f"{self.prefix}:{name}" if self.prefix else name


class Tree:
    """The elements of one record, under `root`."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self._encoding, self._xml = encoding, data.decode(encoding).encode()
        try:
            self.root = _parsed(self._xml)
        except expat.ExpatError as error:
            raise Unfit(f"it is not well-formed XML: {expat.ErrorString(error.code)}") from error

    def indent(self, element: Element) -> str:
        """The white space before the element."""
        return self._xml[self.margin(element) : element.start].decode()

    def margin(self, element: Element) -> int:
        """Where the white space before the element begins."""
        return len(self._xml[: element.start].rstrip())

    def end(self, element: Element) -> int:
        """The place after the element's last byte."""
        xml, at = self._xml, element.close  # after an empty element, or before a closing tag
        if element.name.startswith("?"):
            return xml.index(b"?>", at) + 2
        is_empty = xml.count(b"<", element.start, at) == 1 and xml.endswith(b"/>", 0, at)
        return at if is_empty else xml.index(b">", at) + 1

    def spliced(self, gone: list[Element], new: dict[int, str]) -> bytes:
        """The record with new text at some places. An element goes with the space before it."""
        xml, ends = self._xml, {self.margin(element): self.end(element) for element in gone}
        for start in sorted(ends.keys() | new.keys(), reverse=True):
            xml = xml[:start] + new.get(start, "").encode() + xml[ends.get(start, start) :]
        return xml.decode().encode(self._encoding, "xmlcharrefreplace")


def _parsed(xml: bytes) -> Element:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    within, texts = [Element("", {}, 0)], list[str]()
    parser.CharacterDataHandler = texts.append

    def adopt(element: Element) -> None:
        if (parent := within[-1]).children:
            parent.children.append(element)
        else:
            parent.children = [element]

    def enter(name: str, attributes: dict[str, str]) -> None:
        element = Element(name, attributes, parser.CurrentByteIndex)
        adopt(element)
        within.append(element)
        if len(within) > MAX_DEPTH:
            raise Unfit(f"its elements are nested more than {MAX_DEPTH} deep")
        texts.clear()

    def leave(_name: str) -> None:
        element = within.pop()
        element.close, element.text = parser.CurrentByteIndex, "".join(texts)
        texts.clear()

    def instruct(target: str, data: str) -> None:
        if len(within) > 1:
            instruction = Element("?" + target.replace(":", ""), {}, parser.CurrentByteIndex)
            instruction.text = data
            adopt(instruction)

    def refuse(*_: object) -> None:
        raise Unfit("it has a DOCTYPE inside")

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.ProcessingInstructionHandler, parser.StartDoctypeDeclHandler = instruct, refuse
    try:
        parser.Parse(xml, True)
    finally:  # The handlers and the parser refer to each other.
        parser.StartElementHandler = parser.EndElementHandler = None
        parser.ProcessingInstructionHandler = None
    return within[0].children[0]
