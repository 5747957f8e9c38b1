"""The command `publish`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.endpoints import with_endpoints
from skosalign.cli.record_options import record_options
from skosalign.core.text import counted

app = Typer()


@app.command()
@with_endpoints
@o.with_options(record_options)
def publish(
    alignment: o.AlignmentFile,
    output: Annotated[Path, Option("--output", "-o", help="The file: .rdf, or .rq for a query.")],
    format: Annotated[
        str | None, Option(metavar="NAME", help="edoal (the default), level0 or sparql.")
    ] = None,
    records: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The training records, as evidence for better rules."),
    ] = None,
    source: o.Source = None,
    target: o.Target = None,
    min_precision: o.MinPrecision = None,
    best_f1: o.BestF1 = False,
    cutoff: o.Cutoff = None,
    decisions: o.Decisions = None,
    quiet: o.Quiet = False,
    **options: Any,
) -> None:
    """Write the rules for other people's tools."""
    printing.show_log(quiet)
    result = skosalign.publish(
        alignment,
        output,
        format=format,
        min_precision=min_precision,
        best_f1=best_f1,
        cutoff=cutoff,
        records=records or None,
        source=source,
        target=target,
        decisions=decisions,
        **options,
    )
    _print(result)


def _print(result: "skosalign.Publication") -> None:
    first, *others = result.files
    names = " and ".join(map(str, result.files))
    print(f"Published {counted(len(result.alignment), 'rule')} in {names}.")
    printing.cutoff(result.cutoff)
    if result.left_out:
        print(f"Left out, as the format cannot express them: {counted(result.left_out, 'rule')}.")
    for triples in others:
        print(f"Load {triples} into the store that holds the records, and run {first} there.")
