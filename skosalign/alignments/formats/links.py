"""Collects the mappings that a reader of SKOS, SSSOM or JSKOS finds, and makes rules of them."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import polars as pl

from skosalign.alignments.formats import rows
from skosalign.core import provenance
from skosalign.core.alignment import Alignment
from skosalign.core.errors import Notice
from skosalign.core.iris import OWL, RDFS, SKOS, SSSOM, is_iri, main_namespace, namespace
from skosalign.core.messages import plain
from skosalign.core.vocabulary import Scheme

UNSUPPORTED = "Cells that are not subject rules, skipped"
NO_COUNTERPART = "Cells that say that a concept has no counterpart, skipped"
_RELATIONS = {SKOS + name: relation for name, relation in provenance.RELATIONS.items()} | {
    OWL + "equivalentClass": "=",
    OWL + "sameAs": "=",
    RDFS + "subClassOf": "<",
    SSSOM + "superClassOf": ">",
}
_FIELDS = ("left", "relation", "right", "confidence", "reason")


@lru_cache(1024)
def _reason(property: str, justification: str, method: str) -> str:
    how = provenance.Justification.named(justification.removeprefix(namespace(justification)))
    return provenance.imported_reason(property.removeprefix(SKOS), how, method)


@dataclass
class Links:
    """The mappings of the file `name`, which `method` made."""

    name: str
    method: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)
    unmapped: list[str] = field(default_factory=list)
    _rows: list[tuple[str | int | None, ...]] = field(default_factory=list)

    def add(
        self,
        left: str,
        property: str,
        right: str,
        *,
        confidence: str = "",
        justification: str = "",
        negated: bool = False,
        line: int | None = None,
    ) -> None:
        """The sides are <IRIs>, joined by AND or OR. An unknown property never fires."""
        relation = "not " * negated + _RELATIONS.get(property, property)
        reason = _reason(property, justification, self.method)
        self._rows.append((left, relation, right, confidence, reason, line))

    def alignment(
        self,
        *,
        source: str = "",
        target: str = "",
        title: str = "",
        creator: str = "",
        licence: str = "",
        notices: tuple[Notice, ...] = (),
    ) -> Alignment:
        schema = pl.Schema({**dict.fromkeys(_FIELDS, pl.String()), "line": pl.Int64()})
        texts = pl.DataFrame(self._rows, schema, orient="row")
        labels = {iri: text for iri, label in self.labels.items() if (text := plain(label))}
        rules = rows.assemble(rows.read_rules(texts, {}, self.name), labels)
        return replace(
            rules,
            source=Scheme(source if is_iri(source) else main_namespace(rules.source_concepts)),
            target=Scheme(target if is_iri(target) else main_namespace(rules.target_concepts)),
            method=plain(self.method),
            title=plain(title),
            creator=plain(creator),
            licence=plain(licence),
            notices=(
                *notices,
                *Notice.of(UNSUPPORTED, self.unsupported),
                *Notice.of(NO_COUNTERPART, self.unmapped),
                *rules.notices,
            ),
        )
