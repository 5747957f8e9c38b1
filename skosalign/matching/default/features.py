"""The numbers that the model weighs, each made from the columns of `Evidence.pairs`.

Most count only for one kind of pair. Definitions, for example, weigh differently where the labels
agree and where they do not. A name that begins with "+" can only speak for a link, and one with
"-" only against it. That keeps the fit from learning the accidents of a benchmark.
"""

import math

import polars as pl

Features = dict[str, pl.Expr]
#: The score of a rival that does not exist.
_NONE = -9.0
#: What the sure links show is mixed with so many imagined links of the usual kind.
_IMAGINED = 10
#: Vocabularies whose best pairs are this close on average are surely of one field.
_ONE_FIELD = 0.2
_USUAL_STRUCTURE, _USUAL_CHANCE, _USUAL_DEFINITION = 0.6, 0.25, 0.4
_USUAL_SHARE = 0.3


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Float64)


_AGREE, _DEFINED, _FOREIGN = _number("stems"), _number("defined"), _number("foreign")
_DIFFER, _UNDEFINED = 1 - _AGREE, 1 - _DEFINED
_LONGER, _TRANSLATED = _number("longer"), _number("translated")
_ALTERNATIVE = 2 - _number("preferred")
#: The labels differ, but do not contradict each other, and there are no two definitions to compare.
_BARE = _DIFFER * _UNDEFINED * ~pl.col("contrary")
_COGNATE = _DIFFER * _FOREIGN * pl.col("spelling")
_ONLY_SENSE = _number("equal") * _DEFINED * (pl.col("homonyms") == 1)
_SCORE = pl.col("score")


def bootstrapped(pairs: pl.DataFrame, sizes: tuple[int, int]) -> pl.DataFrame:
    """Adds what the sure links, whose labels are equal and unambiguous, show of the vocabularies.

    `alike_hierarchies` is how far the neighbours of those links correspond. `shared_labels` is the
    share of one side's concepts that have a label of the other side.
    """
    sure = pl.col("equal") & ~pl.col("cut") & (pl.col("homonyms") == 1) & pl.col("placed")
    shares = (
        pl.col(end).filter("stems").n_unique() / (size + _IMAGINED / 2)
        for end, size in zip("ab", sizes, strict=True)
    )
    return pairs.with_columns(
        alike_hierarchies=_mean(pl.col("structure").sqrt(), sure, _USUAL_STRUCTURE),
        shared_labels=pl.max_horizontal(shares),
    )


def _mean(value: pl.Expr, among: pl.Expr, usual: float) -> pl.Expr:
    return ((value * among).sum() + _IMAGINED * usual) / (among.sum() + _IMAGINED)


#: What speaks for "=" in the pair itself.
PAIR: Features = {
    "any pair": pl.lit(1.0),
    # The labels agree, at least in their stems.
    "+same stems": _AGREE,
    "+same lemmas": _number("equal"),
    "+same letters": _number("identical"),
    "-by a synonym": _AGREE * _ALTERNATIVE,
    "-by a part of a label": _AGREE * _number("cut"),
    "-in different languages": _AGREE * _FOREIGN * (1 - _TRANSLATED),
    "-homonyms": _AGREE * _number("homonyms").clip(1).log(),
    "+same stems, description": _AGREE * _UNDEFINED * pl.col("text"),
    "same stems, defined": _AGREE * _DEFINED,
    "+same stems, definition": _AGREE * pl.col("definition").sqrt(),
    "+same stems, close definition": _AGREE * pl.col("definition"),
    # A dictionary's words have many senses, but a thesaurus's terms and longer phrases seldom do.
    "+defined term of a thesaurus": _ONLY_SENSE * _number("nested"),
    "+defined phrase": _ONLY_SENSE * _number("phrase"),
    # The labels differ.
    "+similar letters": _BARE * pl.col("letters"),
    "-similar synonym": _DIFFER * _ALTERNATIVE * pl.col("likeness"),
    "+respelled": _DIFFER * pl.col("spelling") * (1 - _FOREIGN) * _number("unknown"),
    "+cognate": _COGNATE,
    "+plain cognate": _DIFFER * _number("cognate") * _FOREIGN,
    "+long cognate": _COGNATE * (_number("length").clip(3, 12) / 8).log(),
    "+other words alike": _BARE * (2 * pl.col("rest") - 1).clip(0),
    "+other words may stand in": _DIFFER * pl.col("swap"),
    "-other words tell apart": _UNDEFINED * _number("replaced") * pl.col("contrast"),
    "-more words tell apart": _UNDEFINED * _LONGER * pl.col("contrast"),
    "+defined, definition": _DIFFER * _DEFINED * pl.col("definition"),
    "similar translation": _DIFFER * _TRANSLATED * pl.col("likeness"),
    "-more words": _UNDEFINED * _LONGER,
    "-other words": _UNDEFINED * _number("replaced") * (1 - _FOREIGN),
    "+description": _DIFFER * _UNDEFINED * pl.col("text"),
    "defined": _DIFFER * _DEFINED,
    "+defined, description": _DIFFER * _DEFINED * pl.col("text"),
    "+defined, wording": _DIFFER * _DEFINED * pl.col("wording"),
    "-labels usually agree": _DIFFER * _DEFINED * pl.col("shared_labels"),
    # Either way.
    "-other languages disagree": pl.col("discord") * (_ALTERNATIVE == 0),
    "+neighbours match": pl.col("structure").sqrt() * pl.col("alike_hierarchies"),
    "-neighbours could match": _number("placed") * pl.col("alike_hierarchies") ** 2,
}


