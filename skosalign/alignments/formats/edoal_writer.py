"""Writes the Alignment format, at level 0 or as EDOAL, as nested XML.

The Alignment API keeps a foreign property only if it is a single literal, and writes it back
unescaped. So each of ours has its own name, and `&`, `<` and `>` in it are percent-encoded. In a
title or a name, which people read, they are replaced by their full-width forms.
"""

import hashlib
import html
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

import polars as pl

from skosalign.alignments.formats import clues, rows, settings
from skosalign.core import provenance
from skosalign.core.alignment import NUMBERS, Alignment
from skosalign.core.expression import Expression, coded, concepts_in, renamed
from skosalign.core.iris import (
    ALIGN,
    ALIGN_EXTENSION,
    DCT,
    EDOAL,
    OURS,
    RDF,
    SKOS,
    XSD,
    choose_prefixes,
    is_iri,
    namespace,
    short_names,
)
from skosalign.io.checksums import BLANK_CHECKSUM, CHECKSUM, with_checksum

SUFFIXES = (".rdf", ".edoal", ".xml")
#: The Alignment format has no sign for "~". This is MELT's word for it.
_RELATED = "Related"
_FULL_WIDTH = str.maketrans({sign: chr(ord(sign) + 0xFEE0) for sign in "&<>"})
#: Rules or labels in one literal. It keeps well below libxml2's limit of 10 MB on a text.
_CHUNK = 2_000

# The layout, by which `edoal_lines` reads the file again.
START = f"""\
<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="{ALIGN}"
  xmlns:edoal="{EDOAL}" xmlns:ext="{ALIGN_EXTENSION}"
  xmlns:rdf="{RDF}" xmlns:dct="{DCT}"
  xmlns:sa="{OURS}">
"""
END = "</Alignment>\n</rdf:RDF>\n"
CELL = f"""\
 <map><Cell rdf:about="{{}}">
  {{}}
  {{}}
  <relation>{{}}</relation>
  <measure rdf:datatype="{XSD}float">{{}}</measure>{{}}
 </Cell></map>
"""
#: What a cell may have beside its rule.
EVIDENCE = {
    **{n: f'\n  <sa:{n} rdf:datatype="{XSD}integer">{{}}</sa:{n}>' for n in NUMBERS},
    **{n: f"\n  <sa:{n}>{{}}</sa:{n}>" for n in (rows.CHECK, "accepted", "reason")},
}
HAVING = (
    "<edoal:AttributeValueRestriction><edoal:onAttribute>"
    '<edoal:Relation rdf:about="{}"/></edoal:onAttribute>'
    f'<edoal:comparator rdf:resource="{EDOAL}equals"/>'
    '<edoal:value><edoal:Instance rdf:about="{}"/></edoal:value>'
    "</edoal:AttributeValueRestriction>"
)
LACKING = "<edoal:Class><edoal:not>{}</edoal:not></edoal:Class>"
JOINED = '<edoal:Class><edoal:{} rdf:parseType="Collection">{}\n  </edoal:{}></edoal:Class>'
MEMBER = "\n   "


def files(rules: Alignment, path: Path) -> dict[Path, Iterable[bytes]]:
    return {path: write(rules)}


def level0_files(rules: Alignment, path: Path) -> dict[Path, Iterable[bytes]]:
    return {path: write(rules, level0=True)}


def write(
    alignment: Alignment, is_cell: pl.Series | None = None, *, level0: bool = False
) -> Iterator[bytes]:
    """Rules that are not marked as cells go into our own namespace, where no other tool looks."""
    return with_checksum(_lines(alignment, is_cell, level0))


def _lines(alignment: Alignment, is_cell: pl.Series | None, level0: bool) -> Iterator[str]:
    from importlib.metadata import version  # slow to import

    cells, weak = alignment.table, alignment.table.clear()
    if is_cell is not None:
        cells, weak = cells.filter(is_cell), cells.filter(~is_cell)
    iri = provenance.identifier(alignment)
    credits = {
        "title": alignment.title,
        "creator": alignment.creator or "skosalign",
        "license": alignment.licence,
    }
    header = "\n".join(_credit(key, text) for key, text in credits.items() if text)
    yield f"""{START}\
<Alignment rdf:about="{iri}">
 <xml>yes</xml>
 <level>{"0" if level0 else "2EDOAL"}</level>
 <type>**</type>
{header}
 <ext:method>{_safe(provenance.tool(alignment) or "skosalign")}</ext:method>
 <ext:methodVersion>{version("skosalign")}</ext:methodVersion>
 <onto1>{_ontology(alignment.source.iri, alignment.source_concepts)}</onto1>
 <onto2>{_ontology(alignment.target.iri, alignment.target_concepts)}</onto2>
"""
    for part in cells.iter_slices(_CHUNK):
        yield _cells(part, alignment, iri, level0)
    for key, value in _own_properties(alignment, weak):
        yield f" <sa:{key}>{_safe(value)}</sa:{key}>\n"
    yield END


