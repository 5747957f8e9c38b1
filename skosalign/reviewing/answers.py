"""What the page asks about rules and decisions. Each function answers at /api/ and its name."""

from typing import Any

import polars as pl

from skosalign.core.decisions import ACCEPT, COMMENT, UNDO, Matter
from skosalign.core.verdicts import Shadow, as_table
from skosalign.formats.iris import is_iri
from skosalign.reviewing.concepts import Json
from skosalign.reviewing.desk import Step
from skosalign.reviewing.queue import Filter, named_in
from skosalign.reviewing.showing import PAGE, View, page_at

_FEW = 5
_CARDS = 20
_BEST = pl.col("hits").fill_null(0), pl.col("confidence").fill_null(1), -pl.col("row")


def queue(view: View, offset: int = 0, **wanted: Any) -> Json:
    """One page of the rules that pass the filter."""
    queue = view.desk.queue
    rows = queue.select(Filter(**wanted))
    page = page_at(offset, len(rows))
    shown = queue.rows(rows[page["offset"] :][:PAGE])
    return page | {"rules": view.rules(shown), "counts": queue.counts()}


def rule(view: View, matter: dict[str, str]) -> Json:
    """All the evidence on one rule."""
    desk, judged = view.desk, Matter(**matter)
    sources, targets = named_in([judged.left]), named_in([judged.right])
    near = desk.queue.rows(desk.queue.naming("left", sources))
    itself = near.filter(left=judged.left, relation=judged.relation, right=judged.right)
    own = next(iter(view.rules(itself)), view.matter(judged))
    return own | {
        "sources": [view.source_card(iri) for iri in sources[:_CARDS]],
        "targets": [desk.target.card(iri, view.language) for iri in targets[:_CARDS]],
        "examples": _examples(view, judged),
        **_relatives(view, judged, near.join(itself, "row", "anti")),
        "remains": _remains(view, judged) if own.get("state") == "open" else [],
        "decisions": [
            view.decision(d)
            for d in view.decisions.live
            if d.matter == judged and (d.comment or d.id in view.decisions.ids(judged))
        ],
    }


def _examples(view: View, rule: Matter) -> Json | None:
    if not (catalogue := view.desk.catalogue):
        return None
    return {
        kind: {"count": len(some), "records": [view.record(catalogue, int(r)) for r in some[:3]]}
        for kind, some in catalogue.examples(rule.left, rule.right).items()
    }


def _relatives(view: View, rule: Matter, near: pl.DataFrame) -> Json:
    """The rules that share a side with it. Those that are `near` share a source concept."""
    queue = view.desk.queue
    other_way = (pl.col("right") == rule.right) & (pl.col("left") != rule.left)
    kin = near.filter(other_way)
    undecided = kin.filter(pl.col("state").is_in(["open", "covered"]))
    longer = undecided[pl.Series(list(Shadow([rule]).over(undecided)), dtype=pl.UInt32)]
    if kin.is_empty():
        kin = queue.rows(queue.naming("right", named_in([rule.right]))).filter(other_way)

    def best(rules: pl.DataFrame, count: int = _FEW) -> list[Json]:
        return view.rules(rules.top_k(count, by=_BEST).sort(_BEST, descending=True))

    return {
        "rivals": best(near.filter(left=rule.left)),
        "kin": best(kin),
        "longer": len(longer),
        "surest": best(longer.filter(pl.col("confidence") >= view.cutoff), 1),
    }


def _remains(view: View, rule: Matter) -> list[Json]:
    """What still fires of a rule, if other decisions have ruled out a part of it."""
    own = {*rule.left.split()}
    verdicts = view.decisions.binding.items()
    against = Shadow(m for m, v in verdicts if v != ACCEPT and not own.isdisjoint(m.left.split()))
    return [view.matter(part) for part in against.over(as_table([rule])).get(0, [])]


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
    page = page_at(offset, len(decisions))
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
