"""MARCXML, with or without its namespace, and in any wrapping.

A `Record` is a tree of elements, which takes long to build. So a record in the usual form is only
cut into its fields, by a pattern that matches nothing but well-formed XML.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from xml.sax.saxutils import escape, quoteattr

from skosalign.io import elements
from skosalign.io.elements import PREFIX, Element
from skosalign.io.fields import Field, MarcRecord
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, Unfit, spliced

NAME, SUFFIXES = "MARCXML", (".xml", ".marcxml")
_CONTENT = re.compile(rb"<%s(?:leader|controlfield|datafield)[\s>]" % PREFIX)
_FIELDS = ("controlfield", "datafield")
_EMPTY = re.compile(rb"<%scollection\s[^>]{0,500}MARC21/slim" % PREFIX)
#: PICA XML has the same elements, but longer tags.
PICA = re.compile(rb"""<%sdatafield\s[^<>]*?tag\s*=\s*["']\d{3}[A-Z@]""" % PREFIX)

_SPACE, _TAG, _INDICATOR = r"[ \t\r\n]*+", r'tag="([0-9A-Za-z]{3})"', r'"[ !#-%(-;=?-~]"'
_PLAIN = r"[^<>&\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]*+"
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
#: The numbers of characters that XML is sure to allow.
_NUMBER = r"3[2-9]|[4-9]\d|[1-9]\d{2,3}|x0{0,2}(?i:[2-9a-f][\da-f]|[1-9a-c][\da-f]{2,3})"
_TEXT = rf"{_PLAIN}(?:(?:&(?:{'|'.join(_ENTITIES)}|#(?:{_NUMBER}));|(?<!\]\])>){_PLAIN})*+"
#: yaz-marcdump puts its warnings before the leader, as comments.
_HEAD = re.compile(
    rf"(<((?:[A-Za-z]\w*+:)?)record(?:\s[^<>]*+)?>){_SPACE}(?:<!--[ -,.-~]*+-->{_SPACE})*+"
    rf"<\2leader>({_TEXT})</\2leader>",
    re.ASCII,
)
_INDICATORS = re.compile(r'ind1="(.)" ind2="(.)"')
_SUBFIELD = re.compile(r'code="(.)">([^<]*+)')
_LINK = re.compile(rb'8">(?<=code="8">)')
_REFERENCE = re.compile(r"&(#x?)?(\w+);")
_quoted = lru_cache(256)(quoteattr)


def is_start(head: bytes) -> bool:
    """Whether a file that begins so is MARCXML."""
    if not elements.is_xml(head):
        return False
    first = _CONTENT.search(head)
    return not PICA.match(head, first.start()) if first else bool(_EMPTY.search(head))


def pieces(source: Source) -> Iterator[Piece]:
    return elements.pieces(source, _CONTENT)


def parse(data: bytes, encoding: str) -> MarcRecord:
    """One `record` element."""
    try:
        return _UsualRecord(data, encoding)
    except Unfit:
        return Record(data, encoding)


class _Writing(MarcRecord):
    """Writes new fields. A subclass may name the fields and their attributes otherwise."""

    #: The elements of a field and of a subfield, and the attribute that has the code.
    names = "datafield", "subfield", "code"

    def _attributes(self, field: Field) -> str:
        first, second = map(_quoted, field.indicators)
        return f'tag="{field.tag}" ind1={first} ind2={second}'

    def _element(self, field: Field, indent: str, prefix: str) -> str:
        if content := field.content:
            name = prefix + "controlfield"
            return f'{indent}<{name} tag="{field.tag}">{escape(content)}</{name}>'
        outer, inner = prefix + self.names[0], prefix + self.names[1]
        start = indent + "  " * ("\n" in indent) + f"<{inner} {self.names[2]}="
        subfields = [f"{start}{_quoted(c)}>{escape(text)}</{inner}>" for c, text in field.subfields]
        return f"{indent}<{outer} {self._attributes(field)}>{''.join(subfields)}{indent}</{outer}>"


