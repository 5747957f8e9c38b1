"""The Alignment format, at level 0 or as EDOAL: read from its RDF graph, and written as nested XML.

The Alignment API keeps a foreign property only if it is a single literal, and writes it back
unescaped. So each of ours has its own name, and `&`, `<` and `>` in it are percent-encoded. In a
title or a name, which people read, they are replaced by their full-width forms.
"""

import hashlib
import html
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, reduce
from operator import and_, or_
from pathlib import Path
from urllib.parse import quote, unquote

import polars as pl

from skosalign.alignments.formats import clues, rows, settings
from skosalign.alignments.formats.links import UNSUPPORTED
from skosalign.core import provenance
from skosalign.core.alignment import COLUMNS, NUMBERS, Alignment
from skosalign.core.errors import InputError, Notice, SkosalignError
from skosalign.core.expression import MAX_BRANCHES, Expression, concepts_in, renamed
from skosalign.core.iris import (
    ALIGN,
    ALIGN_EXTENSION,
    DC,
    DCT,
    EDOAL,
    OURS,
    RDF,
    SKOS,
    XSD,
    choose_prefixes,
    full_name,
    is_iri,
    namespace,
    short_names,
)
from skosalign.core.messages import plain
from skosalign.core.rule import Rule
from skosalign.io.checksums import BLANK_CHECKSUM, CHECKSUM, with_checksum
from skosalign.io.rdf import Literal, Rdf, Term

#: The Alignment format has no sign for "~". This is MELT's word for it.
_RELATED = "Related"
_RELATIONS = {
    "equivalence": "=",
    "subsumedby": "<",
    "subsumes": ">",
    "related": "~",
    "close": "closeMatch",
}
_FULL_WIDTH = str.maketrans({sign: chr(ord(sign) + 0xFEE0) for sign in "&<>"})
_MAX_NESTING = 50
_STORED = pl.Schema({**COLUMNS, rows.CHECK: pl.String()})
#: How the names of the properties that give a record its subjects end.
_SUBJECT = re.compile(r"(subject\w*|about|topic|theme|keywords?|classification|genre\w*)$", re.I)
SUFFIXES = (".rdf", ".edoal", ".xml")
#: Rules or labels in one literal. It keeps well below libxml2's limit of 10 MB on a text.
_CHUNK = 2_000


#: Other tools often leave the "#" out of the two namespaces.
_KNOWN = re.compile(f"{re.escape(ALIGN)}?|{re.escape(EDOAL)}?|{re.escape(RDF)}")
_CREDITS = {
    "title": (DCT + "title", DC + "title"),
    "creator": (DCT + "creator", DC + "creator"),
    "licence": (DCT + "license", DCT + "rights", DC + "rights"),
    "method": (ALIGN_EXTENSION + "method", ALIGN_EXTENSION[:-1] + "method", "method"),
}


class _UnsupportedError(Exception):
    """The cell says something that is not a rule about subjects."""


def holds_alignment(rdf: Rdf) -> bool:
    """Whether the graph describes an alignment."""
    return bool(_alignments(rdf))


def _alignments(rdf: Rdf) -> set[str]:
    return rdf.instances(ALIGN + "Alignment", ALIGN[:-1] + "Alignment")


