"""Tells the format of an input from its content, and opens it as a table or as RDF."""

import logging
import re
from os import PathLike
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, Union

from skosalign.core.errors import InputError
from skosalign.io import files, guards, headers, rdf, tables
from skosalign.io.encodings import GUESSED
from skosalign.io.endpoint import Endpoint, refuse_url

if TYPE_CHECKING:
    import rdflib

log = logging.getLogger(__name__)

#: The first setting of a working alignment, which may have millions of rows.
VERSION_KEY = "skosalign-format"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(r"\s*[\[{]")
_JSKOS_SIDE = re.compile(r'"(from|to)"\s*:\s*\{\s*("member|\})')
#: So many characters are searched for the first JSKOS mapping, and for the header of SSSOM.
_JSKOS_HEAD, _SSSOM_HEAD = 2**16, 2**20


class Mappings(NamedTuple):
    """The text of an alignment that is neither a plain table nor RDF."""

    format: Literal["jskos", "sssom"]
    text: str
    name: str


Input: TypeAlias = Union[files.File, Endpoint, "rdflib.Graph"]
Document: TypeAlias = tables.Table | rdf.Rdf | Mappings


def load(given: "files.File | rdflib.Graph") -> Document:
    """Open a file or a graph. The file's name counts only if its content shows no format."""
    if not isinstance(given, str | PathLike):
        from skosalign.io import graphs

        return graphs.read(given)
    refuse_url(given)
    log.info("Reading %s", given)
    return read(files.Source(given))


def read(source: files.Source) -> Document:
    """The document in a file."""
    is_ours = source.head.startswith(f"# {VERSION_KEY}".encode())
    if is_ours and (table := tables.read_bytes(source.content(), source.name)):
        return table
    return parse(text_of(source), source.name)


def parse(text: str, name: str) -> Document:
    """The document in the text of a file."""
    if not text or text.isspace():
        raise InputError(name, "the file is empty")
    if _is_jskos(text, name):
        return Mappings("jskos", text, name)
    if _is_sssom(text):
        return Mappings("sssom", text, name)
    may_be_rdf = (
        files.suffix(name) in rdf.SYNTAXES
        or (header := headers.find(text)) is None
        or header[2] == "a glossary"
    )
    if may_be_rdf and (syntax := rdf.syntax_of(text, name)):
        return rdf.parse(text, syntax, name)
    return tables.read(text, name)


def text_of(source: files.Source) -> str:
    """The text of a file. XML may declare its own encoding. A workbook gives its table as TSV."""
    content = source.content()
    if content.startswith(WORKBOOKS):
        from skosalign.io import workbook

        return workbook.as_text(content, source.name)
    encoding = files.declared_encoding(content) or files.encoding_of(content)
    is_rdf = files.suffix(source.name) in rdf.SYNTAXES  # whose specifications demand UTF-8
    return files.decode(
        content, source.name, "utf-8" if is_rdf and encoding == GUESSED else encoding
    )


def _is_jskos(text: str, name: str) -> bool:
    """Whether this is a JSKOS concordance. A list of concepts that have mappings is not one."""
    if not (_JSON.match(text) and _JSKOS_SIDE.search(text, 0, _JSKOS_HEAD)):
        return False
    return '"mappings"' not in text or not any(
        isinstance(value, dict)
        and isinstance(value.get("mappings"), list)
        and not ({"from", "fromScheme"} & value.keys() or "Linkset" in str(value.get("type")))
        for value in guards.json_values(text, name)
    )


def _is_sssom(text: str) -> bool:
    if not text.startswith("#curie_map"):
        text = text[: 2 * _SSSOM_HEAD]
        if not re.search("predicate[_ ]id", text[:_SSSOM_HEAD].lower()):
            return False
    return headers.of_sssom(text.splitlines()) is not None
