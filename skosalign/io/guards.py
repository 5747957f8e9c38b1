"""Checks that the RDF parser lacks: it accepts truncated XML, and has no limits of its own."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import Any
from xml.parsers import expat

import numpy as np

from skosalign.core.errors import InputError
from skosalign.core.iris import ALIGN

MAX_DEPTH = 200
MAX_ENTITY = 2_000
MAX_ENTITIES = 1_000
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>")
_COMMENT_OR_CDATA = re.compile(r"<!(?:--.*?-->|\[CDATA\[(.*?)\]\]>)", re.DOTALL)
_SINGLE_QUOTED = re.compile(r"""(<!ENTITY\s+\S+\s+)'([^'"]*)'""")
_DEFAULT_NAMESPACE = re.compile(r"xmlns\s*=")
#: Some matchers leave the elements of the Alignment format in no namespace.
_BARE_ALIGNMENT = re.compile(r"<Alignment(?=[\s>])")
_ROOT = re.compile(r"<rdf:RDF\s[^>]*+>")
_BARE_ATTRIBUTE = re.compile(r"""(?<=\s)(?!xmlns)\w++\s*=\s*("[^"]*"|'[^']*')""")
_NO_JSON_SIGN = bytes(set(range(256)) - set(b'[]{}"'))
#: JSON may spell any letter of a key as an escape.
_CONTEXT = re.compile(
    '"' + "".join(rf"(?:{c}|\\u00(?i:{ord(c):x}))" for c in "@context") + r'"\s*:\s*'
)
#: A bracket of a triple term, or else an IRI, comment, escape or text, which may hold one.
_TURTLE_TOKEN = re.compile(
    r"(<<)|(>>)|<[^>]*+>?|#[^\r\n]*+|\\.|"
    + "|".join(rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'")
    + "".join(rf"|{q}(?:[^{q}\\]++|\\.)*+{q}?" for q in "\"'"),
    re.DOTALL,
)
_BLANKS = re.compile(r"\s*")


def checked_xml(texts: Iterable[str], name: str) -> Iterator[str]:
    """The XML, which comes in pieces that are cut anywhere, as the RDF parser needs it.

    The declaration is left out, since it may name an encoding that the text has left behind.
    """
    parser = expat.ParserCreate()
    sizes: dict[str, int] = {}

    def refuse(problem: str) -> InputError:
        return InputError(name, problem, parser.CurrentLineNumber)

    def entity(entity: str, _parameter: bool, value: str | None, *_: str | None) -> None:
        if value is None:
            raise refuse(f"the entity {entity} is external, and is never loaded")
        inner = sum(sizes.get(other, 0) for other in re.findall(r"&([^&;]+);", value))
        sizes[entity] = len(value) + inner
        # Entities that are declared after their use can nest without showing in the sizes.
        if len(sizes) > MAX_ENTITIES:
            raise refuse(f"more than {MAX_ENTITIES:,} entities are declared")
        if sizes[entity] > MAX_ENTITY:
            raise refuse(f"the entity {entity} expands to more than {MAX_ENTITY:,} characters")

    parser.EntityDeclHandler = entity
    rest, depth, line = "", 0, 1
    for number, (piece, following) in enumerate(pairwise(chain(texts, [None]))):
        text = piece or ""
        if not number and (declaration := _DECLARATION.match(text)):
            text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
        if "\r" in text:  # XML reads all line ends alike, which the RDF parser does not.
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        try:
            parser.Parse(text, following is None)
        except expat.ExpatError as error:
            problem = "the file is truncated" if _at_end(error) else expat.ErrorString(error.code)
            raise InputError(
                name, f"this is not well-formed XML: {problem}", error.lineno
            ) from error
        text, rest = (rest + text, "") if following is None else _complete(rest + text)
        # The RDF parser stumbles over comments, CDATA and single quotes, which are valid XML.
        text = _COMMENT_OR_CDATA.sub(_plain_text, text if number else _with_sound_root(text))
        depth = _depth(text.encode(), depth, name, line)
        line += text.count("\n")
        yield _SINGLE_QUOTED.sub(r'\1"\2"', text) if sizes else text


def _complete(text: str) -> tuple[str, str]:
    """The text before a tag, comment or CDATA section that may go on, and the rest."""
    end = max((found.end() for found in _COMMENT_OR_CDATA.finditer(text)), default=0)
    unclosed = re.compile(r"<!(?:--|\[CDATA\[)").search(text, end)
    cut = unclosed.start() if unclosed else max(text.rfind("<"), end)
    return text[:cut], text[cut:]


def _with_sound_root(text: str) -> str:
    if not _DEFAULT_NAMESPACE.search(text):
        text = _BARE_ALIGNMENT.sub(f'<Alignment xmlns="{ALIGN}"', text, count=1)
    if root := _ROOT.search(text):  # AML puts an attribute there that RDF/XML does not allow
        text = text.replace(root[0], _BARE_ATTRIBUTE.sub("", root[0]), 1)
    return text


def _depth(xml: bytes, depth: int, name: str, line: int) -> int:
    """How many elements are open after XML that has no comments, and begins in that line."""
    data = np.frombuffer(xml + b" ", np.uint8)
    starts = np.flatnonzero(data == ord("<"))
    seconds = data[starts + 1]
    steps = np.where(seconds == ord("/"), -1, ~np.isin(seconds, list(b"!?")))
    ends = np.flatnonzero(data == ord(">"))
    ends = np.append(ends, len(xml))[np.searchsorted(ends, starts)]
    depths = depth + np.cumsum(steps - (data[ends - 1] == ord("/")))
    for start in starts[depths > MAX_DEPTH]:
        problem = f"elements are nested more than {MAX_DEPTH} deep"
        raise InputError(name, problem, line + xml.count(b"\n", 0, start))
    return int(depths[-1]) if len(depths) else depth


def writable_xml(text: str) -> str:
    """Mends or refuses what the RDF serializer writes although XML cannot hold it."""
    if found := re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", text):
        raise ValueError(f"a text has the control character U+{ord(found[0]):04X}; write .ttl")
    if found := re.search('<oxprefix: xmlns:oxprefix="([^"]*)"', text):
        raise ValueError(f"the IRI {found[1]} does not end in a name; write .ttl")
    return text.replace("\r", "&#13;")


def _plain_text(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n") if found[1] is None else html.escape(found[1], False)


def _at_end(error: expat.ExpatError) -> bool:
    endings = expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN
    return expat.ErrorString(error.code) in endings


def check_turtle(text: str, name: str, is_start: bool = True) -> None:
    """Refuse triple terms that would overflow the parser's stack. Other brackets cannot."""
    if text.count("<<") <= MAX_DEPTH:
        return
    depth = 0
    for token in _TURTLE_TOKEN.finditer(text):
        depth = max(depth + bool(token[1]) - bool(token[2]), 0)
        if depth > MAX_DEPTH:
            problem = f"triple terms are nested more than {MAX_DEPTH} deep"
            raise InputError(name, problem, is_start * (text.count("\n", 0, token.start()) + 1))


def check_json_ld(text: str, name: str) -> None:
    """Also refuse a context in which each term is defined by the next, at great length."""
    check_json(text, name)
    decoder, end = json.JSONDecoder(object_pairs_hook=partial(_definitions, name), parse_int=str), 0
    while found := _CONTEXT.search(text, end):
        try:
            _, end = decoder.raw_decode(text, found.end())
        except ValueError:  # The RDF parser stops there too, and says why.
            return


def _definitions(name: str, members: list[tuple[str, object]]) -> tuple[str, ...]:
    """Checks one object within a context, and gives the texts by which it may define a term."""
    if len(members) > MAX_DEPTH:
        terms = {key for key, _ in members if not key.startswith("@")}
        order: TopologicalSorter[str] = TopologicalSorter()
        for key, value in members:
            texts = (key, *value) if isinstance(value, tuple) else (key, str(value))
            words = {word for text in texts for word in (text, text.partition(":")[0])}
            order.add(key, *(words & terms) - {key})
        with suppress(CycleError):  # which leaves the terms in the cycle undone
            order.prepare()
        undone = {key for key, _ in members}
        for _ in range(MAX_DEPTH):
            order.done(*(ready := order.get_ready()))
            undone.difference_update(ready)
        if undone:
            raise InputError(name, f"the terms of a context are nested more than {MAX_DEPTH} deep")
    return tuple(value for _, value in members if isinstance(value, str))


def check_json(text: str, name: str) -> None:
    """Refuse nesting that would overflow the parser's stack."""
    unescaped = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    signs = np.frombuffer(unescaped.translate(None, _NO_JSON_SIGN), np.uint8)
    is_quote = signs == ord('"')
    opens = np.isin(signs[~(is_quote | np.logical_xor.accumulate(is_quote))], list(b"[{"))
    if np.cumsum(np.where(opens, 1, -1)).max(initial=0) > MAX_DEPTH:
        raise InputError(name, f"the JSON is nested more than {MAX_DEPTH} deep")


def json_values(text: str, name: str) -> Iterator[Any]:
    """The values that follow each other in the text, with arrays unpacked."""
    check_json(text, name)
    decoder, end = json.JSONDecoder(parse_int=float), 0
    try:
        while (gap := _BLANKS.match(text, end)) and gap.end() < len(text):
            value, end = decoder.raw_decode(text, gap.end())
            yield from value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise InputError(name, f"this is not valid JSON: {error.msg}", error.lineno) from error
