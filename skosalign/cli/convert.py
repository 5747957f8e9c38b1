"""The command `convert`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import skosalign
from skosalign.cli import edit, printing
from skosalign.cli import options as o
from skosalign.cli.endpoints import with_endpoints
from skosalign.cli.publish import credit_options
from skosalign.core.problems import SkosalignError
from skosalign.core.text import counted

app = Typer()
app.add_typer(edit.app)


@app.command()
@with_endpoints
@o.with_options(credit_options)
def convert(
    file: Annotated[
        Path, Argument(metavar="FILE", help="An alignment, a thesaurus or a term list.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The copy. Its name tells its format.")],
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="For an alignment: edoal, level0, skos, sssom or jskos."),
    ] = None,
    alignment: Annotated[
        Path | None,
        Option("--alignment", metavar="FILE", help="Add its links to the thesaurus."),
    ] = None,
    language: Annotated[
        str, Option(metavar="TAG", help="The language of a term list.", show_default=False)
    ] = "",
    merge_graphs: Annotated[
        bool, Option("--merge-graphs", help="Put the triples of named graphs in one graph.")
    ] = False,
    decisions: o.Decisions = None,
    quiet: o.Quiet = False,
    **options: Any,
) -> None:
    """Write an alignment or a vocabulary in another format."""
    printing.show_log(quiet)
    options |= {"language": language, "merge_graphs": merge_graphs, "decisions": decisions}
    if alignment is None:
        result = skosalign.convert(file, output, format=format, **options)
    elif format not in (None, "skos"):
        raise SkosalignError("with --alignment, the output is SKOS; leave out --format")
    else:
        result = skosalign.convert_vocabulary(file, output, alignment=alignment, **options)
    if isinstance(result, skosalign.Vocabulary):
        print(f"Wrote {counted(len(result.concepts), 'concept')} to {output}.")
    else:
        print(f"Wrote {counted(len(result), 'rule')} to {output}.")
