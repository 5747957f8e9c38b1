"""What `translate` and `evaluate` both need before they start."""

from collections.abc import Sequence

import polars as pl

from skosalign.api import reading
from skosalign.api.reading import AlignmentInput
from skosalign.core.alignment import Alignment
from skosalign.core.expression import terms
from skosalign.core.problems import Notice, SkosalignError
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.formats.documents import Document
from skosalign.formats.subjects import Scope


def prepare(
    alignment: AlignmentInput,
    documents: Sequence[Document],
    source: Vocabulary | None,
    target: Vocabulary | None,
    source_scheme: str,
    target_scheme: str,
    property: str | None,
) -> tuple[Alignment, Records]:
    """The rules and the records. Unless the user tells the concepts apart, the alignment does."""
    rules = reading.read_alignment(alignment)
    if not len(rules):
        raise SkosalignError("the alignment has no rule about subjects")
    scopes = (
        reading.scope(source, source_scheme)
        or Scope(set(rules.source_concepts), rules.source.prefix),
        reading.scope(target, target_scheme)
        or Scope(set(rules.target_concepts), rules.target.prefix),
    )
    records = reading.records_in(documents, *scopes, property or rules.property)
    if source is not None:
        gone = [iri for iri in rules.source_concepts if iri not in source.concepts]
        rules = _without(rules, "left", gone, "are not in the source vocabulary")
    if target is not None:
        current = {iri for iri, concept in target.concepts.items() if not concept.deprecated}
        gone = [iri for iri in rules.target_concepts if iri not in current]
        rules = _without(rules, "right", gone, "are deprecated or not in the target vocabulary")
    return rules, records


def _without(alignment: Alignment, side: str, concepts: list[str], reason: str) -> Alignment:
    if not concepts:
        return alignment
    affected = terms(alignment.table[side]).filter(pl.col("concept").is_in(concepts))["side"]
    kept = alignment.table.filter(
        ~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(affected.implode())
    )
    if kept.is_empty():
        raise SkosalignError(f"all rules name concepts that {reason}; are the two swapped?")
    reading.report(Notice.of(f"Concepts that {reason}, whose rules do not fire", concepts))
    return alignment.with_table(kept)
