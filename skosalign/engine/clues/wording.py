"""Says in words which clues gave a candidate its points."""

from collections.abc import Mapping

import polars as pl

from skosalign.core.arrays import Ints
from skosalign.core.clues import Kind, wording
from skosalign.engine.clues.evidence import ClueIndex, Evidence
from skosalign.engine.reasons import RULES


def worded(
    index: ClueIndex, found: Evidence, parts: pl.DataFrame, chosen: Ints, labels: Mapping[str, str]
) -> pl.DataFrame:
    """The `words`, `hits`, `support` and `points` of each reason for a `candidate`.

    That is a place among the `chosen`, of whose points `parts_of` has given the `parts`.
    """
    links = index.clues.links
    link = links[parts["link"]] if len(links) else links.clear(len(parts))
    parts = parts.with_columns(
        link["hits"],
        index.clues.terms["support"].gather(link["clue"]),
        link["clue"].cast(pl.UInt32),
        record=pl.Series(found.record[chosen], dtype=pl.UInt32).gather(parts["candidate"]),
    )
    clues = _in_words(found, parts, labels)
    parts = parts.join(clues, ["record", "clue"], "left", maintain_order="left")
    is_label = pl.col("kind") == int(Kind.LABEL)
    parts = parts.with_columns(
        pl.when(~is_label).then(pl.col("hits", "support")), words=pl.coalesce("reason", "words")
    )
    parts = parts.group_by("candidate", "words", maintain_order=True).agg(
        pl.col("hits", "support").first(ignore_nulls=True), pl.sum("points")
    )
    return parts.filter((pl.col("words") == RULES) | (pl.col("points") != 0))


def _in_words(found: Evidence, used: pl.DataFrame, labels: Mapping[str, str]) -> pl.DataFrame:
    """Each `record` with each `clue`, its `kind`, and `words` as the record has them.

    The words in a subject's label go under the name of that subject.
    """
    clues = found.clues.join(used.select("record", "clue"), ["record", "clue"], "semi")
    kind, text, shown = pl.col("kind"), pl.col("text"), pl.col("shown")
    is_subject = kind.is_in([int(Kind.SUBJECT), int(Kind.LABEL)])
    is_above = (kind == int(Kind.SUBJECT)) & (text != shown)
    clues = clues.with_columns(
        shown=pl.when(is_above).then(text).otherwise(shown), is_above=is_above
    )
    own = dict(found.subjects["concept", "name"].rows())
    names = {
        c: labels.get(c) or own.get(c) or c for c in clues.filter(is_subject)["shown"].unique()
    }
    named = pl.when(is_subject).then(shown.replace(names)).otherwise(shown)
    before, after = wording(pl.when(is_subject).then(int(Kind.SUBJECT)).otherwise(kind))
    under = pl.when("is_above").then(pl.lit("under ")).otherwise(pl.lit(""))
    clues = clues.with_columns(words=pl.concat_str(before, under, named, after))
    return clues.group_by("record", "clue").agg(pl.first("kind"), pl.min("words"))