def _shortened(rules: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """The rules with their concepts named as the reader will name them, and with their checks."""
    rules = rules.with_columns(renamed(rules["left"], names), renamed(rules["right"], names))
    return rules.with_columns(rows.learned_checks(rules))


def _credit(key: str, text: str) -> str:
    """For other tools. skosalign reads the exact text from its own properties."""
    if is_iri(text) and "&" in text:  # Any other sign would make it another address.
        return f' <dct:{key} rdf:resource="{_escaped(text)}"/>'
    return f" <dct:{key}>{text.translate(_FULL_WIDTH)}</dct:{key}>"


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _safe(text: str) -> str:
    for sign in "%&<>":
        text = text.replace(sign, quote(sign))
    return text


def _ontology(iri: str, concepts: list[str]) -> str:
    iri = _escaped(iri or namespace(next(iter(concepts), OURS)))
    return (
        f'<Ontology rdf:about="{iri}"><location>{iri}</location><formalism>'
        f"<Formalism><name>SKOS</name><uri>{SKOS}</uri></Formalism></formalism></Ontology>"
    )


def _cells(rules: pl.DataFrame, alignment: Alignment, base: str, level0: bool) -> str:
    property = _escaped(alignment.property)

    def side(name: str, tag: str) -> list[pl.Series]:
        """The entities and the words. Each distinct side is worked out once."""
        texts, codes = coded(rules[name])
        sides = list(map(Expression.parse, texts))
        entities = [f'<{tag} rdf:resource="{_escaped(text)}"/>' for text in texts if level0]
        entities = entities or [f"<{tag}>{_class(one, property)}</{tag}>" for one in sides]
        words = [one.words(alignment.labels) for one in sides]
        return [pl.Series(column).gather(codes) for column in (entities, words)]

    (first, left), (second, right) = side("left", "entity1"), side("right", "entity2")
    relation = rules["relation"]
    words = left + " " + relation.replace("<", "→") + " " + right
    for _ in range(2):  # "--" would end the comment
        words = words.str.replace_all("--", "- -", literal=True)
    identities = rules["left"] + " " + relation + " " + rules["right"]
    keys = [hashlib.sha256(text.encode()).hexdigest()[:20] for text in identities.to_list()]
    bracketed = {c: f"<{c}>" for name in ("left", "right") for c in concepts_in(rules[name])}
    reasons = [_safe(text) if text else None for text in rules["reason"].to_list()]
    evidence = _shortened(rules, bracketed).with_columns(
        accepted=pl.when("accepted").then(pl.lit("yes")), reason=pl.Series(reasons, dtype=pl.String)
    )
    signs = {text: _RELATED if text == "~" else _escaped(text) for text in relation.unique()}
    measures = pl.Series(map(str, rules["confidence"].to_list()))
    columns = words, f"{base}#r" + pl.Series(keys), first, second, relation.replace(signs), measures
    known = pl.concat_str((pl.format(form, n) for n, form in EVIDENCE.items()), ignore_nulls=True)
    cells = pl.format(" <!-- {} -->\n" + CELL, *map(pl.lit, columns), known)
    return str(evidence.select(cells.str.join()).item())


def _class(side: Expression, property: str) -> str:
    """The class of the records for which the side holds."""

    def having(concept: str) -> str:
        return HAVING.format(property, _escaped(concept))

    def joined(operator: str, parts: list[str]) -> str:
        if len(parts) == 1:
            return parts[0]
        return JOINED.format(operator, MEMBER + MEMBER.join(parts), operator)

    branches = [
        [*map(having, needs), *(LACKING.format(having(c)) for c in excludes)]
        for needs, excludes in side.branches
    ]
    return joined("or", [joined("and", branch) for branch in branches])


def _own_properties(alignment: Alignment, weak: pl.DataFrame) -> Iterator[tuple[str, str]]:
    def compact(value: object) -> str:
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

    concepts = [*alignment.source_concepts, *alignment.target_concepts]
    prefixes = choose_prefixes(concepts)
    names = short_names(concepts, prefixes)
    yield from settings.write(alignment, prefixes).items()
    yield CHECKSUM, BLANK_CHECKSUM
    for kind, texts in (("labels", alignment.labels), ("fields", alignment.fields)):
        named = [(names[c], text) for c, text in sorted(texts.items()) if c in names]
        for number, start in enumerate(range(0, len(named), _CHUNK), 1):
            yield f"{kind}-{number}", compact(dict(named[start : start + _CHUNK]))
    if parts := list(clues.write(alignment, prefixes).iter_slices(_CHUNK)):
        yield "clue-parts", str(len(parts))
        for number, part in enumerate(parts, 1):
            yield f"clues-{number}", compact(part.to_dict(as_series=False))
    if len(weak):
        yield "weak-rules", str(len(weak))
        for number, part in enumerate(_shortened(weak, names).iter_slices(_CHUNK), 1):
            yield (
                f"weak-{number}",
                compact({column.name: column.to_list() for column in part if column.count()}),
            )
