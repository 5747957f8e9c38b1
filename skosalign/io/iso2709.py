"""Binary MARC (ISO 2709). Fields are copied as bytes, and decoded only to be read."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import product
from operator import attrgetter

from skosalign.io import iso5426, marc8
from skosalign.io.fields import MARC8, Field, MarcRecord
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, Unfit, cut, spliced

NAME, SUFFIXES = "", (".mrc", ".marc", ".dat", ".iso", ".iso2709")
MAX_RECORD, MAX_FIELD = 99_999, 9_999
_SUBFIELD, _FIELD_END, _RECORD_END = b"\x1f", b"\x1e", b"\x1d"
#: The encodings that Python lacks.
_CHARSETS = {MARC8: marc8, iso5426.NAME: iso5426}
_LEADER = re.compile(rb"(\d{5})[ -~]{7}(\d{5})[ -~]{7}")
_START = re.compile(rb"(\d{5})[a-z][ -~]{18}\d{12}")
_DIRECTORY = re.compile(rb"(?:[0-9A-Za-z]{3}\d{9})*\x1e")
_ENTRY = re.compile(r"(...)(....)(.....)")
_TAG = re.compile(r"([0-9A-Za-z]{3}).........")
_LINK = re.compile(rb"\x1f8([^\x1f]*)")


def is_start(head: bytes) -> bool:
    """Whether a file that begins so is binary MARC. Its first record may be damaged."""
    if _LEADER.match(head) and _START.match(head):
        return True
    return _RECORD_END in head and bool(_START.search(head))


def pieces(source: Source) -> Iterator[Piece]:
    """The records of a file. If one has lost its end, the next one is still found."""
    for piece in cut(source, _RECORD_END):
        data = piece.data
        if piece.is_record and data[:5] != b"%05d" % len(data):
            for found in _START.finditer(data, 1):
                if int(found[1]) == len(data) - found.start():
                    yield Piece(data[: found.start()], True)
                    piece = Piece(data[found.start() :], True)
                    break
        yield piece


class Record(MarcRecord):
    """`encoding` is the one that the user names. If it is empty, the leader decides."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data, self._encoding = data, encoding
        self.tags, self._fields = _split(data)
        self._unicode = encoding != MARC8 if encoding else data[9:10] == b"a"
        self.leader, self._own = data[:24].decode(), ""
        self._charset = "utf-8" if self._unicode else MARC8

    def read_as(self, encoding: str) -> None:
        self._own = self._charset = encoding
        if encoding not in _CHARSETS:
            self.data.decode(encoding)

    def check_encoding(self) -> None:
        data, encoding = self.data, self._encoding
        # No leader could name it, so it becomes UTF-8. It may have been named for another file.
        if encoding not in ("", MARC8, "utf-8") and (data.isascii() or not _is_utf8(data)):
            self._fields = [field.decode(encoding).encode() for field in self._fields]
            self.data = self.rebuilt(set(), {})
        elif encoding:
            self.data = data[:9] + (b"a" if self._unicode else b" ") + data[10:]
        if not data.isascii() and self._unicode != _is_utf8(self.data) and encoding != MARC8:
            stated = "--encoding" if encoding else "its leader"
            raise Unfit(
                f"{stated} says UTF-8, which it is not; name the right one with --encoding"
                if self._unicode
                else "its leader says MARC-8, but it seems to be UTF-8; give --encoding utf-8"
            )

    def _text(self, place: int, exact: bool) -> str:
        data, errors = self._fields[place], "strict" if exact else "ignore"
        if self._charset in _CHARSETS:
            return str(_CHARSETS[self._charset].decode(data, errors))
        return data.decode(self._charset, errors)

    def line(self, place: int, exact: bool = True) -> str:
        indicators, mark, body = self._text(place, exact).replace("$", "$$").partition("\x1f")
        indicators = indicators[:2].replace(" ", "#").replace("$", "#")
        return f"{self.tags[place]} {indicators} {mark}{body}".replace("\x1f", "$")

    def field(self, place: int) -> Field:
        indicators, *parts = self._text(place, True).split("\x1f")
        subfields = tuple([(part[0], part[1:]) for part in parts if part])  # A list is quicker.
        return Field(self.tags[place], indicators[:2], subfields)

    def control(self, place: int) -> str:
        return self._text(place, exact=False)

    def links(self) -> Iterable[tuple[int, str]]:
        if _SUBFIELD + b"8" not in self.data:
            return ()
        return (
            (place, link.decode("ascii", "ignore"))
            for place, field in enumerate(self._fields)
            for link in _LINK.findall(field)
        )

    def rebuilt(self, gone: set[int], new: dict[int, list[Field]]) -> bytes:
        fields = spliced(self._fields, gone, new, self._encoded)
        base, body = 25 + 12 * len(fields), _FIELD_END.join([b"", *fields, _RECORD_END])
        if len(body) > MAX_FIELD and max(map(len, fields)) >= MAX_FIELD:
            raise Unfit(f"a field would be longer than {MAX_FIELD:,} bytes")
        if (length := base - 1 + len(body)) > MAX_RECORD:
            raise Unfit(f"it would be longer than {MAX_RECORD:,} bytes; MARCXML has no such limit")
        old, coding = self.data, b"a" if self._unicode and not self._own else self.data[9:10]
        leader = b"%05d%b%b%b%05d%b" % (length, old[5:9], coding, old[10:12], base, old[17:24])
        directory = _directory(spliced(self.tags, gone, new, attrgetter("tag")), fields)
        return leader + directory.encode() + body

    def _encoded(self, field: Field) -> bytes:
        if content := field.content:
            return content.encode()
        name, parts = self._charset, [field.indicators, *map("".join, field.subfields)]
        try:
            if name in _CHARSETS:
                return _SUBFIELD.join(map(_CHARSETS[name].encode, parts))
            return "\x1f".join(parts).encode(name)
        except UnicodeEncodeError as error:
            problem = (
                f'{name.upper()} cannot hold "{field.first("a")}"; convert the records to UTF-8'
            )
            raise Unfit(problem) from error


