"""JSKOS items with a `subject`: one a line, an array of them, or one alone."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from skosalign.core.errors import InputError
from skosalign.core.messages import plain
from skosalign.io import files, guards, json_text
from skosalign.io.fields import Field
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, Unfit, cut
from skosalign.records import description, marks
from skosalign.records.batch import (
    FINAL,
    MAKER,
    Origin,
    RecordFile,
    Subject,
    year_in,
)
from skosalign.records.formats import stream
from skosalign.records.formats.stream import Edit, Record
from skosalign.records.options import RecordOptions
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import Term

_SUFFIXES = (".ndjson", ".jsonl", ".json", ".jskos")
_SUBJECT = re.compile(rb'"subject"\s*:\s*\[\s*[{\]]')
_OTHER = re.compile(
    rb'"(@id|@graph|mappings)"\s*:|"from"\s*:\s*\{|"@context"\s*:(?!\s*"[^"]*jskos)'
)
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_LINES = re.compile(rb"\{[^\n]*+\n\s*\{|\{[^\n]*\}\s*\Z")


def open(source: Source, options: RecordOptions) -> RecordFile | None:
    """The file, if it is JSON with subjects, and is not other JSON-LD or mappings."""
    head = source.head.removeprefix(codecs.BOM_UTF8).lstrip()
    if not head.startswith((b"{", b"[")) or not _SUBJECT.search(head) or _OTHER.search(head):
        return None
    pieces = partial(cut, end=rb"\n") if _LINES.match(head) else _whole
    return stream.record_file(source, "JSKOS", _SUFFIXES, pieces, _Record)


def _whole(source: Source) -> Iterator[Piece]:
    """An array is read at once, since nothing marks where a damaged item would end."""
    text = files.decode(source.content(), source.name)
    guards.check_json(text, source.name)
    try:
        is_array = isinstance(json.loads(text), list)
    except ValueError as error:
        problem = f"this is not valid JSON: {getattr(error, 'msg', error)}"
        raise InputError(source.name, problem, getattr(error, "lineno", None)) from error
    at = 0
    for _, start, end in json_text.values(text) if is_array else [(None, 0, len(text))]:
        yield Piece(text[at:start].encode(), False)
        yield Piece(text[start:end].encode(), True)
        at = end
    yield Piece(text[at:].encode(), False)


class _Record(Record):
    def __init__(self, data: bytes) -> None:
        self.data, self._text = data, data.decode()
        item, rest = json_text.first_value(self._text)
        if rest.strip():
            raise Unfit("it is not valid JSON (Extra data)")
        if not isinstance(item, dict) or not isinstance(item.get("subject", []), list):
            raise Unfit("it is no JSON object with a list as its subject")
        self.id, self.title = _text(item.get("uri")), _text(item.get("prefLabel"))
        self.year = year_in(_text(item.get("issued")) or _text(item.get("startDate")))
        agents = (one for key in ("creator", "contributor") for one in _listed(item.get(key)))
        self.creator = description.joined(map(_name, agents))
        languages = _listed(item.get("languages") or item.get("language"))
        self.language = description.joined(map(_text, languages))
        self.subjects, marked = [], []
        for place, concept in enumerate(item.get("subject", [])):
            if not isinstance(concept, dict):
                continue
            if (subject := _subject(concept, place)).origin.is_ours:
                marked.append(marks.Marked(subject, _field(concept), _text(concept.get("_check"))))
            else:
                self.subjects.append(subject)
        self.subjects += marks.examined(marked)

    def edited(self, edit: Edit) -> bytes:
        """All but the list of subjects keeps its text, and so does each subject that stays."""
        start, end = json_text.span_of("subject", self._text)
        old = self._text[start:end]
        spans = [(0, 1), *((first, last) for _, first, last in json_text.values(old))]
        texts = [old[spans[n][1] : last] for n, (_, last) in enumerate(spans[1:])]
        kept = [re.sub(r"^\s*,", "", t) for n, t in enumerate(texts) if n not in edit.removed]
        concepts = [_concept(term, confidence, edit.final) for term, confidence in edit.added]
        new = [
            _ENCODER.encode(concept | {"_check": check})
            for concept, check in zip(
                concepts, marks.of_fields(list(map(_field, concepts))), strict=True
            )
        ]
        # JSKOS ends a list with null to say that it is incomplete.
        at = len(kept) - (bool(kept) and kept[-1].strip() == "null")
        subjects = "[" + ",".join(kept[:at] + new + kept[at:]) + old[spans[-1][1] :]
        return (self._text[:start] + subjects + self._text[end:]).encode()


def _text(value: object) -> str:
    """A text, or the first in a list of them, a language map or a set of concepts."""
    if not value:
        return ""
    if isinstance(value, dict):
        value = value.get("uri") or list(value.values())
    if isinstance(value, list):
        return _text(value[0])
    return plain(value) if isinstance(value, str) else ""


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _name(agent: object) -> str:
    return _text(isinstance(agent, dict) and agent.get("prefLabel")) or _text(agent)


def _subject(concept: dict[str, Any], place: int) -> Subject:
    iri = _text(concept.get("uri"))
    label, notation = _text(concept.get("prefLabel")), _text(concept.get("notation"))
    scheme = "" if iri else _text(concept.get("inScheme")) or _text(concept.get("_scheme"))
    key = _key(iri, label if iri else notation or label, scheme)
    if maker := _text(concept.get("_generator")):
        confidence = stream.confidence_in(str(concept.get("_confidence")))
        return Subject(key, place, Origin.of_maker(maker), confidence)
    return Subject(key, place)


@lru_cache(2**15)
def _key(iri: str, text: str, scheme: str) -> str:
    return Field.text(("0", iri), ("a", text), ("2", scheme)).key


def _field(concept: dict[str, Any]) -> Field:
    """What is checked. A program may well add a label to a concept that has an IRI."""
    iri, notation = _text(concept.get("uri")), _text(concept.get("notation"))
    return Field.text(("0", iri), ("a", notation)) if iri else Field.parse(_subject(concept, 0).key)


def _concept(term: Term, confidence: float, final: bool) -> dict[str, object]:
    concept: dict[str, object] = {"uri": term.iri} if term.iri else {}
    if term.notation:
        concept["notation"] = [term.notation]
    if term.label and not term.iri:
        concept["prefLabel"] = {"und": term.label}
    if term.scheme and not term.iri:
        is_iri = schemes.is_prefix(term.scheme)
        concept |= {"inScheme": [{"uri": term.scheme}]} if is_iri else {"_scheme": term.scheme}
    return concept | {"_generator": FINAL if final else MAKER, "_confidence": confidence}
