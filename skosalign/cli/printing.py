"""Results go to standard output; progress and warnings go to standard error."""

from __future__ import annotations

import json
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import skosalign
from skosalign.core.problems import Notice
from skosalign.core.text import counted, plain

_SHOWN = 5
_FIRINGS = {
    "equal": "are exactly its left side",
    "within": "are all part of its left side",
    "all": "contain its left side, or are part of it",
    "cascade": "equal its left side; failing any such rule, contain it; else are part of it",
}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.levelno >= logging.WARNING:
            return f"Note: {record.getMessage()}"
        return f"[{record.relativeCreated / 1000:5.1f} s] {record.getMessage()}"


def show_log(quiet: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log = logging.getLogger("skosalign")
    log.handlers = [handler]
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def learning(result: skosalign.Learning, output: Path) -> None:
    alignment = result.alignment
    print(
        f"Learned {counted(len(alignment), 'rule')} from "
        f"{counted(result.dually_indexed, 'dually indexed record')}, and wrote {output}."
    )
    if unused := result.records - result.dually_indexed - result.source_only:
        print(f"Neither dually indexed nor to be converted: {counted(unused, 'record')}.")
    if alignment.curve is not None:
        print(f"\nOn {counted(alignment.curve.records, 'held-out record')}:")
        print(f"  {'':24}{'precision':>10}{'recall':>8}{'F1':>7}{'cut-off':>9}")
        for name, aim in (
            ("--min-precision 0.9", skosalign.Aim(min_precision=0.9)),
            ("default (0.8)", skosalign.Aim()),
            ("--best-f1", skosalign.Aim(best_f1=True)),
            *[("--cutoff 0 (every rule)", skosalign.Aim(cutoff=0))] * (alignment.firing != "vote"),
        ):
            cutoff = alignment.cutoff(aim)
            if cutoff and (q := cutoff.quality) and q.assigned:
                figures = f"{q.precision:10.1%}{q.recall:8.1%}{q.f1:7.3f}{cutoff.confidence:9.2f}"
                print(f"  {name:24}{figures}")
            else:
                print(f"  {name:24} {'too few records to tell' if cutoff else 'cannot be had'}")
    if result.highlights:
        print("\nSome rules, with their confidence and the records that bear them out:")
    for rule in result.highlights:
        evidence = f"{rule.hits:,} of {rule.support:,}"
        print(f"  {rule.confidence:5.3f} {evidence:>16}  {rule.words(alignment.labels)}")
    if result.highlights and alignment.firing in _FIRINGS:
        print(f"A rule fires if the record's source concepts {_FIRINGS[alignment.firing]}.")
    if result.source_only:
        share = result.reached / result.source_only
        rest = result.source_only - result.reached - result.suggested
        print(
            f"\nTo be converted: {counted(result.source_only, 'record')} with source concepts only."
            f"\nThe rules would reach {result.reached:,} ({share:.0%}). "
            f"Another {result.suggested:,} would get only suggestions, and {rest:,} nothing."
        )


def matching(result: skosalign.Matching, output: Path) -> None:
    links = result.links
    others = len(result.alignment) - len(links)
    print(
        f"Found {counted(len(links), 'link')} for {len(links.source_concepts):,} of "
        f"{counted(result.sources, 'source concept')} and {len(links.target_concepts):,} of "
        f"{counted(result.targets, 'target concept')}.\n"
        f"Wrote them to {output}, with {counted(others, 'other candidate')}."
    )
    for kind, rules in result.by_kind.items():
        print(f"\n{kind}: {len(rules):,}")
        for rule in rules[:3]:
            print(f"  {rule.confidence:4.2f}  {rule.words(links.labels)}\n        {rule.reason}")


def link_scores(result: skosalign.LinkScores, as_json: bool, listed_in: Path | None) -> None:
    figures = {
        relation: {"precision": q.precision, "recall": q.recall, "f1": q.f1, **q._asdict()}
        for relation, q in result.by_relation.items()
    }
    if as_json:
        errors = [error._asdict() for error in result.errors]
        print(json.dumps(vars(result) | {"by_relation": figures, "errors": errors}, indent=2))
        return
    print(
        f"{'Relation':9}{'precision':>10}{'recall':>8}{'F1':>7}{'right':>8}{'found':>8}{'reference':>11}"
    )
    for relation, q in result.by_relation.items():
        counts = f"{q.right:8,}{q.assigned:8,}{q.expected:11,}"
        print(f"{relation:9}{q.precision:10.3f}{q.recall:8.3f}{q.f1:7.3f}{counts}")
    if result.unscored:
        print(
            f"Not scored, as the reference has none: {counted(result.unscored, 'compound link')}."
        )
    for kind, count in Counter(error.kind for error in result.errors).items():
        print(f"\n{kind.capitalize()}: {count:,}")
        for error in [error for error in result.errors if error.kind == kind][:_SHOWN]:
            print(
                f"  {error.words}" + f"  (reference: {error.expected})" * (kind == "other relation")
            )
    if result.errors:
        print(f"\n{listed_in or '--errors FILE'} lists them all.")


def translation(result: skosalign.Translation, output: Path, listed_in: Path | None) -> None:
    pending = int(result.pending.sum())
    translated = pending - len(result.untranslated)
    print(
        f"Assigned {counted(len(result.assigned), 'concept')} to "
        f"{translated:,} of {counted(pending, 'record')}, and wrote {output}."
    )
    _cutoff(result.cutoff)
    if indexed := len(result.records) - pending:
        print(f"Left alone, as they already have target subjects: {counted(indexed, 'record')}.")
    reasons = Counter(result.untranslated.values())
    print(f"Left untranslated: {counted(reasons.total(), 'record')}.")
    for reason, _ in reasons.most_common():
        ids = [record for record, why in result.untranslated.items() if why == reason]
        print(" ", *Notice.of(reason, ids))
    if reasons:
        print(f"  {listed_in or '--untranslated FILE'} lists them all.")


def scores(result: skosalign.Scores, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(result), indent=2))
        return
    print(
        f"{counted(result.records, 'record')}, at the cut-off {result.cutoff:.2f}: "
        f"{result.right:,} right of {counted(result.assigned, 'assigned concept')}.\n"
    )
    for name, value, meaning in (
        ("Precision", result.precision, "of the assigned concepts are right"),
        ("Recall", result.recall, "of the real concepts are found"),
        ("F1", result.f1, "is the harmonic mean of the two"),
        ("Pb", result.Pb, "of the records that got a concept got a right one"),
        ("Rb", result.Rb, "of all records got a right concept"),
        ("Pa", result.Pa, "is the mean precision of the records that got a concept"),
        ("Ra", result.Ra, "is the mean recall of all records"),
        ("Cr", result.Cr, "of the rules led to an assigned concept"),
        ("Top 10", result.recall_at_10, "of the real concepts are among a record's ten best"),
        ("Near F1", result.near_f1, "is F1 with half credit for a broader or narrower concept"),
    ):
        if value is not None:
            print(f"  {name:10}{value:6.3f}  {meaning}")


