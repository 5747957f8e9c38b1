"""The commands `evaluate` and `compare`."""

from collections import Counter
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import Any, Literal

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.command import Group, Option, command, file
from skosalign.core.errors import SkosalignError
from skosalign.core.messages import counted, excerpt

app = Group()


@command(
    app,
    o.ALIGNMENT,
    o.records("Dually indexed records that the rules were not learned from."),
    file("audit", "Write how each link fares on the records, and which concepts have none."),
    o.REFERENCE,
    file("errors", "Write the links that differ from the reference."),
    o.SOURCE,
    o.TARGET,
    o.BROADER,
    o.DECISIONS,
    o.JSON,
    groups=o.CUTOFF | o.RECORDS,
)
def evaluate(json: bool = False, **options: Any) -> None:
    """Score an alignment against people's indexing, or a reference."""
    if "records" in options and not options.keys() & {"reference", "errors"}:
        _print(skosalign.evaluate(**options), json, options.get("audit"))
    elif "reference" in options and not options.keys() & {"records", "audit", "broader"}:
        links = skosalign.evaluate_links(**o.taken_by(skosalign.evaluate_links, options))
        _print_links(links, json, options.get("errors"))
    else:
        raise SkosalignError(
            "give either --records, or --reference and perhaps --errors; --audit needs --records"
        )


def _print(result: "skosalign.Scores", as_json: bool, audit: Path | None) -> None:
    if as_json:
        figures = {name: value for name, value in vars(result).items() if name != "audit"}
        if result.audit:
            figures["audit"] = {**result.audit.counts, "covered": result.audit.covered}
        print(dumps(figures, indent=2))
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
    if wide := result.broader:
        print(
            f"\nBesides, {counted(wide.assigned, 'record')} got a broader class, which for "
            f"{wide.right:,} is a true class or above one.\n"
            f"So {wide.classed:.1%} of all records got a class. Of all their classes, "
            f"{wide.precision:.1%} are a true class or above one."
        )
    if result.audit:
        _print_audit(result.audit)
        print(f"\n{audit} lists them all.")


def _print_audit(audit: "skosalign.Audit") -> None:
    *links, (_, unlinked) = audit.counts.items()
    print(f"\nLinks: {', '.join(f'{count:,} {finding}' for finding, count in links)}.")
    print(
        f"{audit.covered:.0%} of the records' source subjects have a link. "
        f"There is none for {counted(unlinked, 'concept')}."
    )
    for finding, heading in (
        ("contradicted", "The most used links that the records contradict"),
        ("no link", "The most used concepts without a link"),
    ):
        if rows := audit.table.filter(finding=finding).head(printing.SHOWN).to_dicts():
            print(f"\n{heading}:")
        for row in rows:
            left = excerpt(row["left_words"], 80)
            if row["right_iris"]:
                print(f"  {left} → {row['right_words']}: ", end="")
                print(f"confirmed by {row['confirmed']:,} of {counted(row['applied'], 'record')}")
            else:
                print(f"  {left}: in {counted(row['records'], 'record')}")
            if row["instead_words"]:
                print(f"    The records suggest: {row['instead_words']}")


def _print_links(result: "skosalign.LinkScores", as_json: bool, listed_in: Path | None) -> None:
    figures = {
        relation: {"precision": q.precision, "recall": q.recall, "f1": q.f1, **q._asdict()}
        for relation, q in result.by_relation.items()
    }
    if as_json:
        errors = [error._asdict() for error in result.errors]
        print(dumps(vars(result) | {"by_relation": figures, "errors": errors}, indent=2))
        return
    print(
        f"{'Relation':9}{'precision':>10}{'recall':>8}{'F1':>7}{'right':>8}{'found':>8}{'reference':>11}"
    )
    for relation, q in result.by_relation.items():
        counts = f"{q.right:8,}{q.assigned:8,}{q.expected:11,}"
        print(f"{relation:9}{q.precision:10.3f}{q.recall:8.3f}{q.f1:7.3f}{counts}")
    if result.relation_accuracy is not None:
        print(f"Of the right links, {result.relation_accuracy:.0%} also have the right relation.")
    if result.unscored:
        print(
            f"Not scored, as the reference has none: {counted(result.unscored, 'compound link')}."
        )
    for kind, count in Counter(error.kind for error in result.errors).items():
        print(f"\n{kind.capitalize()}: {count:,}")
        for error in [error for error in result.errors if error.kind == kind][: printing.SHOWN]:
            print(
                f"  {error.words}" + f"  (reference: {error.expected})" * (kind == "other relation")
            )
    if result.errors:
        print(f"\n{listed_in or '--errors FILE'} lists them all.")


@command(
    app,
    replace(o.RECORD_FILES, default=None),
    o.SOURCE,
    o.TARGET,
    Option(
        "format",
        "NAME",
        "How to print the tables: text (the default), csv or json.",
        Literal["text", "csv", "json"],
    ),
    groups={
        "With records": [
            file("report", "Write an HTML page, with precision-recall and learning curves."),
            Option("sample", "N", "The size of each training set. Default: 5300.", int),
            Option(
                "k", "N", "A value for the sweep over k. Repeat it for more.", int, repeats=True
            ),
        ],
        "Without records": [o.REFERENCE, *o.CONTEXTS, o.LEAVES],
        **o.RECORDS,
    },
)
def compare(format: str = "text", **options: Any) -> None:
    """Print the papers' tables for your data.

    With records, it prints the tables of Wang et al., beside the default learner. With only
    --source and --target, it prints Table 1 of Sîrbu et al. That uses the links of --reference, or
    else bootstrapped ones.
    """
    given = options.keys()
    if "records" in given:
        if given & {"reference", "source_context", "target_context", "leaves"}:
            raise SkosalignError("--reference, --leaves and context files do not go with RECORDS")
        print(skosalign.format_comparison(skosalign.compare(**options), format), end="")
    elif given >= {"source", "target"} and not given & {"report", "sample", "k"}:
        table = skosalign.compare_definitions(**o.taken_by(skosalign.compare_definitions, options))
        print(skosalign.format_comparison(table, format), end="")
    else:
        raise SkosalignError(
            "give RECORDS; or --source and --target, without --report, --sample and --k"
        )
