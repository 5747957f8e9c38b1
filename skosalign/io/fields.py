"""The fields of MARC and PICA records, and what a MARC record offers in any syntax."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple, Self

#: The tag of a subject that is neither MARC nor PICA: `$a` is its text, `$2` its vocabulary,
#: `$0` its IRI, `$p` its RDF property and `$k` the tag that it takes in MARC.
TEXT = "text"
#: Begins the key of a subject that is a field. Any other key is an IRI, a number or a label.
MARK = "\x1e"
#: In keys and in alignments, this precedes a tag, so that "U600" is not taken for MARC 21's 600.
UNIMARC = "U"
#: The name of an encoding that Python lacks.
MARC8 = "marc-8"
_SUBFIELD = re.compile(r"\$([^$])((?:[^$]++|\$\$)*+)")


class Field(NamedTuple):
    """Written as in "650 #7 $aCoal$2fast", with "#" for a blank and "$$" for a dollar sign."""

    tag: str
    indicators: str
    subfields: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, line: str) -> Self:
        head, dollar, body = line.removeprefix(MARK).partition("$")
        tag, _, indicators = head.replace("\xa0", " ").strip().partition(" ")
        subfields = _SUBFIELD.findall(dollar + body)
        if "$$" in body:
            subfields = [(code, value.replace("$$", "$")) for code, value in subfields]
        return cls(tag, indicators.replace("#", " "), tuple(subfields))

    @classmethod
    def text(cls, *subfields: tuple[str, str]) -> Self:
        """A field with the tag `TEXT`, of the subfields that are not empty."""
        return cls(TEXT, "", tuple(subfield for subfield in subfields if subfield[1]))

    @classmethod
    def control(cls, tag: str, content: str) -> Self:
        """A control field, such as 005, to be written into a record."""
        return cls(tag, "", (("", content),))

    @property
    def content(self) -> str:
        """That of a control field, and "" for any other."""
        return self.subfields[0][1] if self.subfields and not self.subfields[0][0] else ""

    def __str__(self) -> str:
        body = "".join([f"${code}{value.replace('$', '$$')}" for code, value in self.subfields])
        return " ".join(filter(None, (self.tag, self.indicators.replace(" ", "#"), body)))

    @property
    def key(self) -> str:
        return MARK + str(self)

    def all(self, codes: str) -> list[str]:
        """The values of the subfields with any of the codes, unless they are blank."""
        return [text for code, value in self.subfields if code in codes and (text := value.strip())]

    def first(self, codes: str) -> str:
        return next(iter(self.all(codes)), "")


def values_in(line: str, codes: str) -> list[str]:
    """The same as `Field.parse(line).all(codes)`, in a third of the time."""
    if "$$" in line:
        return Field.parse(line).all(codes)
    parts = line.split("$")[1:]
    return [text for part in parts if part[:1] in codes and (text := part[1:].strip())]


class MarcRecord(ABC):
    """A record as its syntax gives it, whatever its fields mean.

    `tags` has the tag of each field, and a field is known by its place in that list. `data` is
    what to write if nothing changes. `type` is the kind of record, if the syntax names one.
    `number` is its id, if the syntax gives one outside the fields.
    """

    data: bytes
    leader: str
    tags: list[str]
    type = ""
    number = ""

    def check_encoding(self) -> None:  # noqa: B027
        """Raise `Unfit` if the text is not in the stated encoding. Call this before `rebuilt`."""

    def read_as(self, encoding: str) -> None:  # noqa: B027
        """Instead of `check_encoding`, for a leader that names none. Only binary MARC needs it."""

    def first_control(self, tag: str) -> str:
        """The content of the first control field with the tag, if there is one."""
        return self.control(self.tags.index(tag)) if tag in self.tags else ""

    def first_line(self, tag: str) -> str:
        """The first data field with the tag, if there is one, without what does not decode."""
        return self.line(self.tags.index(tag), exact=False) if tag in self.tags else ""

    @abstractmethod
    def line(self, place: int, exact: bool = True) -> str:
        """The data field as `Field` writes it. Unless `exact`, it may lack what does not decode."""

    def field(self, place: int) -> Field:
        """The data field."""
        return Field.parse(self.line(place))

    @abstractmethod
    def control(self, place: int) -> str:
        """The content of a control field."""

    @abstractmethod
    def links(self) -> Iterable[tuple[int, str]]:
        """Each `$8`, with the place of its field."""

    @abstractmethod
    def rebuilt(self, gone: set[int], new: dict[int, list[Field]]) -> bytes:
        """The record without some fields, and with new ones before the given places."""
