"""The source concepts, and how well each is translated when it stands alone."""

import polars as pl

from skosalign.core.decisions import ACCEPT, NO_COUNTERPART, Decisions
from skosalign.core.expression import Expression
from skosalign.core.rule import TRANSLATING
from skosalign.reviewing.concepts import Json
from skosalign.reviewing.queue import Queue
from skosalign.reviewing.showing import PAGE, View, page_at


def concepts(view: View, show: str = "gaps", search: str = "", offset: int = 0) -> Json:
    """One page of the source concepts, the most used first, each with its best rule."""
    desk, rules = view.desk, _for_one_concept(view.desk.queue)
    if desk.catalogue:
        uses = desk.catalogue.source.uses
    else:
        uses = rules.filter(left=pl.col("concept")).group_by("concept").agg(uses=pl.max("support"))
    table = desk.source.matching(search).join(_best(rules), "concept", "left")
    tests = _tests(view.decisions, view.cutoff)
    found = table.filter(tests[show]).join(uses, "concept", "left")
    page = page_at(offset, len(found))
    found = found.sort(-pl.col("uses").cast(pl.Int64).fill_null(0), "names")
    found = found.slice(page["offset"], PAGE)
    best = {r["row"]: r for r in view.rules(desk.queue.rows(found["row"].drop_nulls().to_numpy()))}
    return page | {
        "counts": {name: len(table.filter(test)) for name, test in tests.items()},
        "counted": uses["uses"].count() > 0,
        "concepts": [
            view.source_card(iri) | {"uses": count, "best": best.get(row)}
            for iri, count, row in found["concept", "uses", "row"].iter_rows()
        ],
    }


def _for_one_concept(queue: Queue) -> pl.DataFrame:
    """Each rule with each `concept` that is enough to fire it, exceptions aside."""
    left = queue.table["left"]
    possible = ~left.str.contains(" ") | left.str.contains_any([" OR ", " NOT "])
    branches = pl.col("left").str.replace_all(r" AND NOT \S+", "").str.split(" OR ")
    rules = queue.rows(possible.to_numpy()).with_columns(concept=branches).explode("concept")
    return rules.filter(~pl.col("concept").str.contains(" "))


def _best(rules: pl.DataFrame) -> pl.DataFrame:
    """For each concept, the `row` of its best rule, and the `sureness` of the best that assigns."""
    sureness = pl.when(pl.col("state") == "accepted").then(2).otherwise("confidence")
    assigns = pl.col("relation").is_in(TRANSLATING) & ~pl.col("right").str.contains(" OR ")
    return (
        rules.filter(pl.col("state").is_in(["open", "accepted", "covered"]))
        .group_by("concept")
        .agg(pl.col("row").get(sureness.arg_max()), sureness=sureness.filter(assigns).max())
    )


def _tests(decisions: Decisions, cutoff: float) -> dict[str, pl.Expr]:
    """Marks the concepts that each choice of `show` lists."""
    verdicts = decisions.binding.items()
    lone = [matter.left for matter, verdict in verdicts if verdict == NO_COUNTERPART]
    accepted = (Expression.parse(m.left) for m, verdict in verdicts if verdict == ACCEPT)
    mapped = [needs[0] for left in accepted for needs, _ in left.branches if len(needs) == 1]
    reviewed = pl.col("concept").is_in({*lone, *mapped})
    return {
        "gaps": ~reviewed & (pl.col("sureness").fill_null(-1) < cutoff),
        "reviewed": reviewed,
        "lone": pl.col("concept").is_in(lone),
        "all": pl.lit(True),
    }
