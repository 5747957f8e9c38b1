"""What the syntaxes have in common that write each field of a MARC record as a line of text."""

import re
from abc import abstractmethod
from collections.abc import Iterable

from skosalign.io.fields import Field, MarcRecord
from skosalign.io.pieces import Unfit, spliced

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")
_LINE_END = re.compile(r"\r\n?|\n")
_LEADERS = ("LDR", "000")


class LineRecord(MarcRecord):
    """The lines before the first field with a number, such as the leader, count as no fields."""

    #: Matches a line, with the groups `tag` and `content`.
    pattern: re.Pattern[str]
    #: What stands for a blank in the leader and in control fields.
    blank = " "

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data, self._encoding, text = data, encoding, data.decode(encoding)
        body = text.rstrip("\r\n\x1a")
        self._line_end = end[0] if (end := _LINE_END.search(text)) else "\n"
        lines = _LINE.findall(body + self._line_end)[:-1]
        matches = list(map(self.pattern.match, lines))
        found = list(filter(None, matches))
        tags = [one["tag"] or "LDR" for one in found]
        numbered = (place for place, tag in enumerate(tags) if tag.isdigit() and tag != "000")
        first = next(numbered, len(tags))
        if len(found) < len(lines):
            lines = _without_empty(lines, matches, first)
        leaders = [one["content"] for one, tag in zip(found, tags, strict=True) if tag in _LEADERS]
        self.leader = self._control(leaders[-1]).ljust(24) if leaders else ""
        self._head, self._tail = "".join(lines[:first]), text[len(body) :]
        self.tags, self._lines = tags[first:], lines[first:]
        self._contents: list[str] = [one["content"] for one in found[first:]]
        if self.tags.count("001") > 1:
            raise Unfit("it has two ids, as if two records had run together")

    @abstractmethod
    def _field(self, tag: str, content: str, exact: bool) -> Field:
        """The data field with this content."""

    @abstractmethod
    def _written(self, field: Field) -> str:
        """The line for a new field."""

    def _control(self, content: str) -> str:
        return content.replace(self.blank, " ")

    def line(self, place: int, exact: bool = True) -> str:
        return str(self._field(self.tags[place], self._contents[place], exact))

    def control(self, place: int) -> str:
        return self._control(self._contents[place])

    def links(self) -> Iterable[tuple[int, str]]:
        for place, content in enumerate(self._contents if b"$8" in self.data else ()):
            if "$8" in content:
                yield from ((place, link) for link in self._field("", content, False).all("8"))

    def rebuilt(self, gone: set[int], new: dict[int, list[Field]]) -> bytes:
        lines = spliced(self._lines, gone, new, lambda field: self._written(field) + self._line_end)
        text = (self._head + "".join(lines)).removesuffix(self._line_end) + self._tail
        return text.encode(self._encoding)


def _without_empty(lines: list[str], matches: list[re.Match[str] | None], first: int) -> list[str]:
    """An empty line after the `first` field counts to the line before it."""
    kept: list[str] = []
    for number, (line, is_field) in enumerate(zip(lines, matches, strict=True), 1):
        if is_field:
            kept.append(line)
        elif len(kept) <= first or line.strip():
            raise Unfit(f"its line {number} is no field")
        else:
            kept[-1] += line
    return kept


def subfields(content: str, mark: str) -> tuple[str, tuple[tuple[str, str], ...]]:
    """The indicators, and the subfields that each begin with the mark and a code."""
    indicators, *parts = content.split(mark)
    return indicators[:2].ljust(2), tuple([(part[0], part[1:]) for part in parts if part])


def check_without(mark: str, field: Field) -> None:
    """For a syntax that has no way to escape the mark of its subfields."""
    if any(mark in value for _, value in field.subfields):
        raise Unfit(f'this format cannot hold the "{mark}" in "{field.first("a")}"')
