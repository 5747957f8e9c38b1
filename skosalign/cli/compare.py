"""The command `compare`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.endpoints import with_endpoints
from skosalign.cli.record_options import record_options
from skosalign.core.problems import SkosalignError

app = Typer()


@app.command()
@with_endpoints
@o.with_options(record_options)
def compare(
    records: Annotated[
        list[Path] | None,
        Argument(metavar="[RECORDS...]", help="Files of records, or folders of them."),
    ] = None,
    format: Annotated[
        Literal["text", "csv", "json"], Option(help="How to print the tables.")
    ] = "text",
    report: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Write an HTML page, with precision-recall and learning curves."
        ),
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Records in each training set. Default: 5300.")
    ] = None,
    k: Annotated[
        list[int] | None,
        Option("--k", metavar="N", help="A value for the sweep over k; repeat it for more."),
    ] = None,
    source: o.Source = None,
    target: o.Target = None,
    reference: o.Reference = None,
    source_context: o.SourceContext = None,
    target_context: o.TargetContext = None,
    leaves: o.Leaves = False,
    quiet: o.Quiet = False,
    **options: Any,
) -> None:
    """Print the papers' tables for your data.

    With records, those of Wang et al., beside the default learner. With only --source and
    --target, Table 1 of Sîrbu et al., on --reference or else on bootstrapped links.
    """
    printing.show_log(quiet)
    if not records:
        if source is None or target is None or report or sample or k:
            raise SkosalignError(
                "give RECORDS; or --source and --target, without --report, --sample and --k"
            )
        table = skosalign.compare_definitions(
            source,
            target,
            reference,
            source_context=source_context or (),
            target_context=target_context or (),
            source_scheme=options["source_scheme"],
            target_scheme=options["target_scheme"],
            leaves=leaves,
        )
        print(skosalign.format_comparison(table, format), end="")
        return
    if reference or source_context or target_context or leaves:
        raise SkosalignError("--reference, --leaves and context files do not go with RECORDS")
    result = skosalign.compare(
        records,
        report=report,
        sample=sample,
        k=k,
        source=source,
        target=target,
        **options,
    )
    print(skosalign.format_comparison(result, format), end="")
