"""Compares the labels of concepts."""

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Indel
from rapidfuzz.process import cpdist

from skosalign.core.arrays import Floats
from skosalign.matching.default.swaps import Swaps
from skosalign.text.nearest import dots, nearest
from skosalign.text.vectors import tfidf

_CANDIDATES = 4
#: Names that are spelled alike share rare trigrams too, so the search can skip the common ones.
_PAIRS_PER_NAME = 2
#: So many concepts of a side may share a label before it says too little to search by.
_MAX_HOMONYMS = 100
#: Names are not compared further if neither their words nor their letters have this cosine.
_FAINT = 0.35
#: Two names are spelled alike if no more than this share of their letters differs.
_MAX_EDITS = 0.3
#: A name that is shorter than this share of one in another language is taken to say less.
_MIN_LENGTH = 0.65
#: Longer names with the same words mean the same, in whichever order.
_MAX_TURNED = 3
_BATCH = 200_000
_NEGATING_PREFIXES = ("a", "an", "anti", "de", "dis", "il", "im", "in", "ir", "nicht", "non", "un")


def similar_names(left: pl.DataFrame, right: pl.DataFrame, *more: pl.DataFrame) -> pl.DataFrame:
    """Pairs of names `x` and `y`, of the concepts `a` and `b`, and how they compare.

    The rows `a` and `b` in `more` are compared too, however unlike they are.
    """
    by_words = tfidf(left["stems"], right["stems"])[:2]
    by_letters = tfidf(*(_trigrams(side["sound"]) for side in (left, right)))[:2]
    found = list(more)
    for key in ("letters", "sound", "bag", "lemmas"):
        x, y = (side.filter(pl.len().over(key) <= _MAX_HOMONYMS) for side in (left, right))
        found.append(x.select(key, a="name").join(y.select(key, b="name"), on=key).drop(key))
    near = (nearest(*vectors, _CANDIDATES, _PAIRS_PER_NAME) for vectors in (by_words, by_letters))
    candidates = pl.concat(
        [pl.concat(found).with_columns(wanted=True), pl.concat(near).with_columns(wanted=False)]
    )
    candidates = candidates.unique(["a", "b"], keep="first").sort("a", "b")

    swaps = Swaps(left, right)

    def compared(pairs: pl.DataFrame) -> pl.DataFrame:
        a, b = pairs["a"].to_numpy(), pairs["b"].to_numpy()
        words, letters = dots(*by_words, a, b), dots(*by_letters, a, b)
        near = np.flatnonzero(pairs["wanted"].to_numpy() | (np.maximum(words, letters) >= _FAINT))
        return _compared(left[a[near]], right[b[near]], words[near], letters[near], swaps)

    return pl.concat(map(compared, [candidates.clear(), *candidates.iter_slices(_BATCH)]))


