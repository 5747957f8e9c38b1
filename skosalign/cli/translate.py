"""The command `translate`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.endpoints import with_endpoints
from skosalign.cli.record_options import record_options
from skosalign.cli.store import in_store
from skosalign.core.problems import Notice, SkosalignError
from skosalign.core.text import counted

app = Typer()


@app.command()
@with_endpoints
@in_store
@o.with_options(record_options)
def translate(
    alignment: o.AlignmentFile,
    records: Annotated[Path, Argument(metavar="RECORDS", help="A table or an RDF file.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The records, in the format that was read.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show what would change, and change nothing.")
    ] = False,
    undo: Annotated[
        bool, Option("--undo", help="Take out the subjects that skosalign added.")
    ] = False,
    engine: Annotated[
        str,
        Option(metavar="NAME", help="process, or sparql to run the query on an embedded store."),
    ] = "process",
    min_precision: o.MinPrecision = None,
    best_f1: o.BestF1 = False,
    cutoff: o.Cutoff = None,
    explain: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rules behind each assigned concept.")
    ] = None,
    untranslated: Annotated[
        Path | None, Option(metavar="FILE", help="Write the records that got no concept, and why.")
    ] = None,
    source: o.Source = None,
    target: o.Target = None,
    decisions: o.Decisions = None,
    quiet: o.Quiet = False,
    **options: Any,
) -> None:
    """Add target concepts to the records that have none."""
    if dry_run or undo:
        raise SkosalignError("--dry-run and --undo do not work on files yet")
    if output is None:
        raise SkosalignError("name the file to write with -o")
    printing.show_log(quiet)
    result = skosalign.translate(
        alignment,
        records,
        output,
        engine=engine,
        min_precision=min_precision,
        best_f1=best_f1,
        cutoff=cutoff,
        explain=explain,
        untranslated=untranslated,
        source=source,
        target=target,
        decisions=decisions,
        **options,
    )
    _print(result, output, untranslated)


def _print(result: "skosalign.Translation", output: Path, listed_in: Path | None) -> None:
    pending = int(result.pending.sum())
    translated = pending - len(result.untranslated)
    print(
        f"Assigned {counted(len(result.assigned), 'concept')} to "
        f"{translated:,} of {counted(pending, 'record')}, and wrote {output}."
    )
    printing.cutoff(result.cutoff)
    if indexed := len(result.records) - pending:
        print(f"Left alone, as they already have target subjects: {counted(indexed, 'record')}.")
    reasons = Counter(result.untranslated.values())
    print(f"Left untranslated: {counted(reasons.total(), 'record')}.")
    for reason, _ in reasons.most_common():
        ids = [record for record, why in result.untranslated.items() if why == reason]
        print(" ", *Notice.of(reason, ids))
    if reasons:
        print(f"  {listed_in or '--untranslated FILE'} lists them all.")
