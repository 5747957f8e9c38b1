"""Joins the reasons for assigned concepts, and picks those that decide.

In each table, `rank` is a row of the assigned concepts. A reason is a `rule` by its number, or has
`words`. The reasons of a concept stand together, and the first is its strongest.
"""

import polars as pl

RULES, START, RIVALS = "the rules", "to begin with", "other likely concepts"
#: What the clues give to a concept with this confidence. The `words` are `RULES` for the vote.
CLUE_POINTS = pl.Schema(
    {
        "record": pl.UInt32(),
        "concept": pl.String(),
        "confidence": pl.Float64(),
        "words": pl.String(),
        "hits": pl.Int64(),
        "support": pl.Int64(),
        "points": pl.Float64(),
    }
)
#: No more reasons than this count as deciding.
MAX_DECIDING = 4
_ASSIGNMENT = ["record", "concept", "confidence"]


def with_clues(
    by_rules: pl.DataFrame, clue_points: pl.DataFrame, assigned: pl.DataFrame
) -> pl.DataFrame:
    """The rules, and a row for each clue, the weightiest first.

    The rules then divide the points of their vote by their `share`. Nothing changes for a concept
    whose confidence does not come from the clues, such as one that an accepted rule gives.
    """
    clues = clue_points.join(
        assigned.select("rank", *_ASSIGNMENT), _ASSIGNMENT, maintain_order="left"
    )
    is_vote = pl.col("words") == RULES
    votes = clues.filter(is_vote).select("rank", vote="points")
    by_rules = by_rules.join(votes, "rank", "left", maintain_order="left")
    by_rules = by_rules.with_columns(points=pl.coalesce(pl.col("vote") * pl.col("share"), "points"))
    rows = pl.concat([by_rules, clues.filter(~is_vote).drop(_ASSIGNMENT)], how="diagonal")
    is_last = pl.col("words").is_in([START, RIVALS]).fill_null(False)
    is_weighed = pl.col("words").is_not_null() | pl.col("vote").is_not_null()
    weight = pl.when(is_weighed).then(-pl.col("points").round(1))
    return rows.sort("rank", is_last, weight, maintain_order=True)


def deciding(rows: pl.DataFrame) -> pl.DataFrame:
    """The reasons that decide, and after those of each concept one row with the sum of the rest.

    The strongest reason decides. So do the next weightiest, for or against, until these have more
    than half of the weight of all. Without a vote there are no points, and one rule is enough.
    """
    is_start, is_first = pl.col("words").eq_missing(START), pl.col("rank").is_first_distinct()
    weight, place = pl.col("weight"), pl.col("place")
    rows = rows.with_row_index("row").with_columns(
        is_start=is_start,
        is_first=is_first & ~is_start,
        weight=(pl.col("points").abs().round(1) * 10).round().fill_null(0) * ~is_start,
    )
    rows = rows.sort("rank", ~pl.col("is_first"), -weight, "row").with_columns(
        place=pl.int_range(pl.len()).over("rank"),
        is_needed=(2 * (weight.cum_sum() - weight) <= weight.sum()).over("rank") & (weight > 0),
    )
    rows = rows.with_columns(
        is_shown=pl.col("is_first") | (pl.col("is_needed") & (place < MAX_DECIDING))
    )
    # A sum of one reason would say less than that reason, in as many rows.
    is_shown = pl.col("is_shown") | ((~pl.col("is_shown")).sum().over("rank") == 1)
    rows = rows.with_columns(is_shown=is_shown).sort("row")
    hidden, points = (
        pl.col("points") - pl.col("points").round(1) * pl.col("is_shown"),
        pl.col("points"),
    )
    rest = rows.group_by("rank").agg(
        points=pl.when(points.count() > 0).then(hidden.sum()),
        count=(~pl.col("is_shown") & ~pl.col("is_start")).sum(),
        has_start=pl.any("is_start"),
        is_all=pl.all("is_shown"),
    )
    count = pl.col("count")
    words = pl.format(
        "the rest: {}{} more reason{}",
        pl.when("has_start").then(pl.lit("the starting points and ")).otherwise(pl.lit("")),
        count,
        pl.when(count > 1).then(pl.lit("s")).otherwise(pl.lit("")),
    )
    rest = rest.filter(~pl.col("is_all")).select("rank", "points", words=words)
    return pl.concat([rows.filter("is_shown"), rest], how="diagonal").sort(
        "rank", maintain_order=True
    )
