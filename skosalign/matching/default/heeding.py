"""Lets reviewers' verdicts on some pairs bear on the choice among the others."""

from collections.abc import Iterable

import polars as pl

from skosalign.matching.default import structure
from skosalign.matching.default.choice import SAME, SURELY_SAME
from skosalign.matching.default.evidence import Evidence
from skosalign.matching.judged import Judged, Pair


def supported(evidence: Evidence, judged: Judged) -> pl.DataFrame:
    """The pairs, with accepted equivalents vouching for their neighbours in the hierarchy."""
    if not judged.same:
        return evidence.pairs
    anchors = _numbered(evidence, judged.same)
    more = structure.support(evidence.source, evidence.target, evidence.pairs, anchors)
    pairs = evidence.pairs.join(more, on=["a", "b"], how="left", maintain_order="left")
    best = pl.max_horizontal("structure", "structure_right")
    return pairs.with_columns(structure=best).drop("structure_right")


def settled(evidence: Evidence, scored: pl.DataFrame, judged: Judged) -> pl.DataFrame:
    """Accepted equivalents take their concepts first, and rejected pairs make way for the next."""
    if not any(judged):
        return scored

    def among(pairs: Iterable[Pair]) -> pl.Expr:
        return pl.struct("a", "b").is_in(_numbered(evidence, pairs).to_struct().implode())

    closed = {*judged.lone, *(source for source, _ in judged.same)}
    out = among(judged.apart | judged.linked) | pl.col("a").is_in(
        [place for iri, place in evidence.source.position.items() if iri in closed]
    )
    return scored.with_columns(
        sameness=pl.when(among(judged.same))
        .then(2 * SURELY_SAME)
        .when(out)
        .then(pl.col("sameness").clip(upper_bound=SAME - 0.01))
        .otherwise("sameness"),
        kinship=pl.when(out).then(0.0).otherwise("kinship"),
    )


def _numbered(evidence: Evidence, pairs: Iterable[Pair]) -> pl.DataFrame:
    rows = sorted((evidence.source.position[a], evidence.target.position[b]) for a, b in pairs)
    return pl.DataFrame(rows, dict.fromkeys("ab", pl.UInt32), orient="row")
