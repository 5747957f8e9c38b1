"""The pairs that are no links, whatever the weights say. Each is a test on `Evidence.pairs`."""

import polars as pl

#: The highest probability of such a pair.
MAX_CHANCE = 0.2

#: Embeddings take similar spellings for similar meanings, so for those they must be sure.
_SYNONYMOUS = (
    pl.col("embedded") & ~pl.col("stems") & ((pl.col("letters") < 0.5) | (pl.col("meaning") > 0.85))
)
_EXPLAINED = pl.any_horizontal("misspelled", "foreign", pl.col("swap") > 0.5, _SYNONYMOUS)
_OTHER_WORDS = ~pl.col("equal") & (pl.col("longer") | ~_EXPLAINED)
_TELLING = pl.col("replaced") & (pl.col("contrast") > 0.7)
#: Pairs that only look alike. Their labels contradict each other. Or they have no definitions, and
#: differ in words that tell concepts apart, or in any words if the hierarchy does not join them.
LOOK_ALIKE = pl.col("contrary") | (
    ~pl.col("defined") & (_TELLING | (_OTHER_WORDS & (pl.col("structure") == 0)))
)

#: Pairs that share a label of one word, but whose definitions have nothing in common, as "Crane"
#: the bird and the machine. The hierarchy, a second label or embeddings can speak against that.
HOMONYM = (
    pl.col("stems")
    & pl.col("defined")
    & ~pl.col("common_word")
    & ~pl.col("phrase")
    & (pl.col("structure") == 0)
    & (pl.col("agreeing") < 2)
    & (pl.col("summary") < 0.65)
)


def doubted(chance: pl.Expr, which: pl.Expr) -> pl.Expr:
    return pl.min_horizontal(chance, pl.when(which).then(MAX_CHANCE))