def publication(result: skosalign.Publication) -> None:
    first, *others = result.files
    names = " and ".join(map(str, result.files))
    print(f"Published {counted(len(result.alignment), 'rule')} in {names}.")
    _cutoff(result.cutoff)
    if result.left_out:
        print(f"Left out, as the format cannot express them: {counted(result.left_out, 'rule')}.")
    for triples in others:
        print(f"Load {triples} into the store that holds the records, and run {first} there.")


def conversion(alignment: skosalign.Alignment, output: Path) -> None:
    print(f"Wrote {counted(len(alignment), 'rule')} to {output}.")


def inspection(result: skosalign.Inspection, as_json: bool) -> None:
    if as_json:
        notices = [asdict(notice) for notice in result.notices]
        print(json.dumps({"kind": result.kind, **result.facts, "notices": notices}, indent=2))
        return
    for name, fact in {"kind": result.kind, **result.facts}.items():
        if isinstance(fact, Mapping):
            shown = [f"{plain(key)} ({count:,})" for key, count in fact.items()]
            fact = ", ".join(shown[:_SHOWN]) + ", ..." * (len(shown) > _SHOWN)
        if fact != "":
            print(f"{name.replace('_', ' ').capitalize():20}{fact:{',' * isinstance(fact, int)}}")
    for notice in result.notices:
        print(f"Note: {notice}")


def _cutoff(cutoff: skosalign.Cutoff) -> None:
    if quality := cutoff.quality:
        print(
            f"At the cut-off {cutoff.confidence:.2f}, expect {quality.precision:.0%} precision "
            f"and {quality.recall:.0%} recall."
        )
