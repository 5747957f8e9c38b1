"""The command `convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.core.text import counted

app = Typer()


@app.command()
def convert(
    alignment: o.AlignmentFile,
    output: Annotated[Path, Option("--output", "-o", help="The copy: .tsv, or .rdf for EDOAL.")],
    quiet: o.Quiet = False,
) -> None:
    """Write an alignment in its other format, without loss."""
    printing.show_log(quiet)
    _print(skosalign.convert(alignment, output), output)


def _print(alignment: "skosalign.Alignment", output: Path) -> None:
    print(f"Wrote {counted(len(alignment), 'rule')} to {output}.")