def _compared(
    x: pl.DataFrame, y: pl.DataFrame, words: Floats, letters: Floats, swaps: Swaps
) -> pl.DataFrame:
    """Row for row, given the cosines of the names' stems and of their letter trigrams."""
    foreign = (x["language"] != y["language"]) & (x["language"] != "") & (y["language"] != "")
    only_x, only_y = (
        x["stems"].list.set_difference(y["stems"]),
        y["stems"].list.set_difference(x["stems"]),
    )
    more_x, more_y = only_x.list.len() > 0, only_y.list.len() > 0
    unknown = x["unknown"] != y["unknown"]
    alike, bag = x["letters"] == y["letters"], x["bag"] == y["bag"]
    same_words = alike | (x["lemmas"] == y["lemmas"])
    same_words |= (x["phrase"] == y["plain"]) | (x["plain"] == y["phrase"])
    # Stems also join "Organ" and "Organization", so they decide only where the dictionary cannot.
    # It can if it has the longer word: "Teller" is no form of "Tell".
    lengths = x["letters"].str.len_chars() / y["letters"].str.len_chars()
    inflected = bag & unknown & (x["unknown"].zip_with(lengths > 1, y["unknown"]) != "")
    same_words |= inflected & x["looked_up"] & ~foreign

    # "Milk chocolate" is not "chocolate milk", nor "Mercury (planet)" "Mercury (element)".
    turned = bag & x["head"].ne_missing(y["head"]) & (x["stems"].list.len() <= _MAX_TURNED)
    contrary = (x["marks"] != y["marks"]) | (turned & ~foreign)
    contrary = (contrary | _negated(only_x, only_y) | _negated(only_y, only_x)) & ~alike
    contrary |= x["qualified"] & y["qualified"] & x["cut"] & y["cut"]
    contrary |= (x["subdivisions"] + y["subdivisions"] > 0) & ~(same_words | bag)

    sounds = [side["sound"].zip_with(foreign, side["letters"]).to_list() for side in (x, y)]
    edits = cpdist(*sounds, scorer=Indel.normalized_distance)
    # "Planes" is no misspelling of "Plans", because the dictionary has both.
    misspelled = inflected | (unknown & pl.Series(cpdist(*sounds, scorer=OSA.distance) <= 1))
    lopsided = (
        foreign & pl.Series(letters >= _FAINT) & ~lengths.is_between(_MIN_LENGTH, 1 / _MIN_LENGTH)
    )
    same_start = x["sound"].str.head(1) == y["sound"].str.head(1)
    equal = same_words & ~contrary
    rest_x, rest_y = only_x.list.join(" "), only_y.list.join(" ")
    rests = cpdist(rest_x.to_list(), rest_y.to_list(), scorer=Indel.normalized_similarity)
    harmless, telling = swaps.shares(rest_x, rest_y)
    comparable = (~contrary & ~foreign & ~bag & ~equal).to_numpy()
    return pl.DataFrame(
        {
            "x": x["name"],
            "y": y["name"],
            "a": x["concept"],
            "b": y["concept"],
            "language": x["language"].zip_with(x["language"] == y["language"], pl.Series([""])),
            "foreign": foreign,
            "preferred": x["preferred"].cast(pl.Int8) + y["preferred"].cast(pl.Int8),
            "cut": x["cut"] | y["cut"],
            "homonyms": x["homonyms"] * y["homonyms"],
            "identical": alike & equal,
            "equal": equal,
            "stems": (bag & ~contrary) | equal,
            "contrary": contrary,
            "words": np.maximum(words, equal.to_numpy()),
            "letters": np.maximum(letters, equal.to_numpy()),
            "spelling": (1 - edits / _MAX_EDITS).clip(0) * (same_start & ~contrary).to_numpy(),
            "unknown": unknown,
            "cognate": (x["sound"] == y["sound"]) & ~contrary,
            "length": np.minimum(*(side["sound"].str.len_chars().to_numpy() for side in (x, y))),
            "phrase": (x["stems"].list.len() > 1) & (y["stems"].list.len() > 1),
            "rest": rests * (more_x & more_y).to_numpy(),
            "swap": harmless * comparable,
            "contrast": telling * comparable,
            "misspelled": misspelled,
            "longer": ((more_x ^ more_y) | lopsided) & ~equal,
            "replaced": more_x & more_y & ~lopsided & ~equal,
        }
    )


def _negated(stems: pl.Series, others: pl.Series) -> pl.Series:
    """Whether the one stem that a name has of its own is the other's with a prefix such as "un"."""
    stem, other = stems.list.first().fill_null(""), others.list.first().fill_null("")
    prefix = stem.str.strip_suffix(other)
    return prefix.is_in(_NEGATING_PREFIXES) & (prefix != stem)


def _trigrams(spellings: pl.Series) -> pl.Series:
    padded = pl.DataFrame({"text": " " + spellings + " "}).with_row_index("row")
    starts = padded.with_columns(start=pl.int_ranges(pl.col("text").str.len_chars() - 2))
    grams = starts.explode("start").select("row", gram=pl.col("text").str.slice("start", 3))
    return grams.group_by("row", maintain_order=True).agg("gram")["gram"]


def by_concept(left: pl.DataFrame, right: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """For each two concepts, the row of their best two names.

    `agreeing` counts their labels that agree, and `languages` the languages in which some do.
    `discord` is how much less alike their labels are on average, in the languages that both have,
    than those best two.
    """
    likeness = (pl.col("words") + pl.col("letters")) / 2
    order = ["stems", ~pl.col("foreign"), "equal", ~pl.col("cut")]
    order += [pl.when("stems").then("preferred").otherwise(0), "likeness", "preferred", "identical"]
    scored = pairs.with_columns(likeness=likeness.round(6), swap=pl.max("swap").over("a", "b"))
    best = scored.sort(order, descending=True, maintain_order=True).unique(["a", "b"], keep="first")

    in_language = [
        side.filter("preferred", pl.col("language") != "").select("concept", "language").unique()
        for side in (left, right)
    ]
    agreement = (
        best.select("a", "b")
        .join(in_language[0], left_on="a", right_on="concept")
        .join(in_language[1], left_on=["b", "language"], right_on=["concept", "language"])
        .join(
            scored.group_by("a", "b", "language").agg(pl.max("likeness", "stems")),
            on=["a", "b", "language"],
            how="left",
        )
        .group_by("a", "b")
        .agg(mean=pl.col("likeness").fill_null(0).mean().round(9), languages=pl.sum("stems"))
    )
    agreeing = pairs.filter("stems", ~pl.col("cut")).group_by("a", "b")
    counts = agreeing.agg(agreeing=pl.min_horizontal(pl.n_unique("x"), pl.n_unique("y")))
    best = best.join(counts, on=["a", "b"], how="left")
    return best.join(agreement, on=["a", "b"], how="left").select(
        pl.exclude("mean", "language"), discord=pl.col("likeness") - pl.col("mean")
    )