def _best_other(score: pl.Expr, key: str) -> pl.Expr:
    """The highest score among the other pairs that have the same key."""
    best, second = score.max().over(key), score.top_k(2).min().over(key)
    other = pl.when(score < best).then(best).when(pl.len().over(key) > 1).then(second)
    return other.fill_null(_NONE).clip(_NONE)


def with_rivals(pairs: pl.DataFrame, sizes: tuple[int, int]) -> pl.DataFrame:
    """Given each pair's `score`, adds those of the best rivals for its source and its target.

    Where labels agree, only the pairs that use the same label are rivals. Elsewhere, a rival that
    has a better partner of its own counts for less. The pairs that beat their rivals show how
    many concepts have a counterpart: `best_namesakes`, `best_pairs` and `matched`.
    """
    pairs = pairs.with_columns(**{f"rival_{end}": _best_other(_SCORE, end) for end in "ab"})
    first = (pl.col("rival_a") <= _SCORE) & (pl.col("rival_b") <= _SCORE)
    usual = _mean(_chance(_SCORE), first & pl.col("defined") & ~pl.col("stems"), _USUAL_CHANCE)
    matched = (_chance(_SCORE) * first).sum() + _IMAGINED
    expected = _USUAL_SHARE * math.sqrt(math.prod(sizes)) + _IMAGINED
    namesakes = first & pl.col("defined") & pl.col("stems")
    alike = _mean(pl.col("definition").sqrt(), namesakes, _USUAL_DEFINITION)
    pairs = pairs.with_columns(
        matched=(matched / expected).log(),
        best_namesakes=alike - _USUAL_DEFINITION,
        best_pairs=(usual / (1 - usual)).log().clip(-1.5, -0.5),
        **{f"free_{end}": _SCORE - (pl.col(f"rival_{end}") - _SCORE).clip(0) for end in "ab"},
    )
    return pairs.with_columns(
        pl.when("stems")
        .then(_best_other(_SCORE, name))
        .otherwise(_best_other(pl.col(f"free_{other}"), end))
        .alias(f"rival_{end}")
        for end, other, name in ("abx", "bay")
    )


def _chance(score: pl.Expr) -> pl.Expr:
    return 1 / (1 + (-score).exp())


