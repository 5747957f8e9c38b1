"""The command `translate`."""

from json import dumps
from pathlib import Path
from typing import Any

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.command import Group, Option, argument, command, file, flag
from skosalign.core.errors import SkosalignError
from skosalign.core.messages import counted

app = Group()
_CHANGES = [
    o.BROADER,
    flag("undo", "Take out the subjects that skosalign added."),
    flag("also_indexed", "Also add subjects to the records that people have indexed."),
    flag("drop_source", "Take out the source subjects that are wholly translated."),
    flag("update_005", "Put the time of the change into field 005 of each changed MARC record."),
    Option("modifying_agency", "CODE", "Add your MARC code to their field 040, as a $d."),
]
_STORE = [
    Option("into_graph", "IRI", "Translate inside the store, and write into this named graph."),
    Option("update_url", "URL", "Where that store takes updates. Default: its usual address."),
    Option("batch_size", "N", "How many records it translates at a time. Default: 2000.", int),
    Option(
        "engine", "NAME", "process (the default), or sparql to run the query on an embedded store."
    ),
]


@command(
    app,
    o.ALIGNMENT,
    argument("records", "RECORDS", "A file of records, or a folder of them.", graph="graph"),
    o.output("The records to write, in the format that was read.", None),
    flag("dry_run", "Show what would change, and change nothing."),
    file("explain", "Write the reasons for each assigned concept."),
    file("untranslated", "Write the records that need a person, and why."),
    o.SOURCE,
    o.TARGET,
    o.DECISIONS,
    Option("cluster", "ADDRESS", "Translate on the workers of the Dask cluster at this address."),
    o.JSON,
    groups={**o.CUTOFF, "What to change": _CHANGES, **o.RECORDS, "SPARQL endpoints": _STORE},
)
def translate(json: bool = False, **options: Any) -> None:
    """Add target concepts to the records that have none."""
    if "into_graph" in options:
        _in_store(json, **options)
    elif options.keys() & {"update_url", "batch_size"}:
        raise SkosalignError("--update-url and --batch-size go with --into-graph")
    else:
        _in_files(json, **options)


def _in_store(as_json: bool, undo: bool = False, **options: Any) -> None:
    graph, dry_run = options["into_graph"], options.get("dry_run")
    taken = o.taken_by(skosalign.translate_in_store, options)
    for_records = {option.name for group in o.RECORDS.values() for option in group}
    for name in options.keys() - taken - for_records:
        raise SkosalignError(f"--{name.replace('_', '-')} does not go with --into-graph")
    if undo:
        count = skosalign.undo_in_store(**o.taken_by(skosalign.undo_in_store, options))
        verb = "Would take" if dry_run else "Took"
        took = f"{verb} {counted(count, 'assigned concept')} out of {graph}."
        print(dumps({"removed": count}) if as_json else took)
        return
    result = skosalign.translate_in_store(**options)
    if as_json:
        printing.as_json(result)
        return
    print(
        f"{'Would assign' if dry_run else 'Assigned'} {counted(result.assigned, 'concept')} to "
        f"{result.translated:,} of {counted(result.pending, 'record')}, in {graph}."
        if result.pending
        else "Found nothing to translate."
    )
    printing.promise(result)
    if result.replaced:
        verb = "Would replace" if dry_run else "Replaced"
        print(f"{verb} {counted(result.replaced, 'concept')} from an earlier run.")
    if result.indexed:
        records = counted(result.indexed, "record")
        print(f"Left alone, as they already have target subjects: {records}.")


def _in_files(
    json: bool, output: Path | None = None, dry_run: bool = False, **options: Any
) -> None:
    if output is None and not dry_run:
        raise SkosalignError("name the file to write with -o, or ask for a --dry-run")
    show = (lambda _: None) if json else print
    result = skosalign.translate_file(output=output, dry_run=show if dry_run else None, **options)
    ending = "; nothing is written, as this is a dry run." if dry_run else f", and wrote {output}."
    if json:
        printing.as_json(result)
    elif "undo" in options:
        changed = counted(result.changed, "record")
        print(f"Took {counted(result.removed, 'addition')} out of {changed}{ending}")
    else:
        _print(result, ending, options.get("untranslated"), "broader" in options)


def _print(result: "skosalign.Summary", ending: str, listed_in: Path | None, widens: bool) -> None:
    missed = sum(reason.count for reason in result.untranslated)
    partly = sum(reason.count for reason in result.partly_converted)
    if tried := result.translated + missed:
        assigned = counted(result.assigned, "concept")
        print(f"Assigned {assigned} to {result.enriched:,} of {counted(tried, 'record')}{ending}")
    else:
        print(f"Found nothing to translate in {counted(result.records, 'record')}{ending}")
    printing.promise(result)
    if widens:
        print(
            f"Of these records, {result.broader:,} got a broader class. It counts as right if it "
            "is a true class or above one."
        )
    if result.without_subjects:
        precision = result.precision_without_subjects
        print(
            f"Of these records, {result.without_subjects:,} had no source subject, and got theirs "
            "from clues alone" + (f", at {precision:.0%} expected precision." if precision else ".")
        )
    _print_changes(result)
    if result.left_alone:
        alone = counted(result.left_alone, "record")
        print(f"Left alone, as they already have target subjects: {alone}.")
        if not tried:
            print("To add to the subjects that people gave them, use --also-indexed.")
    if result.carried_over:
        print(f"Carried over, as damaged or unfit: {counted(result.carried_over, 'record')}.")
    if partly:
        print(f"Only partly converted: {counted(partly, 'record')}.")
        print(*(f"  {reason}" for reason in result.partly_converted), sep="\n")
    if tried:
        print(f"Left untranslated: {counted(missed, 'record')}.")
    for reason in result.untranslated:
        print(" ", reason)
    if result.broader and not widens:
        print(f"  --broader would give {result.broader:,} of them a broader class.")
    if missed or partly or result.carried_over:
        print(f"{listed_in or '--untranslated FILE'} lists the records that need a person.")


def _print_changes(result: "skosalign.Summary") -> None:
    if complete := result.translated - result.enriched:
        print(f"Already had all that the rules give them: {counted(complete, 'record')}.")
    if result.enriched and not result.changed:
        print("They had these already, so no record changes.")
    elif result.removed or result.changed != result.enriched:
        replaced = f", and replaced or took out {counted(result.removed, 'earlier addition')}"
        print(f"Changed {counted(result.changed, 'record')}{replaced * bool(result.removed)}.")
    if result.dropped:
        print(f"Dropped {counted(result.dropped, 'source subject')}.")