def read(rdf: Rdf) -> Alignment:
    """The cells, and whatever skosalign has stored beside them."""
    if len(heads := _alignments(rdf)) != 1:
        raise InputError(rdf.name, f"it holds {len(heads)} alignments, where one is expected")
    head = heads.pop()
    own = {
        predicate.removeprefix(OURS): unquote(value.value)
        for predicate in sorted(rdf.by_predicate)
        if predicate.startswith(OURS)
        for subject, value in rdf.literals(predicate)
        if subject == head
    }
    settings.check_version(own, rdf.name)
    prefixes = settings.prefixes(own)

    graph = _Graph(rdf, own.get("property", ""))
    cells, unsupported = [], []
    for cell in graph.cells():
        try:
            cells.append(graph.row(cell))
        except _UnsupportedError:
            unsupported.append(cell)
    texts = pl.DataFrame(cells, schema=dict.fromkeys(_STORED, pl.String), orient="row")
    try:
        weak, fields = _weak_rules(own), dict(_texts(own, "fields", prefixes))
        below = _clue_rows(own)
        labels = {c: plain(label) for c, label in _texts(own, "labels", prefixes)}
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(
            rdf.name, "the weak rules, clues or labels stored in it are damaged"
        ) from error
    texts = pl.concat([texts, weak]).with_columns(line=None)
    rules, _, edits = rows.with_edits(rows.read_rules(texts, prefixes, rdf.name), texts, rdf.name)
    alignment = rows.assemble(rules, labels, fields)
    if not own:
        own = graph.settings(head)
    skipped = (Notice(UNSUPPORTED, len(unsupported)),) if unsupported else ()
    notices = rdf.notices + skipped + edits + alignment.notices
    alignment = replace(settings.apply(own, alignment, rdf.name), notices=notices)
    return clues.read(below, prefixes, rdf.name).added_to(alignment)


def _clue_rows(own: Mapping[str, str]) -> pl.DataFrame:
    parts = (json.loads(own[f"clues-{n + 1}"]) for n in range(int(own.get("clue-parts", 0))))
    return pl.concat([clues.ROWS.to_frame(), *(pl.DataFrame(part, clues.ROWS) for part in parts)])


def _weak_rules(own: Mapping[str, str]) -> pl.DataFrame:
    parts = (json.loads(text) for key, text in own.items() if re.fullmatch(r"weak-\d+", key))
    table = pl.concat(
        [_STORED.to_frame(), *(pl.DataFrame(part, schema_overrides=_STORED) for part in parts)],
        how="diagonal",
    )
    if len(table) != int(own.get("weak-rules", 0)):
        raise ValueError("some are missing")
    return table.select(_STORED.names()).cast(pl.String).fill_null("")


