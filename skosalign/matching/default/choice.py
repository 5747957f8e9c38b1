"""Chooses links among the candidate pairs, which the model has rated.

A chosen link is a row of `Evidence.pairs` with a `relation` and a `confidence`.
"""

from collections.abc import Iterable

import polars as pl

from skosalign.matching.default import descriptions
from skosalign.matching.default.evidence import Evidence
from skosalign.matching.links import Pair, ReviewedPairs

#: Links with at least this probability are the matcher's choice. For the best F1, a link is
#: worth proposing if its probability is over half that F1.
THRESHOLD = 0.3
#: The highest confidence of a candidate that gave way to another link.
DISPLACED = THRESHOLD - 0.01
RUNNERS_UP = 3
_MIN_RUNNER_UP = 0.02
#: Overlaps this probable show which of two concepts has several counterparts.
_CLEAR = 0.4
_SAME, _LINKED = pl.col("same"), pl.col("linked")


def equivalents(pairs: pl.DataFrame) -> pl.DataFrame:
    """The likeliest pairs first, each source once. A target's label serves one source only.

    A target that has an equivalent gets no other by mere likeness, unless definitions speak for it.
    """
    good = pairs.filter(_SAME >= THRESHOLD).sort(-_SAME, -pl.col("score"), "a", "b")
    sources, targets, labels, kept = set(), set(), set(), []
    rows = good["a", "b", "y", "stems", "defined"].iter_rows()
    for row, (a, b, label, agree, defined) in enumerate(rows):
        if a not in sources and label not in labels and (agree or defined or b not in targets):
            sources.add(a)
            targets.add(b)
            kept.append(row)
            if agree:
                labels.add(label)
    return good[kept].with_columns(relation=pl.lit("="), confidence=_SAME)


def duplicates(pairs: pl.DataFrame) -> pl.DataFrame:
    """Within one vocabulary, every pair that is alike enough."""
    return pairs.filter(_SAME >= THRESHOLD).with_columns(relation=pl.lit("="), confidence=_SAME)


def overlaps(pairs: pl.DataFrame, equal: pl.DataFrame) -> pl.DataFrame:
    """The probable links of the concepts that have no equivalent.

    A concept whose one clear link leads to a concept with several such is taken to be part of that.
    """
    free_a, free_b = (~pl.col(end).is_in(equal[end].implode()) for end in "ab")
    links = pairs.filter(_LINKED >= THRESHOLD, free_a | free_b)
    clear = _LINKED >= _CLEAR
    every = pl.concat([links.filter(clear).select("a", "b"), equal.select("a", "b")])
    several_a, several_b = (
        pl.col(end).is_in(every[end].filter(every[end].is_duplicated()).implode()) for end in "ab"
    )
    relation = (
        pl.when(clear & several_b & ~several_a)
        .then(pl.lit("<"))
        .when(clear & several_a & ~several_b)
        .then(pl.lit(">"))
        .otherwise(pl.lit("~"))
    )
    return links.with_columns(relation=relation, confidence=_LINKED)


def runners_up(pairs: pl.DataFrame, chosen: pl.DataFrame) -> pl.DataFrame:
    """The best few of each source concept's other candidates."""
    rather_same = _SAME >= _LINKED / 2
    return (
        pairs.join(chosen, on=["a", "b"], how="anti")
        .with_columns(
            relation=pl.when(rather_same).then(pl.lit("=")).otherwise(pl.lit("~")),
            confidence=pl.when(rather_same).then(_SAME).otherwise(_LINKED).clip(0, DISPLACED),
        )
        .filter((pl.col("confidence") >= _MIN_RUNNER_UP) | pl.col("equal"))
        .sort("a", -pl.col("confidence"), "b")
        .filter(pl.int_range(pl.len()).over("a") < RUNNERS_UP)
    )


def with_verdicts(evidence: Evidence, reviewed: ReviewedPairs) -> pl.DataFrame:
    """The pairs, with what reviewers said in `is_same` and `is_linked`.

    Accepted equivalents also support their neighbours in the hierarchy, and rejected ones stop.
    """
    pairs = evidence.pairs
    if not any(reviewed):
        return pairs
    by_label = pl.col("stems") & ~_among(evidence, reviewed.rejected | reviewed.accepted)
    anchors = pairs.filter(by_label, evidence.source is not evidence.target).select("a", "b")
    anchors = pl.concat([anchors, _numbered(evidence, reviewed.equivalent)])
    more = descriptions.support(evidence.source, evidence.target, pairs, anchors)
    more = pairs.select("a", "b").join(more, on=["a", "b"], how="left", maintain_order="left")
    # All candidates of a concept without a counterpart are wrong, but the best one says most.
    best = pl.col("text") == pl.col("text").max().over("a")
    alone = _of(evidence, reviewed.no_counterpart) & best
    judged = _among(evidence, reviewed.accepted | reviewed.rejected) | alone
    # A verdict on "=" does not tell whether the concepts overlap.
    overlapping = _among(evidence, reviewed.accepted - reviewed.equivalent)
    apart = _among(evidence, reviewed.unrelated) | alone
    return pairs.with_columns(
        *more.drop("a", "b").fill_null(strategy="zero"),
        is_same=pl.when(judged).then(_among(evidence, reviewed.equivalent)),
        is_linked=pl.when(overlapping | apart).then(overlapping),
    )


def apply_decisions(
    evidence: Evidence, rated: pl.DataFrame, reviewed: ReviewedPairs
) -> pl.DataFrame:
    """Accepted equivalents take their concepts first, and rejected pairs make way for the next."""
    if not any(reviewed):
        return rated
    closed = {*reviewed.no_counterpart, *(source for source, _ in reviewed.equivalent)}
    out = _among(evidence, reviewed.rejected | reviewed.accepted) | _of(evidence, closed)
    return rated.with_columns(
        same=pl.when(_among(evidence, reviewed.equivalent))
        .then(1.0)
        .when(out)
        .then(_SAME.clip(0, DISPLACED))
        .otherwise(_SAME),
        linked=pl.when(out).then(0.0).otherwise(_LINKED),
    )


def _among(evidence: Evidence, pairs: Iterable[Pair]) -> pl.Expr:
    return pl.struct("a", "b").is_in(_numbered(evidence, pairs).to_struct().implode())


def _of(evidence: Evidence, sources: Iterable[str]) -> pl.Expr:
    places = map(evidence.source.position.get, sources)
    return pl.col("a").is_in([place for place in places if place is not None])


def _numbered(evidence: Evidence, pairs: Iterable[Pair]) -> pl.DataFrame:
    rows = sorted((evidence.source.position[a], evidence.target.position[b]) for a, b in pairs)
    return pl.DataFrame(rows, dict.fromkeys("ab", pl.UInt32), orient="row")
