"""The default matcher. It needs no training links and no download."""

import logging

import polars as pl

from skosalign.matching.default import choice
from skosalign.matching.default.compounds import composed
from skosalign.matching.default.evidence import Evidence
from skosalign.matching.default.meaning import Embedder
from skosalign.matching.default.reasons import reasons
from skosalign.matching.links import LINKS, THRESHOLD
from skosalign.matching.side import Side, shared_languages

log = logging.getLogger(__name__)


def match(source: Side, target: Side, embed: Embedder | None = None) -> pl.DataFrame:
    """The `LINKS` between the two; or, if they are the same, between its near-duplicates."""
    return choose(Evidence.gather(source, target, embed))


def choose(evidence: Evidence) -> pl.DataFrame:
    """Equivalents first; for the concepts that are left, compounds, overlaps, and then kinds."""
    log.info("Choosing links")
    pairs = choice.scored(evidence.pairs, not shared_languages(evidence.source, evidence.target))
    if evidence.source is evidence.target:
        same = choice.duplicates(pairs)
        return _links(evidence, pl.concat([same, choice.runners_up(pairs, same)]))

    equal = choice.equivalents(pairs)
    read = {end: list(composed(evidence, end == "a", set(equal[end]))) for end in "ab"}
    # A compound says all there is to say of its whole.
    open_pairs = pairs.filter(
        ~pl.col(end).is_in([link.whole for link in read[end] if link.relation == "="])
        for end in "ab"
    )
    taken = pl.concat([equal, choice.overlaps(open_pairs, equal)])
    linked = {end: set(taken[end]) for end in "ab"}
    links = _links(evidence, taken)
    overlapping = set(links.filter(pl.col("relation") != "=")["left", "right"].iter_rows())
    # A kind is a last resort. But where definitions found the same pair, it knows the direction.
    made = [
        link
        if link.whole not in linked[end]
        else link._replace(
            confidence=THRESHOLD + (0.1 if (link.left, link.right) in overlapping else -0.1)
        )
        for end in "ab"
        for link in read[end]
    ]
    tables = (
        links.filter(relation="="),
        pl.DataFrame([link[: len(LINKS)] for link in made], schema=LINKS, orient="row"),
        links,
        _links(evidence, choice.runners_up(pairs, taken)),
    )
    return pl.concat(tables).unique(["left", "right"], keep="first", maintain_order=True)


def _links(evidence: Evidence, pairs: pl.DataFrame) -> pl.DataFrame:
    left, right = (
        pl.Series([concept.iri for concept in side.concepts]).gather(pairs[end])
        for side, end in ((evidence.source, "a"), (evidence.target, "b"))
    )
    confidence = pairs["confidence"].round(3)
    return pl.DataFrame(
        [left, pairs["relation"], right, confidence, reasons(evidence, pairs)], schema=LINKS
    )