_STRONGER = pl.max_horizontal("rival_a", "rival_b")
_WEAKER = pl.min_horizontal("rival_a", "rival_b")
_RIVALRY: Features = {
    "+lead over both rivals": ((_SCORE - _STRONGER) / 2).tanh(),
    "+lead over one rival": ((_SCORE - _WEAKER) / 2).tanh(),
    "-strong rival": _chance(_STRONGER),
}
#: Labels that mean the same, and not just because they are spelled alike.
SYNONYMS = (pl.col("letters") < 0.35) & (pl.col("meaning") > 0.8)
#: What speaks for "=" in the comparison with other pairs.
RIVALS: Features = {
    **{f"{name}, same stems": _AGREE * value for name, value in _RIVALRY.items()},
    **{f"{name}, senses": _AGREE * _DEFINED * value for name, value in _RIVALRY.items()},
    **{name: _DIFFER * value for name, value in _RIVALRY.items()},
    "+unrivalled synonym": _BARE
    * (1 - _LONGER)
    * (1 - _TRANSLATED)
    * SYNONYMS
    * (_SCORE > _STRONGER),
    "+best namesakes are alike": _AGREE * _DEFINED * ~pl.col("nested") * pl.col("best_namesakes"),
    "+many have a translation": _DIFFER * _UNDEFINED * _TRANSLATED * pl.col("matched"),
    "+best pairs are alike": _DIFFER * _DEFINED * pl.col("best_pairs"),
}


def _standing(cosine: str, end: str) -> pl.Expr:
    """Models put many rare words close to everything, so what counts is standing out."""
    # Where a concept has few candidates, the missing ones are taken to be far away.
    missing = 5 - pl.len().over(end).clip(upper_bound=5)
    return pl.col(cosine) - (pl.col(cosine).top_k(5).sum().over(end) + missing * 0.3) / 5


_MEANING = pl.min_horizontal(_standing("meaning", end) for end in "ab")
_SUMMARY = (_standing("summary", "a") + _standing("summary", "b")) / 2
_PLAIN = _BARE * (1 - _LONGER)
#: What embeddings add to `PAIR`.
MEANING: Features = {
    "+meaning": _PLAIN * (pl.col("meaning") - 0.5).clip(0),
    "+meaning stands out": _PLAIN * _MEANING,
    "+very close meaning": _PLAIN * (pl.col("meaning") - 0.8).clip(0),
    "+meaning of a translation": _PLAIN * _TRANSLATED * (pl.col("meaning") - 0.5).clip(0),
    "+meaning, more words": _UNDEFINED * _LONGER * (pl.col("meaning") - 0.5).clip(0),
    "-false friends": _TRANSLATED * pl.col("spelling") * (1 - pl.col("meaning")),
    "+same stems, summary": _AGREE * _DEFINED * (pl.col("summary") - 0.5),
    "+same stems, summary stands out": _AGREE * _DEFINED * _SUMMARY,
    "+summary": _DIFFER * _DEFINED * (pl.col("summary") - 0.5),
}


def with_closeness(pairs: pl.DataFrame, sizes: tuple[int, int]) -> pl.DataFrame:
    """Adds how close two descriptions are, and how that compares with each concept's closest.

    The `finer` vocabulary is the one with more concepts. `one_field` is how close its concepts
    usually come to one of the other's. It is low if the two are about different things.
    """
    finer, coarser = "ab" if sizes[0] >= sizes[1] else "ba"
    words = (pl.col("text") + pl.col("wording")) / 2
    both = (words + (pl.col("summary") - 0.3).clip(0)) / 2
    closeness = pl.when("embedded").then(both).otherwise(words) * _DEFINED
    pairs = pairs.with_columns(closeness=closeness.round(6))
    shares = {
        name: (pl.col("closeness") / pl.col("closeness").max().over(end)).fill_nan(0)
        for name, end in (("finer", finer), ("coarser", coarser))
    }
    closest = pl.col("closeness").max().over(finer).filter(pl.col(finer).is_first_distinct())
    usual = closest.sum() / ((closest > 0).sum() + 2)  # one chance word does not make one field
    return pairs.with_columns(**shares, one_field=usual.clip(0, _ONE_FIELD))


#: What speaks for any relation between two concepts that have definitions.
OVERLAP: Features = {
    "any pair": pl.lit(1.0),
    "same stems": _AGREE,
    "-homonyms": PAIR["-homonyms"],
    "+same stems, definition": PAIR["+same stems, definition"],
    "+lead over both rivals, same stems": RIVALS["+lead over both rivals, same stems"],
    "-labels usually agree": PAIR["-labels usually agree"],
    "+closeness": _DIFFER * pl.col("closeness").sqrt(),
    "+one field": _DIFFER * pl.col("one_field"),
    "+closest for the finer concept": _DIFFER * pl.col("finer") ** 4,
    "+closest for the coarser concept": _DIFFER * pl.col("coarser") ** 4,
}
