"""Opens any input as a table or as RDF."""

import logging
import re
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias, Union

from skosalign.core.alignment import Alignment
from skosalign.core.problems import InputError
from skosalign.formats import files, headers, mappings, rdf, tables
from skosalign.formats.endpoint import Endpoint

if TYPE_CHECKING:
    import rdflib

log = logging.getLogger(__name__)

Input: TypeAlias = Union[files.File, Endpoint, "rdflib.Graph"]
Document: TypeAlias = tables.Table | rdf.Rdf | Alignment

_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.-]+)""")


def load(given: Input, property: str = "", vocabulary: bool = True) -> Document:
    """The content decides the format; the name only where the content does not.

    An endpoint is asked only for what is wanted: records with the `property`, or a `vocabulary`.
    """
    if isinstance(given, Endpoint):
        return given.read(property, vocabulary)
    if not isinstance(given, str | PathLike):
        from skosalign.formats import graphs

        return graphs.read(given)
    name = str(given)
    log.info("Reading %s", name)
    text = _text(given)
    if not text or text.isspace():
        raise InputError(name, "the file is empty")
    if (alignment := mappings.read(text, name)) is not None:
        return alignment
    may_be_rdf = (
        files.suffix(name) in rdf.SYNTAXES
        or (header := headers.find(text)) is None
        or header[2] == "a glossary"
    )
    if may_be_rdf and (syntax := rdf.syntax_of(text, name)):
        return rdf.parse(text, syntax, name)
    return tables.read(text, name)


def _text(path: files.File) -> str:
    content = files.read_bytes(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from skosalign.formats import workbook

        return workbook.as_text(content, str(path))
    declared = _XML_ENCODING.match(content)
    return files.decode(content, str(path), declared[1].decode() if declared else "utf-8")
