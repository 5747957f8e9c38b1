"""Compares the labels, definitions and notes of concepts, and their places in the hierarchy."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from skosalign.core.arrays import Flags, Floats, Ints, Weights, unit_weights
from skosalign.matching.sides import Side
from skosalign.text.languages import FILLERS, words_of
from skosalign.text.nearest import dots
from skosalign.text.vectors import Spelling, tfidf, weighted

LABEL_REPEATS = 2
ANCESTORS = 2
#: Added to the number of texts, as the mean of a few is mostly the counterpart itself.
_FEW = 50
#: Two stems have a part in common if they share so many letters. Their ends count as letters.
_WORD_PART = 5
#: More labels than these would share a word with any definition by chance.
_FAMILY = 20
_TEXTS = {"concept": pl.UInt32, "text": pl.String, "language": pl.String, "defines": pl.Boolean}


class Descriptions:
    """TF-IDF vectors of stems. Only the given languages count, if a concept has any of them."""

    def __init__(self, source: Side, target: Side, languages: set[str], default: str) -> None:
        self._sides = source, target
        self._words = [_words(side, languages, default) for side in (source, target)]
        left, right, features = tfidf(*self._bags())
        self.vectors = left, right
        spellings = pl.concat(self._words).unique("stem", keep="last")
        #: A word for each column.
        self.words = features.replace(spellings["stem"], spellings["word"])

    def _bags(self) -> Iterator[pl.Series]:
        for words, side in zip(self._words, self._sides, strict=True):
            bags = words.group_by("concept").agg("stem")
            every = pl.select(concept=pl.int_range(len(side), dtype=pl.UInt32))
            bags = every.join(bags, on="concept", how="left", maintain_order="left")
            yield bags["stem"].fill_null([])

    def compared(self, a: Ints, b: Ints, named: Flags) -> pl.DataFrame:
        """The cosines of the pairs' whole descriptions, and of their definitions alone.

        Definitions are compared by runs of letters, which also match the parts of compounds.
        Whether they have a `common_word` is asked only for the pairs that are `named` alike.
        """
        has_a, has_b = (words.filter("defines")["concept"].unique() for words in self._words)
        defined = np.isin(a, has_a) & np.isin(b, has_b)
        scores = pl.DataFrame({"text": dots(*self.vectors, a, b), "defined": defined})
        if not defined.any():
            return scores.with_columns(definition=0.0, wording=0.0, common_word=False)
        common = np.zeros(len(a), bool)
        common[named & defined] = self._common_word(a[named & defined], b[named & defined])
        left, right = (
            _runs(words, len(side), "word", 3, pl.col("defines"))
            for words, side in zip(self._words, self._sides, strict=True)
        )
        definition, wording = (_above_chance(*both, a, b) for both in zip(left, right, strict=True))
        return scores.with_columns(common_word=common, definition=definition, wording=wording)

    def _common_word(self, a: Ints, b: Ints) -> Flags:
        """Two definitions of one headword may both repeat it, which says nothing.

        But it counts if one of them uses another label of the other concept. The labels of children
        and siblings count as part of a definition.
        """
        new, own, every = pl.col("defines").all().over("concept", "stem"), [], []
        for words, side, rows in zip(self._words, self._sides, (a, b), strict=True):
            some = words.filter(pl.col("concept").is_in(pl.Series(rows).implode()))
            defining, used = _runs(some, len(side), "stem", _WORD_PART, new)
            family = Spelling(_families(side, rows)).runs(_WORD_PART)
            own.append(defining[rows] + family - family * used[rows].sign())
            every.append(used[rows] + family)
        return np.asarray((own[0] * every[1] + every[0] * own[1]).sum(axis=1) > 0)


def _runs(
    words: pl.DataFrame, size: int, column: str, length: int, which: pl.Expr
) -> Iterator[Weights]:
    """How often each concept has each run of letters: in the selected words, and in all."""
    distinct = words[column].unique().sort()
    runs = Spelling(distinct.to_list()).runs(length)
    for some in words.filter(which), words:
        numbers = some[column].cast(pl.Enum(distinct)).to_physical().to_numpy()
        yield unit_weights(some["concept"].to_numpy(), numbers, (size, len(distinct))) @ runs


def _families(side: Side, rows: Ints) -> list[str]:
    """For some concepts, the labels of their children and siblings."""
    children = defaultdict[str, list[str]](list)
    for concept in side.concepts:
        for upper in concept.broader:
            children[upper] += (label.value for label in concept.labels)
    texts = {iri: " ".join(labels) for iri, labels in children.items() if len(labels) <= _FAMILY}
    concepts = (side.concepts[row] for row in rows)
    return [" ".join(texts.get(iri, "") for iri in (c.iri, *c.broader)) for c in concepts]


def _above_chance(left: Weights, right: Weights, a: Ints, b: Ints) -> Floats:
    """The cosine of each pair's trigrams, less what the two have with any text of the other side.

    That part depends on the language and on the length of the texts.
    """
    # Without the empty columns, scipy multiplies rows quickly even if they are not sorted.
    used = np.flatnonzero(np.bincount(np.append(left.indices, right.indices)))
    left, right = weighted(left[:, used], right[:, used])
    sources, targets = (np.count_nonzero(np.diff(side.indptr)) + _FEW for side in (left, right))
    usual_a, usual_b = left @ right.sum(axis=0) / targets, right @ left.sum(axis=0) / sources
    return np.asarray(dots(left, right, a, b) - (usual_a[a] + usual_b[b]) / 2).clip(0)


def _words(side: Side, languages: Collection[str], default: str) -> pl.DataFrame:
    """The words that describe each concept. Those of a definition in the `languages` say so."""
    rows = []
    for number, concept in enumerate(side.concepts):
        above = [label for upper in side.path(concept, ANCESTORS) for label in upper.labels]
        others = *concept.labels * LABEL_REPEATS, *concept.synonyms, *concept.notes, *above
        rows += [(number, *text, False) for text in others]
        rows += [(number, *text, True) for text in concept.definitions]
    texts = pl.DataFrame(rows, schema=_TEXTS, orient="row")
    language = pl.col("language").str.replace("-.*", "")
    shared = language.is_in(list(languages))
    texts = texts.filter(shared | ~shared.any().over("concept")).with_columns(
        language.replace("", default), defines=pl.col("defines") & shared
    )
    words = words_of(texts["text"], texts["language"]).filter(~pl.col("word").is_in(FILLERS))
    return words.select("word", "stem").hstack(texts["concept", "defines"][words["row"]])


def support(source: Side, target: Side, pairs: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
    """`a`, `b` and `structure`: the share of their anchored neighbours that correspond.

    `anchors` are sure pairs. Neighbours are the concepts up to two steps above, and one below.
    """
    near_a, near_b = (
        _neighbours(side)
        .join(anchors.with_row_index("anchor"), left_on="near", right_on=end)
        .select(pl.col("concept").alias(end), "anchor")
        .unique()
        for side, end in ((source, "a"), (target, "b"))
    )
    sizes = [
        near.group_by(end).agg(pl.len().alias(f"{end}s"))
        for near, end in ((near_a, "a"), (near_b, "b"))
    ]
    shared = (
        pairs.select("a", "b")
        .join(near_a, on="a")
        .join(near_b, on=["b", "anchor"])
        .group_by("a", "b")
        .len()
    )
    structure = pl.col("len").fill_null(0) / (pl.col("as") * pl.col("bs")).sqrt()
    return (
        pairs.join(sizes[0], on="a")
        .join(sizes[1], on="b")
        .join(shared, on=["a", "b"], how="left")
        .select("a", "b", structure=structure, placed=True)
    )


def _neighbours(side: Side) -> pl.DataFrame:
    links = [
        (number, side.position[iri])
        for number, concept in enumerate(side.concepts)
        for iri in concept.broader + concept.related
        if iri in side.position
    ]
    up = pl.DataFrame(links, schema={"concept": pl.UInt32, "near": pl.UInt32}, orient="row")
    further = up.join(up, left_on="near", right_on="concept").select("concept", near="near_right")
    return pl.concat([up, further, up.select(concept="near", near="concept")]).unique()
