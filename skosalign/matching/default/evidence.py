"""Finds the candidate pairs of concepts, gathers the evidence for each, and puts it in words."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from skosalign.core.messages import counted
from skosalign.core.progress import meanwhile
from skosalign.matching.default import embeddings, labels
from skosalign.matching.default.descriptions import Descriptions, support
from skosalign.matching.default.embeddings import Embedded, Embedder
from skosalign.matching.default.names import names_of
from skosalign.matching.sides import Side, shared_languages
from skosalign.text import languages
from skosalign.text.nearest import nearest

log = logging.getLogger(__name__)

_CANDIDATES = 6
#: Lemmas are looked up in so many of the shared languages. A dictionary takes time to load.
_DICTIONARIES = 2
_SAMPLE = 500
_SHARED_WORDS = 5
_MIN_IN_REASON = 0.4
#: Less than this makes no candidate of a pair that has neither similar labels nor definitions.
_DESCRIBED_ALIKE = pl.col("text") >= 0.4


@dataclass(frozen=True, eq=False)
class Evidence:
    """`pairs` has a row for each candidate: the concepts `a` and `b`, and how they compare.

    - `x` and `y` are the rows in `names` of their best two labels. `labels` has the columns that
      compare those.
    - `text`, `wording` and `definition` compare descriptions; `defined` says that both concepts
      have a definition.
    - `structure` compares the neighbours in the hierarchy, if both are `placed` near sure links.
      `nested` says that both are in a hierarchy at all.
    - `meaning` and `summary` compare labels and descriptions, if those are `embedded`.
    - `translated` says that the vocabularies have no language in common.
    """

    source: Side
    target: Side
    language: str
    looked_up: list[str]
    names: tuple[pl.DataFrame, pl.DataFrame]
    descriptions: Descriptions
    pairs: pl.DataFrame

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.source), len(self.target)

    @classmethod
    def gather(cls, source: Side, target: Side, embed: Embedder | None) -> Self:
        shared = shared_languages(source, target)
        main = next(filter(None, shared), "") or _guessed(source, target)
        log.info(
            "Comparing the labels of %s with %s",
            f"{len(source):,}",
            counted(len(target), "concept"),
        )
        describing = meanwhile(Descriptions, source, target, {*shared, ""}, main)
        looked_up = [tag or main for tag in shared[:_DICTIONARIES]]
        left, right = (names_of(side, main, looked_up) for side in (source, target))
        embedded = {} if embed is None else _embedded((source, target), (left, right), main, embed)
        close = [embedded["meaning"].candidates("name")] if "meaning" in embedded else []
        named = labels.by_concept(left, right, labels.similar_names(left, right, *close))
        descriptions = describing.result()

        log.info("Comparing definitions, notes and hierarchy")
        found = [named.select("a", "b"), nearest(*descriptions.vectors, _CANDIDATES)]
        if "summary" in embedded:
            found.append(embedded["summary"].candidates("concept"))
        pairs = pl.concat(found).unique().sort("a", "b")
        if source is target:
            pairs = pairs.filter(pl.col("a") < pl.col("b"))
        pairs = pairs.join(named, on=["a", "b"], how="left", maintain_order="left")
        agree = pairs["stems"].fill_null(False).to_numpy()
        pairs = pairs.with_columns(
            *descriptions.compared(pairs["a"].to_numpy(), pairs["b"].to_numpy(), agree),
            nested=_nested(source).gather(pairs["a"]) & _nested(target).gather(pairs["b"]),
            translated=not shared,
            embedded=embed is not None,
            **{name: 0.0 for name in ("meaning", "summary") if name not in embedded},
        )
        pairs = pairs.filter(pl.col("x").is_not_null() | pl.col("defined") | _DESCRIBED_ALIKE)
        anchors = named.filter("stems", source is not target).select("a", "b")
        scores = [support(source, target, pairs, anchors)]
        scores += (each.similarity(pairs, name) for name, each in embedded.items())
        for score in scores:
            pairs = pairs.join(score, on=["a", "b"], how="left", maintain_order="left")
        pairs = pairs.with_columns(pl.exclude("x", "y").fill_null(strategy="zero"))
        return cls(source, target, main, looked_up, (left, right), descriptions, pairs)


def _embedded(
    sides: tuple[Side, Side], names: tuple[pl.DataFrame, ...], language: str, embed: Embedder
) -> dict[str, Embedded]:
    """The labels, in the language if a concept has any in it; and the summaries."""
    in_language = pl.col("language").is_in([language, ""])
    left, right = (side.filter(in_language | ~in_language.any().over("concept")) for side in names)
    embedded = {"meaning": Embedded(left, right, embed)} if len(left) and len(right) else {}
    if all(any(c.definitions for c in side.concepts) for side in sides):
        left, right = (embeddings.summaries(side, language) for side in sides)
        embedded["summary"] = Embedded(left, right, embed)
    return embedded


def _nested(side: Side) -> pl.Series:
    inner = {upper for concept in side.concepts for upper in concept.broader}
    return pl.Series([bool(concept.broader) or concept.iri in inner for concept in side.concepts])


def _guessed(*sides: Side) -> str:
    """The language of vocabularies that do not name theirs."""
    concepts = [c for side in sides for c in side.concepts[:: len(side) // _SAMPLE + 1]]
    texts = (text for c in concepts for text in (*c.labels, *c.definitions))
    return languages.guess(text.value for text in texts if not text.language)


def reasons(evidence: Evidence, pairs: pl.DataFrame) -> pl.Series:
    """One line for each row of `Evidence.pairs`."""
    x, y = (_described(names[pairs[end]]) for names, end in zip(evidence.names, "xy", strict=True))
    name = pl.max_horizontal("likeness", pl.when(pl.col("spelling") > 0).then(_MIN_IN_REASON))
    meaning = pl.max_horizontal("meaning", "summary")
    alike = (
        pl.when(pl.col("equal") & ~pl.col("cut")).then(pl.lit("=")).otherwise(pl.lit("resembles"))
    )
    labels = pl.format("{} {} {}", pl.lit(x), alike, pl.lit(y))
    shared = pl.Series(_shared_words(evidence, pairs), dtype=pl.String)
    clauses = (
        pl.when(name >= _MIN_IN_REASON).then(labels),
        pl.when(pl.col("languages") > 1).then(
            pl.format("labels agree in {} languages", "languages")
        ),
        pl.when(pl.col("defined") | (name < _MIN_IN_REASON)).then(
            "descriptions share " + pl.lit(shared).replace("", None)
        ),
        pl.when("stems", "defined", ~pl.col("common_word")).then(
            pl.lit("the definitions have no other word in common")
        ),
        pl.when(pl.col("structure") > 0).then(pl.lit("their neighbours in the hierarchy match")),
        pl.when(meaning >= _MIN_IN_REASON).then(
            pl.format("close in meaning ({})", meaning.round(2))
        ),
    )
    reason = pl.concat_str(clauses, separator="; ", ignore_nulls=True).replace("", "faintly alike")
    return pairs.select(reason.alias("reason")).to_series()


def _described(names: pl.DataFrame) -> pl.Series:
    kind = pl.when("preferred").then(pl.lit("preferred")).otherwise(pl.lit("synonym"))
    language = (", " + pl.col("language")).replace(", ", "")
    return names.select(pl.format("“{}” ({}{})", "text", kind, language)).to_series()


def _shared_words(evidence: Evidence, pairs: pl.DataFrame) -> Iterator[str]:
    """The words that weigh most in each pair's `text`."""
    left, right = evidence.descriptions.vectors
    for part in pairs.iter_slices(100_000):
        shared = left[part["a"].to_numpy()].multiply(right[part["b"].to_numpy()]).tocoo()
        order = np.lexsort((shared.col, -shared.data.round(9), shared.row))
        words = evidence.descriptions.words.gather(shared.col[order]).to_list()
        starts = np.searchsorted(shared.row[order], np.arange(len(part) + 1)).tolist()
        for start, end in pairwise(starts):
            yield ", ".join(words[start : min(end, start + _SHARED_WORDS)])
