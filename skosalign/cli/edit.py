"""The commands `reverse`, `merge`, `carry` and `diff`."""

from itertools import groupby, islice
from json import dumps
from pathlib import Path
from typing import Any

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.command import Group, argument, command, file, flag
from skosalign.core.messages import counted, excerpt

app = Group()


@command(app, o.ALIGNMENT, o.output("The file to write. Its name tells its format."), o.DECISIONS)
def reverse(alignment: Path, output: Path, **options: Any) -> None:
    """Swap the source and the target of an alignment."""
    result = skosalign.reverse(alignment, output, **options)
    translating = result.table["relation"].is_in(["<", "="]).sum()
    print(f"Reversed {counted(len(result), 'rule')} into {output}; {translating:,} can translate.")


@command(
    app,
    argument("alignments", "ALIGNMENT", "Two or more, the most trusted first.", repeats=True),
    o.ALIGNMENT_OUTPUT,
    file("conflicts", "Write the rules that disagree to a table."),
    o.DECISIONS,
)
def merge(output: Path, conflicts: Path | None = None, **options: Any) -> None:
    """Join alignments, such as learned rules and others' mappings."""
    result = skosalign.merge(output=output, conflicts=conflicts, **options)
    print(
        f"Wrote {counted(len(result.alignment), 'rule')} to {output}: {result.added:,} added, "
        f"{result.shared:,} there already, {counted(len(result.conflicts), 'conflict')}."
    )
    for conflict in result.conflicts[: printing.SHOWN]:
        print(f"  {conflict.kept}, against {conflict.other}. {conflict.outcome}.")
    if len(result.conflicts) > printing.SHOWN:
        print(f"  All are in {conflicts}." if conflicts else "  --conflicts FILE lists all.")
    if result.alignment.curve is not None and result.added:
        print(
            "The cut-offs stay. `translate` counts what the added rules assign as not measured; "
            "`skosalign evaluate` measures the whole."
        )


@command(
    app,
    o.ALIGNMENT,
    o.ALIGNMENT_OUTPUT,
    o.SOURCE.helping("The new release of the source vocabulary."),
    o.TARGET.helping("The new release of the target vocabulary."),
    file("questions", "Where to list the rules that need a person. Default: beside the output."),
    flag("current_only", "Drop the rules for retired source concepts."),
    o.DECISIONS,
)
def carry(alignment: Path, output: Path, **options: Any) -> None:
    """Carry an alignment over to a new release of a vocabulary."""
    result = skosalign.carry(alignment, output, **options)
    print(f"Wrote {counted(len(result.alignment), 'rule')} to {output}.")
    print(
        f"Unchanged: {result.unchanged:,}. Moved to successors: {result.moved:,}. "
        f"Removed: {result.removed:,}. Concepts with a new label: {result.relabelled:,}."
    )
    print(f"Rules that need a person: {len(result.questions):,}, listed in {result.files[-1]}.")
    for question in result.questions[: printing.SHOWN]:
        print(f"  {question.rule}: {question.problem}")


@command(
    app,
    argument("old", "OLD", "The earlier alignment."),
    argument("new", "NEW", "The later alignment."),
    o.output("Write the rules that differ to a table.", None),
    o.records("Records to translate with both alignments."),
    file("changed_records", "Write the concepts that those records gain and lose."),
    o.BROADER,
    flag("also_indexed", "Also compare the records that have target subjects already."),
    o.SOURCE,
    o.TARGET,
    file("old_decisions", "The decisions for OLD, or none. Default: those beside it."),
    file("new_decisions", "The decisions for NEW, or none. Default: those beside it."),
    o.JSON,
    groups=o.CUTOFF | o.RECORDS,
)
def diff(json: bool = False, **options: Any) -> None:
    """Show how two alignments differ, and which records would change."""
    result = skosalign.diff(**options)
    if json:
        figures = _counts(result) | {"records": result.records and _counts(result.records)}
        print(dumps(figures, indent=2))
        return
    print(
        f"Rules: {result.came:,} came, {result.went:,} went, {result.changed:,} changed, "
        f"{result.same:,} stayed the same."
    )
    for (change,), rules in result.table.group_by("change", maintain_order=True):
        print(f"\n{str(change).capitalize()}:")
        for row in rules.head(printing.SHOWN).to_dicts():
            print(f"  {_rule(row)}")
    if len(result.table):
        print(f"\n{options.get('output', '-o FILE')} lists them all.")
    if result.records:
        _print_records(result.records, options.get("changed_records"))


def _counts(result: object) -> dict[str, object]:
    return {name: value for name, value in vars(result).items() if name != "table"}


def _rule(row: dict[str, Any]) -> str:
    """A rule, its confidence, and what has changed in it."""
    sign = "→" if row["relation"] == "<" else row["relation"]
    confidences = dict.fromkeys(row[f"{side}_confidence"] for side in ("old", "new"))
    facts = ["confidence " + " to ".join(f"{c:g}" for c in confidences if c is not None)]
    what = row["what"] or ""
    if "relation" in what:
        facts.append(f"the relation was {row['old_relation']}")
    if "accepted" in what:
        facts.append("now accepted" if row["new_accepted"] else "no longer accepted")
    if what.startswith(("counts", "vote")):
        facts.append("other counts" if "counts" in what else "other points in the vote")
    return f"{row['left_words']} {sign} {row['right_words']}  ({', '.join(facts)})"


def _print_records(changes: "skosalign.RecordChanges", listed_in: Path | None) -> None:
    print(
        f"\nOf {counted(changes.compared, 'record')}, {changes.changed:,} would change: they gain "
        f"{counted(changes.gained, 'concept')} and lose {changes.lost:,}.\n"
        f"The old cut-off is {changes.old_cutoff:.2f}, and the new one {changes.new_cutoff:.2f}."
    )
    rows = changes.table.select("record", "change", "label").iter_rows()
    for record, own in islice(groupby(rows, lambda row: row[0]), printing.SHOWN):
        words = (f"{'+' if change == 'gained' else '-'} {label}" for _, change, label in own)
        print(f"  {excerpt(record)}: {'; '.join(words)}")
    if changes.changed:
        print(f"{listed_in or '--changed-records FILE'} lists them all.")