def _directory(tags: list[str], fields: list[bytes]) -> str:
    """For fields that are stored in this order. Raises `IndexError` past the limits."""
    lengths, positions = _numerals(4), _numerals(5)
    entries, start = list[str](), 0
    for tag, field in zip(tags, fields, strict=True):
        length = len(field) + 1
        entries += tag, lengths[length], positions[start]
        start += length
    return "".join(entries)


@cache
def _numerals(digits: int) -> list[str]:
    """All numbers with so many digits. To look one up is far quicker than to write it."""
    return list(map("".join, product("0123456789", repeat=digits)))


def _split(data: bytes) -> tuple[list[str], list[bytes]]:
    """The tags and the fields, if the directory accounts for every byte."""
    if not (leader := _LEADER.match(data)):
        raise Unfit("its leader is broken")
    if int(leader[1]) != len(data) or not data.endswith(_RECORD_END):
        raise Unfit(f"it has {len(data):,} bytes and no proper end, or its leader a wrong length")
    base = int(leader[2])
    *fields, rest = data[base:-1].split(_FIELD_END)
    directory = data[24:base].decode("latin-1")
    tags = _TAG.findall(directory)
    with suppress(IndexError, ValueError):
        if directory == _directory(tags, fields) + "\x1e" and not rest:
            return tags, fields
    # The fields may be stored in another order than the directory's.
    if not _DIRECTORY.fullmatch(data, 24, base):
        raise Unfit("its directory is broken")
    stored, start = {}, 0
    for field in fields:
        stored[len(field) + 1, start] = field
        start += len(field) + 1
    entries = _ENTRY.findall(directory)
    try:
        fields = [stored.pop((int(length), int(start))) for _, length, start in entries]
    except KeyError:
        rest = data
    if rest or stored:
        raise Unfit("its directory does not match its fields")
    return tags, fields


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
