"""Reads the Alignment format, at level 0 or as EDOAL, from its RDF graph."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, reduce
from operator import and_, or_
from urllib.parse import unquote

import polars as pl

from skosalign.alignments.formats import clues, rows, settings
from skosalign.alignments.formats.links import UNSUPPORTED
from skosalign.core import provenance
from skosalign.core.alignment import COLUMNS, NUMBERS, Alignment
from skosalign.core.errors import InputError, Notice, SkosalignError
from skosalign.core.expression import MAX_BRANCHES, Expression
from skosalign.core.iris import (
    ALIGN,
    ALIGN_EXTENSION,
    DC,
    DCT,
    EDOAL,
    OURS,
    RDF,
    full_name,
    is_iri,
    namespace,
)
from skosalign.core.messages import plain
from skosalign.core.rule import Rule
from skosalign.io.rdf import Literal, Rdf, Term

_RELATIONS = {
    "equivalence": "=",
    "subsumedby": "<",
    "subsumes": ">",
    "related": "~",
    "close": "closeMatch",
}
_MAX_NESTING = 50
WEAK = re.compile(r"weak-\d+")
_DAMAGE = ValueError, KeyError, TypeError, AttributeError, RecursionError, pl.exceptions.PolarsError
STORED = pl.Schema({**COLUMNS, rows.CHECK: pl.String()})
#: How the names of the properties that give a record its subjects end.
_SUBJECT = re.compile(r"(subject\w*|about|topic|theme|keywords?|classification|genre\w*)$", re.I)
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
        predicate.removeprefix(OURS): decoded(value.value)
        for predicate in sorted(rdf.by_predicate)
        if predicate.startswith(OURS)
        for subject, value in rdf.literals(predicate)
        if subject == head
    }
    settings.check_version(own, rdf.name)
    graph = _Graph(rdf, own.get("property", ""))
    cells, unsupported = [], []
    for cell in graph.cells():
        try:
            cells.append(graph.row(cell))
        except _UnsupportedError:
            unsupported.append(cell)
    texts = pl.DataFrame(cells, schema=dict.fromkeys(STORED, pl.String), orient="row")
    with damage(rdf.name):
        weak = [weak_rules(text) for key, text in own.items() if WEAK.fullmatch(key)]
    skipped = (Notice(UNSUPPORTED, len(unsupported)),) if unsupported else ()
    weak = [part.cast(pl.String).fill_null("") for part in weak]
    return assembled([texts], weak, own or graph.settings(head), rdf.name, rdf.notices + skipped)


def assembled(
    cells: list[pl.DataFrame],
    weak: list[pl.DataFrame],
    own: Mapping[str, str],
    name: str,
    notices: tuple[Notice, ...],
) -> Alignment:
    """The alignment of these rules and `own` properties. It takes the rules out of their lists."""
    prefixes = settings.prefixes(own)
    with damage(name):
        if sum(map(len, weak)) != int(own.get("weak-rules", 0)):
            raise ValueError("some are missing")
        below, fields = _clue_rows(own), dict(_texts(own, "fields", prefixes))
        labels = {c: plain(label) for c, label in _texts(own, "labels", prefixes)}
    cells += weak
    weak.clear()
    texts = rows.gathered(cells)
    rules = rows.read_rules(texts, prefixes, name)
    rules, texts, edits = rows.with_edits(rules, texts, name)
    del texts
    alignment = rows.assemble(rules, labels, fields)
    notices += edits + alignment.notices
    alignment = replace(settings.apply(own, alignment, name), notices=notices)
    return clues.read(below, prefixes, name).added_to(alignment)


@contextmanager
def damage(name: str) -> Iterator[None]:
    """Turns a failure to read our own properties into an error that names the file."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            name, "the weak rules, clues or labels stored in it are damaged"
        ) from error


def decoded(text: str) -> str:
    """The value of one of our own properties. Thousands of rules in it may have the sign <."""
    return unquote(text.replace("%3C", "<"))


def relation_of(text: str) -> tuple[str, str]:
    """The relation that a cell states, and the `reason` that this implies."""
    relation = _RELATIONS.get(text.lower(), text or "=")
    name = relation.removeprefix(namespace(relation))
    mark = provenance.imported_reason(name)
    return rows.RELATIONS[name.lower()] if mark else relation, mark


def _clue_rows(own: Mapping[str, str]) -> pl.DataFrame:
    parts = (json.loads(own[f"clues-{n + 1}"]) for n in range(int(own.get("clue-parts", 0))))
    return pl.concat([clues.ROWS.to_frame(), *(pl.DataFrame(part, clues.ROWS) for part in parts)])


def weak_rules(text: str) -> pl.DataFrame:
    """The rules in one of the properties that are named as in `WEAK`."""
    table = pl.DataFrame(json.loads(text), schema_overrides=STORED)
    columns = (name if name in table else pl.lit(None).alias(name) for name in STORED)
    return table.select(columns).cast(STORED).with_columns(pl.col(pl.String).fill_null(""))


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
        """The rule of the cell, as the texts of `STORED`."""
        try:
            left, right = (self._side(self._node(cell, e)) for e in ("entity1", "entity2"))
        except SkosalignError as error:
            raise InputError(self._name, f"in the cell {cell}, {error}") from error
        relation, mark = relation_of(self._text(cell, "relation"))
        if not Rule(left, relation, right).applicable:
            raise _UnsupportedError
        numbers = (self._text(cell, OURS + name) for name in NUMBERS)
        return [
            written(left),
            relation,
            written(right),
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


def written(side: Expression) -> str:
    return side.words({c: f"<{c}>" for c in side.concepts})