class Record(_Writing):
    """A `record` element in any form."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data, self._tree = data, elements.Tree(data, encoding)
        root = self._tree.root
        self._fields, self.type = self._fields_in(root), root.get("type")
        self.tags = [self._tag(field) or "???" for field in self._fields]
        self.leader = _leader(next((one.text for one in root.children if one.name == "leader"), ""))

    def _fields_in(self, root: Element) -> list[Element]:
        return [child for child in root.children if child.tag.endswith(_FIELDS)]

    def _tag(self, field: Element) -> str:
        return field.get("tag")

    def _indicators(self, field: Element) -> str:
        return (field.get("ind1")[:1] or " ") + (field.get("ind2")[:1] or " ")

    def line(self, place: int, exact: bool = True) -> str:
        field, code = self._fields[place], self.names[2]
        texts = [
            (one.get(code)[:1] or "?", one.text) for one in field.children if one.tag[0] != "?"
        ]
        return str(Field(self.tags[place], self._indicators(field), tuple(texts)))

    def control(self, place: int) -> str:
        field = self._fields[place]
        return "".join(child.text for child in field.children) or field.text

    def links(self) -> Iterable[tuple[int, str]]:
        for place, field in enumerate(self._fields):
            yield from ((place, one.text) for one in field.children if one.get("code") == "8")

    def rebuilt(self, gone: set[int], new: dict[int, list[Field]]) -> bytes:
        """A new field follows the one before it, so that it stays in any group of that one."""
        tree, fields = self._tree, self._fields
        indent, prefix = tree.indent(fields[0]), fields[-1].named("")
        texts = {
            tree.end(fields[place - 1]) if place else tree.margin(fields[0]): "".join(
                self._element(field, indent, prefix) for field in added
            )
            for place, added in new.items()
        }
        return tree.spliced([fields[place] for place in gone], texts)


class _UsualRecord(_Writing):
    """A leader and fields, with no other markup among them. Any other record is `Unfit`."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data, self._encoding, text = data, encoding, data.decode(encoding)
        if not (head := _HEAD.match(text)):
            raise Unfit
        self._head, self._prefix, end = head[0], head[2], f"</{head[2]}record>"
        found = _field_pattern(self._prefix).findall(text, head.end())
        self._tail = found.pop()[0] if found else ""
        if not found or self._tail.lstrip(" \t\r\n") != end:
            raise Unfit
        self.type, self.leader = _type_of(head[1] + end), _leader(_unescaped(head[3]))
        self.tags = [first or control or last for _, first, last, control in found]
        self._fields: list[str] = [groups[0] for groups in found]

    def _subfields(self, place: int) -> list[tuple[str, str]]:
        if (field := self._fields[place]).endswith("controlfield>"):
            return []
        pairs = _SUBFIELD.findall(field)
        return [(code, _unescaped(text)) for code, text in pairs] if "&" in field else pairs

    def line(self, place: int, exact: bool = True) -> str:
        pairs, found = self._subfields(place), _INDICATORS.search(self._fields[place])
        if not (pairs and found):
            return f"{self.tags[place]} ##"
        body = "".join([f"${code}{text.replace('$', '$$')}" for code, text in pairs])
        return f"{self.tags[place]} {(found[1] + found[2]).replace(' ', '#')} {body}"

    def control(self, place: int) -> str:
        content = self._fields[place].partition(">")[2].rpartition("<")[0]
        if "<" in content:
            return "".join(text for _, text in self._subfields(place))
        return _unescaped(content)

    def links(self) -> Iterable[tuple[int, str]]:
        if not _LINK.search(self.data):
            return ()
        places = (place for place, field in enumerate(self._fields) if 'code="8">' in field)
        return [(p, text) for p in places for code, text in self._subfields(p) if code == "8"]

    def rebuilt(self, gone: set[int], new: dict[int, list[Field]]) -> bytes:
        indent, prefix = self._fields[0].partition("<")[0], self._prefix
        fields = spliced(self._fields, gone, new, lambda one: self._element(one, indent, prefix))
        text = "".join([self._head, *fields, self._tail])
        return text.encode(self._encoding, "xmlcharrefreplace")


@lru_cache(16)
def _field_pattern(prefix: str) -> re.Pattern[str]:
    """Matches a field with the space before it, or else all the rest. One group has the tag."""
    data, sub, control = (prefix + name for name in ("datafield", "subfield", "controlfield"))
    indicators = f"ind1={_INDICATOR} ind2={_INDICATOR}"
    subfields = f'(?:{_SPACE}<{sub} code="[0-9A-Za-z]">{_TEXT}</{sub}>)++{_SPACE}'
    return re.compile(
        f"({_SPACE}<(?:{data} (?:{_TAG} {indicators}|{indicators} {_TAG})>{subfields}</{data}>"
        f"|{control} {_TAG}>{_TEXT}</{control}>)|.+)",
        re.ASCII | re.DOTALL,
    )


@lru_cache(16)
def _type_of(empty_record: str) -> str:
    return elements.Tree(empty_record.encode(), "utf-8").root.get("type")


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(_referred, text) if "&" in text else text


def _referred(reference: re.Match[str]) -> str:
    sign, name = reference.groups()
    return chr(int(name, 16 if sign == "#x" else 10)) if sign else _ENTITIES[name]


def _leader(text: str) -> str:
    """Some programs trim the blanks that stand for a length which nobody has counted."""
    return text if len(text) == 24 else " " * 5 + text.lstrip(" \t\r\n0123456789")
