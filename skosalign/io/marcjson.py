"""MARC-in-JSON: records in an array, one a line, or one after another in any wrapping."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from skosalign.io import json_text
from skosalign.io.fields import Field, MarcRecord
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, Unfit, cut_before, spliced

NAME, SUFFIXES = "MARC-in-JSON", (".json", ".ndjson", ".jsonl", ".mij")
#: Members with plain values, such as an id, may come before the leader and the fields.
_RECORD = rb"""(?x) \{
    (?: \s*+ "(?!leader")[\w@.-]{2,40}" \s*+ : \s*+ (?:"[^"]*+"|[\w.-]++) \s*+ , )*+
    \s*+ (?: "leader" \s*+ : | "fields" \s*+ : \s*+ \[ \s*+ \{ \s*+ "\w{3}" )"""
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*[\[{]")
_FIELDS = re.compile(rb'"fields"\s*:\s*\[\s*\{\s*"\d{3}"\s*:')
_LINK = re.compile(r'"8"\s*:')


def is_start(head: bytes) -> bool:
    return bool(_START.match(head) and _FIELDS.search(head))


def pieces(source: Source) -> Iterator[Piece]:
    """Fields before the first record that is found are those of a damaged one."""
    for piece in cut_before(source, _RECORD):
        yield piece if piece.is_record else Piece(piece.data, b'"subfields"' in piece.data)


class Record(MarcRecord):
    """One object, with whatever stands between it and the next."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data, self._encoding, self._text = data, encoding, data.decode(encoding)
        record, rest = json_text.first_value(self._text)
        if '"subfields"' in rest:
            raise Unfit("what follows it is no record with a leader and fields")
        try:
            self.leader = "" + record.get("leader", "")
            pairs = [pair for field in record["fields"] for pair in field.items()]
            if len(pairs) != len(record["fields"]):
                raise TypeError
        except (AttributeError, KeyError, TypeError) as error:
            raise Unfit("it needs a leader, and a list of fields with one tag each") from error
        self.tags, self._contents = [pair[0] for pair in pairs], [pair[1] for pair in pairs]

    def _field(self, place: int) -> Field:
        tag, content = self.tags[place], self._contents[place]
        try:
            indicators = "".join([(content.get(key) or " ")[:1] for key in ("ind1", "ind2")])
            subfields = content["subfields"]
            pairs = [(code[0], _text(text)) for one in subfields for code, text in one.items()]
            return Field(tag, indicators, tuple(pairs))
        except (AttributeError, LookupError, TypeError) as error:
            raise Unfit(f"its field {tag} needs indicators and a list of subfields") from error

    def line(self, place: int, exact: bool = True) -> str:
        return str(self._field(place))

    def control(self, place: int) -> str:
        return _text(self._contents[place])

    def links(self) -> Iterable[tuple[int, str]]:
        if not _LINK.search(self._text):
            return ()
        places = (p for p, content in enumerate(self._contents) if isinstance(content, dict))
        return [(place, link) for place in places for link in self._field(place).all("8")]

    def rebuilt(self, gone: set[int], new: dict[int, list[Field]]) -> bytes:
        """A field comes and goes with the comma and the white space before it."""
        text, start = self._text, json_text.span_of("fields", self._text)[0]
        spans = [(None, start, start + 1), *json_text.values(text, start)]
        old = [(text[one[2] : two[1]], text[two[1] : two[2]]) for one, two in pairwise(spans)]
        first = old[0][0]
        usual = old[-1][0] if len(old) > 1 else "," + first
        fields = spliced(old, gone, new, lambda field: (usual, self._written(field, usual)))
        later = [(gap if "," in gap else usual) + field for gap, field in fields[1:]]
        body = "".join([first + field for _, field in fields[:1]] + later)
        return (text[: start + 1] + body + text[spans[-1][2] :]).encode(self._encoding)

    def _written(self, field: Field, gap: str) -> str:
        first, second = field.indicators[:1], field.indicators[1:]
        subfields = [{code: text} for code, text in field.subfields]
        value = {
            field.tag: field.content or {"ind1": first, "ind2": second, "subfields": subfields}
        }
        text = _encoder(gap, self.data.isascii()).encode(value)
        return text.replace("\n", gap.lstrip(", "))


@lru_cache(16)
def _encoder(gap: str, is_ascii: bool) -> json.JSONEncoder:
    """For a record that has this between its fields."""
    if "\n" in gap:
        return json.JSONEncoder(ensure_ascii=is_ascii, indent=2)
    return json.JSONEncoder(ensure_ascii=is_ascii, separators=(gap, gap.replace(",", ":")))


def _text(value: Any) -> str:
    """Without the halves of characters that JSON lets a program write."""
    if isinstance(value, str) and value.isascii():
        return value
    return str(value).encode(errors="replace").decode() if isinstance(value, str | int) else ""
