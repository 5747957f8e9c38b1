"""What the page asks about the whole. Each function answers at /api/ and its name."""

import shlex
from collections import Counter

import numpy as np
import polars as pl

from skosalign.core.curve import CUTOFFS, Aim
from skosalign.core.decisions import NO_COUNTERPART, RIGHT, WRONG, Matter
from skosalign.core.expression import Expression
from skosalign.core.rule import SUGGESTING
from skosalign.formats.catalogues.schemes import in_words
from skosalign.formats.decisions import beside
from skosalign.reviewing.concepts import Json
from skosalign.reviewing.showing import View
from skosalign.reviewing.trial import wilson

#: The try-it box shows so many concepts with at least this confidence, and so many rules for each.
_RANKED, _LEAST, _REASONS = 10, 0.02, 4


def start(view: View) -> Json:
    """What does not change while the server runs."""
    desk, alignment = view.desk, view.desk.alignment
    vocabularies = desk.source.vocabulary, desk.target.vocabulary
    confidences = np.sort(alignment.table["confidence"].to_numpy())
    kept = (len(confidences) - np.searchsorted(confidences, CUTOFFS)).tolist()
    points = [
        {"cutoff": cutoff, "rules": rules} for cutoff, rules in zip(CUTOFFS, kept, strict=True)
    ]
    for point, quality in zip(
        points, alignment.curve.points if alignment.curve else (), strict=False
    ):
        if quality.assigned:
            point |= {"precision": quality.precision, "recall": quality.recall, "f1": quality.f1}
    elsewhere = desk.journal.path != beside(desk.name)
    aims = {"default": alignment.cutoff(Aim()), "best": alignment.cutoff(Aim(best_f1=True))}
    return {
        "name": desk.name,
        "file": str(desk.journal.path),
        "arguments": shlex.join(
            [desk.name, *(("--decisions", str(desk.journal.path)) if elsewhere else ())]
        ),
        # A tab keeps its cut-off and filters for as long as this stays the same.
        "run": f"{desk.journal.path.resolve()} {len(alignment)} {desk.language}",
        "certain": int((confidences == 1).sum()),
        "reviewer": desk.reviewer,
        **{
            side: (known and known.scheme.title)
            or scheme.title
            or in_words(scheme.iri.removesuffix(":"))
            or side.title()
            for side, scheme, known in zip(
                ("source", "target"),
                (alignment.source, alignment.target),
                vocabularies,
                strict=True,
            )
        },
        "language": desk.language,
        "languages": sorted({tag for v in vocabularies if v for tag in v.languages} - {""}),
        "vocabularies": all(vocabularies),
        "records": len(desk.catalogue.records) if desk.catalogue else None,
        "heldOut": alignment.curve and alignment.curve.records,
        "points": points,
        "cutoffs": {name: cutoff and cutoff.confidence for name, cutoff in aims.items()},
        "relations": alignment.table["relation"].unique().sort().to_list(),
    }


def progress(view: View) -> Json:
    """How far the review has come."""
    lone = sum(verdict == NO_COUNTERPART for verdict in view.decisions.binding.values())
    return view.desk.queue.counts() | {"lone": lone}


def coverage(view: View) -> Json:
    """How many records get a concept, and how many get one from an accepted rule."""
    if (sample := view.desk.sample) is None:
        return {}
    assigned = sample.assigned(view.decisions, view.cutoff)
    checked = assigned.filter("checked")
    return {
        "population": sample.population,
        "waiting": sample.waiting,
        "records": len(sample.records),
        "covered": assigned["record"].n_unique(),
        "checked": checked["record"].n_unique(),
        "annotations": len(assigned),
        "checkedAnnotations": len(checked),
    }


def spot(view: View) -> Json:
    """The tally of the sample up to the first annotation that is not judged, and that one."""
    desk = view.desk
    if desk.sample is None or desk.catalogue is None:
        return {}
    assigned = desk.sample.assigned(view.decisions, view.cutoff)
    tally, upcoming = Counter[str](), None
    for record, concept in assigned["record", "concept"].iter_rows():
        matter = Matter(right=concept, record=desk.sample.records.ids[record])
        if matter not in view.decisions.verdicts:
            # Neither the confidence nor the real targets are shown, as they would sway the judge.
            upcoming = view.matter(matter) | {
                "record": view.record(desk.catalogue, desk.sample.positions[record])
                | {"target": []},
                "concept": desk.target.card(concept, view.language),
            }
            break
        tally[view.decisions.verdicts[matter]] += 1
    judged = tally[RIGHT] + tally[WRONG]
    return {
        "annotations": len(assigned),
        "right": tally[RIGHT],
        "wrong": tally[WRONG],
        "unsure": tally.total() - judged,
        "precision": wilson(tally[RIGHT], judged)._asdict() if judged else None,
        "next": upcoming,
    }


def attempt(view: View, subjects: list[str]) -> Json:
    """The concepts for a record with these subjects, and the rules behind each."""
    if not subjects:
        return {"concepts": []}
    result = view.desk.trial.on(subjects, view.decisions, min(view.cutoff, _LEAST))
    table = result.alignment.table.with_columns(state=pl.when("accepted").then(pl.lit("accepted")))
    offering = table.filter(
        pl.col("relation").is_in(SUGGESTING) | pl.col("right").str.contains(" OR ")
    )
    offering = offering.filter(
        pl.Series([_holds(left, {*subjects}) for left in offering["left"]], dtype=pl.Boolean)
    )

    def entry(concept: str, confidence: float, fate: str, rules: pl.DataFrame) -> Json:
        why = {"rules": view.rules(rules.head(_REASONS)), "more": max(len(rules) - _REASONS, 0)}
        return (
            view.desk.target.brief(concept, view.language)
            | why
            | {"confidence": confidence, "fate": fate}
        )

    ranked = []
    for rank, (concept, confidence) in enumerate(result.assigned["concept", "confidence"].rows()):
        if confidence >= view.cutoff or rank < _RANKED:
            fate = "assigned" if confidence >= view.cutoff else "below"
            ranked.append(
                entry(concept, confidence, fate, table[result.firings.filter(rank=rank)["rule"]])
            )
    for concept, confidence in result.suggested["concept", "confidence"].head(_RANKED).rows():
        rules = offering.filter(pl.col("right").str.split(" ").list.contains(concept))
        ranked.append(entry(concept, confidence, "offered", rules))
    return {"concepts": ranked}


def _holds(left: str, subjects: set[str]) -> bool:
    branches = Expression.parse(left).branches
    return any(subjects.issuperset(needs) and subjects.isdisjoint(no) for needs, no in branches)
