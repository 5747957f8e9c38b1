"""Reads and writes JSKOS mappings: an array, one mapping a line, or a concordance."""

import json
from collections.abc import Iterable
from functools import cache
from itertools import chain, starmap
from pathlib import Path
from typing import Any

from skosalign.alignments.formats.links import Links
from skosalign.core import provenance
from skosalign.core.alignment import Alignment
from skosalign.core.errors import InputError
from skosalign.core.expression import Expression
from skosalign.core.iris import SEMAPV, SKOS, is_iri, main_namespace, mended
from skosalign.core.messages import plain
from skosalign.core.rule import Rule
from skosalign.core.vocabulary import Text, preferred
from skosalign.io import guards
from skosalign.io.checksums import BLANK_CHECKSUM, with_checksum
from skosalign.io.detect import Mappings
from skosalign.io.files import suffix

SUFFIXES = (".json", ".ndjson", ".jsonl")
_json = json.JSONEncoder(ensure_ascii=False).encode
_BUNDLES = {"memberSet": " AND ", "memberList": " AND ", "memberChoice": " OR "}


def files(rules: Alignment, path: Path) -> dict[Path, Iterable[bytes]]:
    """Each side must be all AND or all OR. Every mapping has a line of its own."""

    def item(iri: str, label: str = "") -> dict[str, Any]:
        return _without_empty(uri=iri, prefLabel=label and {"und": label})

    def credit(text: str) -> list[dict[str, Any]]:
        return [item(text) if is_iri(text) else item("", text)] if text else []

    @cache
    def bundle(side: Expression) -> str:
        members = [item(c, rules.labels.get(c, "")) for c in side.needed]
        return _json({"memberChoice" if side.has_or else "memberSet": members})

    schemes = {
        "fromScheme": item(rules.source.iri or main_namespace(rules.source_concepts)),
        "toScheme": item(rules.target.iri or main_namespace(rules.target_concepts)),
    }
    # JSKOS gives neither a mapping nor its reference to a concordance a field for the licence.
    concordance = _without_empty(
        **item(provenance.identifier(rules), rules.title),
        _license=credit(rules.licence),
        _method=provenance.tool(rules),
    )
    rated = (rules.table["confidence"] < 1).any()
    shared = _without_empty(**schemes, creator=credit(rules.creator), partOf=[concordance])
    end = f", {_json(shared)[1:-1]}"

    def line(number: int, rule: Rule) -> str:
        relevance = provenance.confidence(rule) if rated else None
        return "".join(
            (
                f'{{"type": ["{SKOS}{provenance.predicate(rule)}"], ',
                f'"from": {bundle(rule.left)}, "to": {bundle(rule.right)}, ',
                "" if relevance is None else f'"mappingRelevance": {relevance}, ',
                f'"justification": "{SEMAPV}{provenance.justification(rule, rules).value}"{end}',
                "}" if number else f', "_checksum": "{BLANK_CHECKSUM}"}}',
            )
        )

    lines = starmap(line, enumerate(sorted(rules, key=lambda r: (str(r.left), str(r.right)))))
    if suffix(path) in SUFFIXES[1:]:
        return {path: with_checksum(text + "\n" for text in lines)}
    parted = (",\n" * bool(number) + text for number, text in enumerate(lines))
    return {path: with_checksum(chain(["[\n"], parted, ["\n]\n"]))}


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value not in (None, "", [])}


def holds_alignment(document: Mappings) -> bool:
    return document.format == "jskos"


def read(document: Mappings) -> Alignment:
    text, name = document.text, document.name
    mappings: list[Any] = []
    concordance = None
    for value in guards.json_values(text, name):
        if isinstance(inner := _at(value, "mappings"), list) and "from" not in value:
            concordance = value
            mappings += filter(None, inner)
        else:
            mappings.append(value)
    if not any(_at(mapping, "from") is not None for mapping in mappings):
        raise InputError(name, "it holds no JSKOS mapping")
    first = mappings[0]
    concordance = concordance or _at(first, "partOf", 0)
    links = Links(name, _text(concordance, "_method"))
    for number, mapping in enumerate(mappings, 1):
        _add(links, mapping, f"mapping {number}")
    creator = _at(concordance, "creator", 0) or _at(first, "creator", 0)
    licence = _at(concordance, "license", 0) or _at(concordance, "_license", 0)
    return links.alignment(
        source=_text(first, "fromScheme", "uri") or _text(concordance, "fromScheme", "uri"),
        target=_text(first, "toScheme", "uri") or _text(concordance, "toScheme", "uri"),
        title=_label(concordance),
        creator=_label(creator) or _text(creator, "uri"),
        licence=_text(licence, "uri") or _label(licence),
    )


def _at(value: Any, *path: str | int) -> Any:
    """What lies at the path, or None if the JSON has another shape."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and value else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _text(value: Any, *path: str | int) -> str:
    return plain(found) if isinstance(found := _at(value, *path), str) else ""


def _label(item: Any) -> str:
    labels = _at(item, "prefLabel")
    tags = sorted(labels) if isinstance(labels, dict) else []
    if len(tags) == 1:
        return _text(labels, tags[0])
    return preferred(tuple(Text(text, tag) for tag in tags if (text := _text(labels, tag))), "en")


def _add(links: Links, mapping: Any, place: str) -> None:
    left, right = (_side(_at(mapping, key), links) for key in ("from", "to"))
    if left is None or right is None or not (left or right):
        links.unsupported.append(f"{links.name}, {place}")
        return
    if not (left and right):
        links.unmapped.append(left or right)
        return
    relevance = mapping.get("mappingRelevance")
    if relevance is not None and not (isinstance(relevance, float) and 0 <= relevance <= 1):
        raise InputError(links.name, f"in {place}, mappingRelevance must be a number from 0 to 1")
    links.add(
        left,
        _text(mapping, "type", 0) or _text(mapping, "type") or SKOS + "mappingRelation",
        right,
        confidence="" if relevance is None else str(relevance),
        justification=_text(mapping, "justification"),
    )


def _side(bundle: Any, links: Links) -> str | None:
    """Empty for no concept; None where a concept has no IRI, or the bundle no plain meaning."""
    if not isinstance(bundle, dict):
        return None
    keys = [key for key in bundle if key.startswith("member") and bundle[key]]
    if not keys:
        return ""
    if len(keys) > 1 or keys[0] not in _BUNDLES or not isinstance(bundle[keys[0]], list):
        return None
    iris = []
    for member in bundle[keys[0]]:
        if (iri := mended(_text(member, "uri"))) is None:
            return None
        iris.append(f"<{iri}>")
        if label := _label(member):
            links.labels[iri] = label
    return _BUNDLES[keys[0]].join(iris)
