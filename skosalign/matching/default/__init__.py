"""The default matcher. It needs no training links and no download."""

import logging
from collections.abc import Iterator

import polars as pl

from skosalign.matching.default import choice, model
from skosalign.matching.default.choice import DISPLACED
from skosalign.matching.default.compounds import Composed, composed
from skosalign.matching.default.embeddings import Embedder
from skosalign.matching.default.evidence import Evidence, reasons
from skosalign.matching.default.model import Model
from skosalign.matching.links import LINKS, UNREVIEWED, ReviewedPairs
from skosalign.matching.sides import Side

log = logging.getLogger(__name__)

#: The links read from the labels of the source, "a", and of the target, "b".
_Readings = dict[str, list[Composed]]


def match(
    source: Side, target: Side, embed: Embedder | None = None, reviewed: ReviewedPairs = UNREVIEWED
) -> pl.DataFrame:
    """The `LINKS` between the two; or, if they are the same, between its near-duplicates."""
    return choose(
        Evidence.gather(source, target, embed), model.shipped(embed is not None), reviewed
    )


def choose(
    evidence: Evidence, weights: Model, reviewed: ReviewedPairs = UNREVIEWED
) -> pl.DataFrame:
    """Equivalents first; for the concepts that are left, compounds, overlaps, and then kinds."""
    log.info("Choosing links")
    alone = evidence.source is evidence.target
    pairs = model.rated(choice.with_verdicts(evidence, reviewed), evidence.sizes, weights, alone)
    if alone:
        same = choice.duplicates(pairs)
        return _links(evidence, pl.concat([same, choice.runners_up(pairs, same)]))

    pairs = choice.apply_decisions(evidence, pairs, reviewed)
    read = readings(evidence, pairs, weights)
    taken = _taken(pairs, read)
    links = _links(evidence, taken)
    by_precedence = (
        links.filter(relation="="),
        pl.DataFrame(list(_rated(read, taken, links)), schema=LINKS, orient="row"),
        links,
        _links(evidence, choice.runners_up(pairs, taken)),
    )
    return pl.concat(by_precedence).unique(["left", "right"], keep="first", maintain_order=True)


def readings(evidence: Evidence, pairs: pl.DataFrame, weights: Model) -> _Readings:
    """A label that the other vocabulary has as a whole is not taken apart."""
    named = pairs.filter("equal", ~pl.col("cut"))
    return {
        end: list(composed(evidence, end == "a", set(named[end]), weights.readings)) for end in "ab"
    }


def _taken(pairs: pl.DataFrame, read: _Readings) -> pl.DataFrame:
    """The equivalents, and the overlaps of concepts that no compound explains."""
    compounds = {
        end: [c for c in read[end] if c.relation == "=" and c.confidence > DISPLACED]
        for end in "ab"
    }
    # A list may resemble one of its members, but is not the same.
    parts = [(c.whole, part) for c in compounds["a"] if c.is_list for part in c.parts]
    parts += [(part, c.whole) for c in compounds["b"] if c.is_list for part in c.parts]
    apart = pl.DataFrame(parts, dict.fromkeys("ab", pl.UInt32), orient="row")
    equal = choice.equivalents(pairs.join(apart, on=["a", "b"], how="anti"))
    unexplained = (~pl.col(end).is_in([link.whole for link in compounds[end]]) for end in "ab")
    return pl.concat([equal, choice.overlaps(pairs.filter(unexplained), equal)])


def _rated(
    read: _Readings, taken: pl.DataFrame, links: pl.DataFrame
) -> Iterator[tuple[object, ...]]:
    """The readings as rows of `LINKS`. One whose concept has an equivalent is a runner-up."""
    others = links.filter(pl.col("relation") != "=")["left", "right", "confidence"]
    overlapping = {(left, right): confidence for left, right, confidence in others.iter_rows()}
    for end, found in read.items():
        linked = set(taken.filter(relation="=")[end])
        for link in found:
            if (link.left, link.right) in overlapping:  # The label knows the direction better.
                overlap = overlapping[link.left, link.right]
                link = link._replace(confidence=max(link.confidence, overlap))
            elif link.whole in linked:
                link = link._replace(confidence=min(link.confidence, DISPLACED))
            yield link[: len(LINKS)]


def _links(evidence: Evidence, pairs: pl.DataFrame) -> pl.DataFrame:
    left, right = (
        pl.Series([concept.iri for concept in side.concepts]).gather(pairs[end])
        for side, end in ((evidence.source, "a"), (evidence.target, "b"))
    )
    return pl.DataFrame(
        [left, pairs["relation"], right, pairs["confidence"], reasons(evidence, pairs)],
        schema=LINKS,
    )
