"""What the page asks about rules and concepts. Each function answers at /api/ and its name."""

from typing import Any

import polars as pl

from skosalign.core.decisions import ACCEPT, COMMENT, NO_COUNTERPART, UNDO, Matter
from skosalign.core.expression import Expression
from skosalign.core.rule import TRANSLATING
from skosalign.core.verdicts import Shadow
from skosalign.formats.iris import is_iri
from skosalign.reviewing.concepts import Json
from skosalign.reviewing.desk import Step
from skosalign.reviewing.queue import Filter, named_in
from skosalign.reviewing.showing import View

PAGE = 50
_FEW = 5
_CARDS = 8


def queue(view: View, offset: int = 0, **wanted: Any) -> Json:
    """One page of the rules that pass the filter."""
    queue = view.desk.queue
    rows = queue.select(Filter(**wanted))
    page = _page(offset, len(rows))
    shown = queue.rows(rows[page["offset"] :][:PAGE])
    return page | {"rules": view.rules(shown), "counts": queue.counts()}


def rule(view: View, matter: dict[str, str]) -> Json:
    """All the evidence on one rule."""
    desk, queue, judged = view.desk, view.desk.queue, Matter(**matter)
    same_left, same_right = pl.col("left") == judged.left, pl.col("right") == judged.right
    itself = same_left & same_right & (pl.col("relation") == judged.relation)
    sources, targets = sorted(named_in([judged.left])), sorted(named_in([judged.right]))
    near = queue.rows(queue.naming("left", sources))
    kin = near.filter(same_right, ~same_left)
    undecided = kin.filter(pl.col("state").is_in(["open", "covered"]))
    shadowed = undecided[pl.Series(list(Shadow([judged]).over(undecided)), dtype=pl.UInt32)]
    if kin.is_empty():
        kin = queue.rows(queue.naming("right", targets)).filter(same_right, ~same_left)
    examples = None
    if catalogue := desk.catalogue:
        examples = {
            kind: {
                "count": len(some),
                "records": [view.record(catalogue, int(r)) for r in some[:3]],
            }
            for kind, some in catalogue.examples(judged.left, judged.right).items()
        }
    best = pl.col("hits").fill_null(0), pl.col("confidence").fill_null(1), -pl.col("row")
    return next(iter(view.rules(near.filter(itself))), view.matter(judged)) | {
        "sources": [_source_card(view, iri) for iri in sources[:_CARDS]],
        "targets": [desk.target.card(iri, view.language) for iri in targets[:_CARDS]],
        "examples": examples,
        "rivals": view.rules(
            near.filter(same_left, ~itself).sort(best, descending=True).head(_FEW)
        ),
        "kin": view.rules(kin.top_k(_FEW, by=best).sort(best, descending=True)),
        "longer": len(shadowed),
        "surest": view.rules(
            shadowed.filter(pl.col("confidence") >= view.cutoff).top_k(1, by=best)
        ),
        "decisions": [
            view.decision(d)
            for d in view.decisions.live
            if d.matter == judged and (d.comment or d.id in view.decisions.ids(judged))
        ],
    }


def _source_card(view: View, iri: str) -> Json:
    alone = Matter(iri)
    marks = {"lone": alone in view.decisions.binding, "seen": view.decisions.ids(alone)}
    return view.desk.source.card(iri, view.language) | marks


def concepts(view: View, show: str = "gaps", search: str = "", offset: int = 0) -> Json:
    """One page of the source concepts, the most used first, each with its best rule."""
    desk, verdicts = view.desk, view.decisions.binding
    singles = desk.queue.rows(~desk.queue.table["compound"].to_numpy())
    sureness = pl.when(pl.col("state") == "accepted").then(2).otherwise("confidence")
    best = (
        singles.filter(pl.col("state").is_in(["open", "accepted", "covered"]))
        .group_by(concept="left")
        .agg(
            pl.col("row").get(sureness.arg_max()),
            sureness=sureness.filter(pl.col("relation").is_in(TRANSLATING)).max(),
        )
    )
    uses = (
        desk.catalogue.source.uses
        if desk.catalogue
        else singles.group_by(concept="left").agg(uses=pl.max("support"))
    )
    lone = [matter.left for matter, verdict in verdicts.items() if verdict == NO_COUNTERPART]
    accepted = (Expression.parse(m.left) for m, verdict in verdicts.items() if verdict == ACCEPT)
    mapped = [needs[0] for left in accepted for needs, _ in left.branches if len(needs) == 1]
    reviewed = pl.col("concept").is_in({*lone, *mapped})
    tests = {
        "gaps": ~reviewed & (pl.col("sureness").fill_null(-1) < view.cutoff),
        "reviewed": reviewed,
        "lone": pl.col("concept").is_in(lone),
        "all": pl.lit(True),
    }
    table = desk.source.matching(search).join(best, "concept", "left").join(uses, "concept", "left")
    found = table.filter(tests[show]).sort(-pl.col("uses").cast(pl.Int64).fill_null(0), "names")
    page = _page(offset, len(found))
    found = found.slice(page["offset"], PAGE)
    rules = {r["row"]: r for r in view.rules(desk.queue.rows(found["row"].drop_nulls().to_numpy()))}
    return page | {
        "counts": {name: len(table.filter(test)) for name, test in tests.items()},
        "concepts": [
            _source_card(view, iri) | {"uses": uses, "best": rules.get(row)}
            for iri, uses, row in found["concept", "uses", "row"].iter_rows()
        ],
    }


def suggest(view: View, side: str, text: str) -> Json:
    """Concepts for what is being typed. No target is deprecated or gone."""
    concepts = view.desk.source if side == "left" else view.desk.target
    iris = concepts.suggest(text, sound=side == "right")
    if not iris and concepts.vocabulary is None and "/" in text and is_iri(text.strip()):
        iris = [text.strip()]
    return {"concepts": [concepts.card(iri, view.language) for iri in iris]}


def history(view: View, offset: int = 0) -> Json:
    """One page of the decisions, the newest first."""
    decisions = view.decisions
    page = _page(offset, len(decisions))
    live = {(d.id, d.matter) for d in decisions.live}
    entries = []
    for one in decisions.history[::-1][page["offset"] :][:PAGE]:
        stands = one.verdict == COMMENT or one.id in decisions.ids(one.matter)
        fate = "undone" if (one.id, one.matter) not in live else "stands" if stands else "replaced"
        entries.append(view.decision(one) | {"fate": "" if one.verdict == UNDO else fate})
    return page | {"decisions": entries}


def decide(view: View, steps: list[Json], comment: str = "") -> Json:
    """The answer comes once the verdicts are on the disk."""
    taken = [Step(Matter(**s["matter"]), s["verdict"], tuple(s.get("seen", ()))) for s in steps]
    return {"id": view.desk.decide(taken, comment)}


def undo(view: View, id: str) -> Json:
    """Says what was undone."""
    return {"undone": [view.decision(decision) for decision in view.desk.undo(id)]}


def _page(offset: int, total: int) -> dict[str, int]:
    """A page beyond the end, as after its last rule is decided, is the last one."""
    return {"offset": max(min(offset, (total - 1) // PAGE * PAGE), 0), "total": total, "size": PAGE}