def _texts(
    own: Mapping[str, str], kind: str, prefixes: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    for key, text in own.items():
        if re.fullmatch(rf"{kind}-\d+", key):
            for name, label in json.loads(text).items():
                yield full_name(name, prefixes) or name, label.strip()


class _Graph:
    """The statements by the local name of their predicate."""

    def __init__(self, rdf: Rdf, property: str) -> None:
        self._name, self._property = rdf.name, property
        self._values: dict[str, dict[str, Term]] = defaultdict(dict)
        for predicate, pairs in rdf.by_predicate.items():
            self._values[_KNOWN.sub("", predicate, count=1)].update(pairs)
        self._mapped = [cell for ns in (ALIGN, ALIGN[:-1]) for _, cell in rdf.links(ns + "map")]
        self._read: dict[str, Expression] = {}
        self._restricted: Counter[str] = Counter()
        self._attributes = set(self._values["onAttribute"].values())

    def cells(self) -> list[str]:
        """Whatever is typed as a cell, or stands in the place of one."""
        typed = [n for n, kind in self._values["type"].items() if _local(kind) == "Cell"]
        return list(dict.fromkeys([*typed, *self._mapped]))

    def settings(self, head: str) -> dict[str, str]:
        """What another tool's header says, and the subject property of the cells read so far."""
        found = {"source": self._text(head, "onto1"), "target": self._text(head, "onto2")}
        # A file on its author's disk names no vocabulary.
        found = {k: iri for k, iri in found.items() if is_iri(iri) and not iri.startswith("file:")}
        for key, properties in _CREDITS.items():
            texts = (self._text(head, property) for property in properties)
            found[key] = next((text for text in texts if text and not text.startswith("_:")), "")
        if self._restricted:
            found["property"] = self._restricted.most_common(1)[0][0]
        return found

    def row(self, cell: str) -> list[str]:
        """The rule of the cell, as the texts of `_STORED`."""
        try:
            left, right = (self._side(self._node(cell, e)) for e in ("entity1", "entity2"))
        except SkosalignError as error:
            raise InputError(self._name, f"in the cell {cell}, {error}") from error
        relation = self._text(cell, "relation") or "="
        relation = _RELATIONS.get(relation.lower(), relation)
        if not Rule(left, relation, right).applicable:
            raise _UnsupportedError
        name = relation.removeprefix(namespace(relation))
        if mark := provenance.imported_reason(name):
            relation = rows.RELATIONS[name.lower()]
        numbers = (self._text(cell, OURS + name) for name in NUMBERS)
        return [
            _written(left),
            relation,
            _written(right),
            self._text(cell, "measure"),
            *numbers,
            unquote(self._text(cell, OURS + "reason")) or mark,
            self._text(cell, OURS + "accepted"),
            self._text(cell, OURS + rows.CHECK),
        ]

    def _node(self, subject: str, key: str) -> str:
        value = self._values[key].get(subject)
        return value if isinstance(value, str) else ""

    def _text(self, subject: str, key: str) -> str:
        value = self._values[key].get(subject, "")
        return (value.value if isinstance(value, Literal) else value).strip()

    def _side(self, node: str, depth: int = 0) -> Expression:
        if depth > _MAX_NESTING:
            raise SkosalignError(f"operators are nested more than {_MAX_NESTING} deep")
        if node not in self._read:
            self._read[node] = self._expression(node, depth + 1)
        return self._read[node]

    def _expression(self, node: str, depth: int) -> Expression:
        if attribute := self._node(node, "onAttribute"):
            concept = self._node(node, "value")
            equals = _local(self._node(node, "comparator")) == "equals"
            if equals and concept and not concept.startswith("_:") and self._is_subject(attribute):
                self._restricted[attribute] += 1
                return Expression.of(concept)
            raise _UnsupportedError
        for operator, join in (("and", and_), ("or", or_), ("not", or_)):
            if operand := self._node(node, operator):
                parts = [self._side(part, depth) for part in self._members(operand)]
                if not parts:
                    raise _UnsupportedError
                joined: Expression = reduce(join, parts)
                return ~joined if operator == "not" else joined
        kind = _local(self._node(node, "type"))
        if not node or node.startswith("_:") or kind in ("Property", "Relation"):
            raise _UnsupportedError
        return Expression.of(node)

    def _is_subject(self, attribute: str) -> bool:
        """Another tool's property counts by its name, or by being the only one in the file."""
        if self._property or attribute.startswith("_:"):
            return attribute == self._property
        return len(self._attributes) == 1 or bool(_SUBJECT.search(attribute))

    def _members(self, node: str) -> Iterator[str]:
        """The members of a collection, or else the node itself."""
        if node not in self._values["first"] and node != RDF + "nil":
            yield node
            return
        for _ in range(MAX_BRANCHES):
            if node == RDF + "nil":
                return
            yield self._node(node, "first")
            node = self._node(node, "rest")
        raise SkosalignError(f"a collection has more than {MAX_BRANCHES:,} members")


@lru_cache(maxsize=1024)
def _local(term: Term) -> str:
    return _KNOWN.sub("", term, count=1) if isinstance(term, str) else ""


def _written(side: Expression) -> str:
    return side.words({c: f"<{c}>" for c in side.concepts})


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
    yield f"""\
<?xml version="1.0" encoding="utf-8"?>
<rdf:RDF xmlns="{ALIGN}"
  xmlns:edoal="{EDOAL}" xmlns:ext="{ALIGN_EXTENSION}"
  xmlns:rdf="{RDF}" xmlns:dct="{DCT}"
  xmlns:sa="{OURS}">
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
    bracketed = {c: f"<{c}>" for side in ("left", "right") for c in concepts_in(cells[side])}
    checks = _shortened(cells, bracketed)[rows.CHECK]
    for rule, check in zip(Alignment(cells), checks, strict=True):
        yield _cell(rule, check, alignment, iri, level0)
    for key, value in _own_properties(alignment, weak):
        yield f" <sa:{key}>{_safe(value)}</sa:{key}>\n"
    yield "</Alignment>\n</rdf:RDF>\n"


def _shortened(rules: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """The rules with their concepts named as the reader will name them, and with their checks."""
    rules = rules.with_columns(renamed(rules["left"], names), renamed(rules["right"], names))
    return rules.with_columns(rows.learned_checks(rules))


def _credit(key: str, text: str) -> str:
    """For other tools. skosalign reads the exact text from its own properties."""
    if is_iri(text) and "&" in text:  # Any other sign would make it another address.
        return f" <dct:{key} rdf:resource={quoteattr(text)}/>"
    return f" <dct:{key}>{text.translate(_FULL_WIDTH)}</dct:{key}>"


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def quoteattr(iri: str) -> str:
    return f'"{escape(iri)}"'


def _safe(text: str) -> str:
    return re.sub("[%&<>]", lambda match: quote(match[0]), text)


def _ontology(iri: str, concepts: list[str]) -> str:
    iri = iri or namespace(next(iter(concepts), OURS))
    return (
        f"<Ontology rdf:about={quoteattr(iri)}><location>{escape(iri)}</location><formalism>"
        f"<Formalism><name>SKOS</name><uri>{SKOS}</uri></Formalism></formalism></Ontology>"
    )


def _cell(rule: Rule, check: str | None, alignment: Alignment, base: str, level0: bool) -> str:
    def entity(tag: str, side: Expression) -> str:
        if level0:
            return f"<{tag} rdf:resource={quoteattr(str(side))}/>"
        return f"<{tag}>{_class(side, alignment.property)}</{tag}>"

    key = hashlib.sha256(f"{rule.left} {rule.relation} {rule.right}".encode()).hexdigest()[:20]
    words = re.sub("-(?=-)", "- ", rule.words(alignment.labels))  # "--" would end the comment
    evidence = "".join(
        f'\n  <sa:{name} rdf:datatype="{XSD}integer">{number}</sa:{name}>'
        for name in NUMBERS
        if (number := getattr(rule, name)) is not None
    )
    if check:
        evidence += f"\n  <sa:check>{check}</sa:check>"
    if rule.accepted:
        evidence += "\n  <sa:accepted>yes</sa:accepted>"
    if rule.reason:
        evidence += f"\n  <sa:reason>{_safe(rule.reason)}</sa:reason>"
    return f"""\
 <!-- {words} -->
 <map><Cell rdf:about="{base}#r{key}">
  {entity("entity1", rule.left)}
  {entity("entity2", rule.right)}
  <relation>{_RELATED if rule.relation == "~" else escape(rule.relation)}</relation>
  <measure rdf:datatype="{XSD}float">{rule.confidence}</measure>{evidence}
 </Cell></map>
"""


def _class(side: Expression, property: str) -> str:
    """The class of the records for which the side holds."""

    def having(concept: str) -> str:
        return (
            "<edoal:AttributeValueRestriction><edoal:onAttribute>"
            f"<edoal:Relation rdf:about={quoteattr(property)}/></edoal:onAttribute>"
            f'<edoal:comparator rdf:resource="{EDOAL}equals"/>'
            f"<edoal:value><edoal:Instance rdf:about={quoteattr(concept)}/></edoal:value>"
            "</edoal:AttributeValueRestriction>"
        )

    def lacking(concept: str) -> str:
        return f"<edoal:Class><edoal:not>{having(concept)}</edoal:not></edoal:Class>"

    def joined(operator: str, parts: list[str]) -> str:
        if len(parts) == 1:
            return parts[0]
        members = "".join(f"\n   {part}" for part in parts)
        return (
            f'<edoal:Class><edoal:{operator} rdf:parseType="Collection">{members}\n'
            f"  </edoal:{operator}></edoal:Class>"
        )

    branches = [[*map(having, needs), *map(lacking, excludes)] for needs, excludes in side.branches]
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
