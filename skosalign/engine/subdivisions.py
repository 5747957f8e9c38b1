"""Keeps a subdivision with its own heading.

Rules see a record as a set of components. To them, `Floods--Ohio` with `Hurricanes--Texas` would
be as good a reason for `Floods--Texas` as that very heading is.
"""

from collections.abc import Mapping
from functools import cached_property, lru_cache, partial

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.expression import has_or, is_single, terms
from skosalign.core.records import HEADINGS, Records
from skosalign.core.rule import TRANSLATING
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import DASH, fold

#: A compound rule tells the parts of its target if it is so much surer than any single one,
#: and rests on so many records.
_GAIN, _HITS = 0.25, 3
_CANDIDATE = ["record", "concept"]
_PARTS = {"concept": pl.String, "word": pl.String}


def headings_in(meanings: pl.DataFrame) -> pl.DataFrame:
    """`Records.headings`, given the `record`, `number`, `concept` and `is_whole` of sources."""
    known = meanings.select("record", "number", "concept", "is_whole").drop_nulls()
    use = pl.col("record").cast(pl.UInt64) * 2**32 + pl.col("number")
    is_subdivided = use.is_duplicated() | ~pl.col("is_whole")
    kept = known.join(known.filter(is_subdivided), "record", "semi")
    return (
        kept.rename({"number": "heading"})
        .select(HEADINGS.names())
        .cast({"record": pl.UInt32, "heading": pl.UInt32})
        .unique()
        .sort("record", "heading", "concept")
    )


def _word(labels: Mapping[str, str], concept: str) -> str:
    return fold(labels.get(concept) or schemes.in_words(concept))


class Subdivisions:
    """Tells which subdivided targets of an alignment a record may get."""

    def __init__(self, alignment: Alignment) -> None:
        self._alignment = alignment
        self._word = lru_cache(2**17)(partial(_word, alignment.labels))

    def __bool__(self) -> bool:
        """Whether the alignment has any subdivided target."""
        return not self._parts.is_empty()

    def without_jumps(self, scores: pl.DataFrame, records: Records) -> pl.DataFrame:
        """The rows of `record` and `concept` whose parts belong together on that record."""
        if records.headings.is_empty() or not self:
            return scores
        jumps = self.jumps(records.headings, scores)
        return scores.join(jumps, _CANDIDATE, "anti", maintain_order="left")

    def jumps(self, headings: pl.DataFrame, among: pl.DataFrame | None = None) -> pl.DataFrame:
        """Each `record` with each `concept` whose parts it has only in different headings.

        Whole headings, such as `Floods` and `Texas`, may be put together, since that takes no part
        away from another.
        """
        words = {concept: self._word(concept) for concept in headings["concept"].unique()}
        worded = headings.select(
            "record",
            "heading",
            "is_whole",
            word=pl.col("concept").replace_strict(words),
            size=pl.len().over("record", "heading"),
        )
        word, held = pl.col("word"), pl.col("held")
        is_used_up = pl.col("is_whole") & (held == pl.col("size"))
        if among is None:
            found = worded.join(self._parts, "word")
        else:
            found = among.select(_CANDIDATE).join(self._parts, "concept")
            found = found.join(worded, ["record", "word"])
        return (
            found.with_columns(held=word.n_unique().over(*_CANDIDATE, "heading"))
            .group_by(_CANDIDATE)
            .agg(all=word.n_unique(), most=held.max(), whole=word.filter(is_used_up).n_unique())
            .filter(pl.col("all") > pl.max_horizontal("most", "whole"))
            .select(_CANDIDATE)
        )

    @cached_property
    def _parts(self) -> pl.DataFrame:
        """Each subdivided target `concept`, with each `word` that stands for a part of it."""
        labels = {concept: self._word(concept) for concept in self._alignment.target_concepts}
        parts = {
            concept: set(map(fold, label.split(DASH)))
            for concept, label in labels.items()
            if DASH in label
        }
        sources = set(map(self._word, self._alignment.source_concepts)) if parts else set()
        foreign = [c for c in parts if fold(labels[c].partition(DASH)[0]) not in sources]
        for concept, source in self._best_compounds(foreign).rows():
            parts[concept].add(self._word(source))
        rows = [(concept, word) for concept, words in parts.items() for word in words]
        return pl.DataFrame(rows, _PARTS, orient="row")

    def _best_compounds(self, targets: list[str]) -> pl.DataFrame:
        """Where the two vocabularies use other words, the rules tell what a target is made of."""
        left, confidence = pl.col("left"), pl.col("confidence")
        best_single = confidence.filter(is_single(left)).max().fill_null(0).over("right")
        best = (
            self._alignment.table.filter(
                pl.col("right").is_in(targets), pl.col("relation").is_in(TRANSLATING)
            )
            .filter(confidence >= best_single + _GAIN, ~has_or(left))
            .filter(pl.col("hits").is_null() | (pl.col("hits") >= _HITS))
            .sort("confidence", descending=True, maintain_order=True)
            .unique("right", keep="first")
        )
        needed = terms(best["left"]).filter(~pl.col("negated"))
        return pl.DataFrame([best["right"].gather(needed["side"]), needed["concept"]])
