"""Finds the candidate pairs of concepts, and gathers the evidence for each."""

import logging
from dataclasses import dataclass
from typing import Self

import polars as pl

from skosalign.core.meanwhile import meanwhile
from skosalign.core.text import counted
from skosalign.matching.default import meaning, names, structure
from skosalign.matching.default.descriptions import Descriptions
from skosalign.matching.default.meaning import Embedded, Embedder
from skosalign.matching.nearest import dots, nearest
from skosalign.matching.side import Side, shared_languages

log = logging.getLogger(__name__)

_CANDIDATES = 6
#: Pairs whose labels agree so well vouch for their neighbours.
_ANCHOR = 0.8


@dataclass(frozen=True, eq=False)
class Evidence:
    """`pairs` has a row for each candidate: the concepts `a` and `b`, and scores from 0 to 1.

    - `name` compares labels; `x` and `y` are the rows in `names` of the best two, `likeness`
      is how alike those are, and `languages` counts the languages in which labels agree.
    - `contained` says that one of those two labels is the other with more words.
    - `text` compares whole descriptions; `defined` says that both concepts have a definition.
    - `structure` compares the neighbours in the hierarchy.
    - `meaning` and `gist` compare labels and descriptions by embeddings, or else are null.
    """

    source: Side
    target: Side
    language: str
    names: tuple[pl.DataFrame, pl.DataFrame]
    descriptions: Descriptions
    pairs: pl.DataFrame

    @classmethod
    def gather(cls, source: Side, target: Side, embed: Embedder | None) -> Self:
        languages = shared_languages(source, target)
        main = next(filter(None, languages), "en")
        log.info(
            "Comparing the labels of %s with %s",
            f"{len(source):,}",
            counted(len(target), "concept"),
        )
        left, right = names.names_of(source, main), names.names_of(target, main)
        describing = meanwhile(Descriptions, source, target, {*languages, ""}, main)
        named = names.by_concept(left, right, names.similar_names(left, right))
        descriptions = describing.result()

        log.info("Comparing definitions, notes and hierarchy")
        found = [named.select("a", "b"), nearest(*descriptions.vectors, _CANDIDATES)]
        embedded = {}
        if embed is not None:
            spoken = pl.col("language").is_in([main, ""])
            wanted = spoken | ~spoken.any().over("concept")
            embedded["meaning"] = Embedded(left.filter(wanted), right.filter(wanted), embed)
            if all(any(c.definitions for c in side.concepts) for side in (source, target)):
                embedded["gist"] = Embedded(
                    meaning.summaries(source, main), meaning.summaries(target, main), embed
                )
            found += (each.candidates() for each in embedded.values())

        pairs = pl.concat(found).unique().sort("a", "b")
        if source is target:
            pairs = pairs.filter(pl.col("a") < pl.col("b"))
        a, b = pairs["a"].to_numpy(), pairs["b"].to_numpy()
        defined = [
            pl.Series([bool(c.definitions) for c in side.concepts]) for side in (source, target)
        ]
        pairs = pairs.with_columns(
            text=dots(*descriptions.vectors, a, b),
            defined=defined[0].gather(a) & defined[1].gather(b),
        )
        anchors = named.filter(pl.col("name") >= _ANCHOR, source is not target).select("a", "b")
        scores = [named, structure.support(source, target, pairs, anchors)]
        scores += (each.similarity(pairs, name) for name, each in embedded.items())
        for score in scores:
            pairs = pairs.join(score, on=["a", "b"], how="left", maintain_order="left")
        missing = (
            pl.lit(None, pl.Float64).alias(name)
            for name in ("meaning", "gist")
            if name not in embedded
        )
        pairs = pairs.with_columns(pl.col("name", "structure", "languages").fill_null(0), *missing)
        x, y = (
            side["bag"].gather(pairs[end]).str.split(" ")
            for side, end in ((left, "x"), (right, "y"))
        )
        extra = x.list.set_difference(y).list.len() > 0, y.list.set_difference(x).list.len() > 0
        pairs = pairs.with_columns(contained=(extra[0] ^ extra[1]).fill_null(False))
        return cls(source, target, main, (left, right), descriptions, pairs)
