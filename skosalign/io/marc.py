"""Lists the syntaxes of MARC. They hold MARC 21 and UNIMARC, and bibliographic records or others.

A syntax is a module with `NAME`, `SUFFIXES`, `is_start`, `pieces` and `Record`.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from skosalign.core.errors import InputError
from skosalign.io import aleph, elements, iso2709, marc_lines, marcjson, marcxml, mrk
from skosalign.io.fields import MARC8, MarcRecord
from skosalign.io.files import Source
from skosalign.io.pieces import Piece

_SYNTAXES = (iso2709, marcxml, mrk, marcjson, aleph, marc_lines)


class Syntax(NamedTuple):
    """`pieces` cuts a file into records, and `parse` reads one. Binary MARC has no `name`."""

    name: str
    suffixes: tuple[str, ...]
    pieces: Callable[[Source], Iterator[Piece]]
    parse: Callable[[bytes], MarcRecord]


def text_encoding(source: Source, named: str) -> str:
    """The encoding of a file that is not binary MARC."""
    if named == MARC8:
        raise InputError(source.name, "only binary MARC can be in MARC-8")
    if not named or (not source.head.isascii() and source.is_utf8):
        return "utf-8"
    return named


def syntax_of(source: Source, encoding: str = "") -> Syntax | None:
    """The syntax of the file, if it is MARC. `encoding` is the one that the user names."""
    if not (module := next((one for one in _SYNTAXES if one.is_start(source.head)), None)):
        return None
    parse = module.Record
    if module is marcxml:
        parse, encoding = marcxml.parse, elements.encoding_of(source, encoding)
    elif module is not iso2709:
        encoding = text_encoding(source, encoding)
    return Syntax(module.NAME, module.SUFFIXES, module.pieces, lambda data: parse(data, encoding))
