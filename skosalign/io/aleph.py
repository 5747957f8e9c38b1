"""Aleph sequential, with lines such as "000000001 650 0 L $$aOtters."."""

import re
from collections.abc import Iterator

from skosalign.io import lines
from skosalign.io.fields import Field
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, cut

NAME, SUFFIXES = "Aleph sequential", (".seq", ".aleph", ".alephseq", ".txt", ".dat")
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\d{9} \w{3}.. [A-Z] ")
#: The last lines that begin with one system number. To take many at once saves time.
_END = rb"(?m)^(?:\xef\xbb\xbf)?(\d{9}) [^\n]*+\n(?:\1 [^\n]*+\n){0,99}+(?=\s*+(?!\1)\d{9} )"
_DELETED = re.compile(rb"(?m)^\d{9} (?:DEL.. . \$\$aY|STA.. . \$\$aDELETED)")


def is_start(head: bytes) -> bool:
    return bool(_START.match(head))


def pieces(source: Source) -> Iterator[Piece]:
    """A record is the lines that begin with one system number."""
    for data, is_record, _ in cut(source, _END):
        yield Piece(data, is_record, is_record and b"DEL" in data and bool(_DELETED.search(data)))


class Record(lines.LineRecord):
    pattern = re.compile(r"\d{9} (?P<tag>\w{3})(?P<content>.. [A-Z](?: [^\r\n]*|(?=[\r\n])))")
    blank = "^"

    def __init__(self, data: bytes, encoding: str) -> None:
        super().__init__(data, encoding)
        self.number = data[:9].decode()

    def _control(self, content: str) -> str:
        return super()._control(content[5:])

    def _field(self, tag: str, content: str, exact: bool) -> Field:
        return Field(tag, *lines.subfields(content, "$$"))

    def _written(self, field: Field) -> str:
        if field.content:
            return f"{self.number} {field.tag}   L {field.content}"
        lines.check_without("$$", field)
        body = "".join(f"$${code}{text}" for code, text in field.subfields)
        return f"{self.number} {field.tag}{field.indicators} L {body}"
