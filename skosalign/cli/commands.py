"""Each command parses its options, calls one public function, and prints the result."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.matching import match
from skosalign.core.problems import SkosalignError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("skosalign", version("skosalign"))
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Move subject annotations from one vocabulary to another, by rules that you can read."""


@app.command()
def learn(
    records: o.RecordFiles,
    output: o.AlignmentOutput,
    source: o.Source = None,
    target: o.Target = None,
    source_scheme: o.SourceScheme = "",
    target_scheme: o.TargetScheme = "",
    property: o.Property = "dct:subject",
    language: o.Language = "",
    method: o.Method = None,
    similarity: o.Similarity = None,
    grouping: o.Grouping = None,
    k: o.K = None,
    preference: o.Preference = None,
    training: o.Training = None,
    sample: o.Sample = None,
    firing: o.Firing = None,
    quiet: o.Quiet = False,
) -> None:
    """Learn rules from records that are indexed with both vocabularies."""
    printing.show_log(quiet)
    result = skosalign.learn(
        records,
        output,
        source=source,
        target=target,
        source_scheme=source_scheme,
        target_scheme=target_scheme,
        property=property,
        language=language,
        method=method,
        similarity=similarity,
        grouping=grouping,
        k=k,
        preference=preference,
        training=training,
        sample=sample,
        firing=firing,
    )
    printing.learning(result, output)


app.command()(match)


@app.command()
def translate(
    alignment: o.AlignmentFile,
    records: Annotated[Path, Argument(metavar="RECORDS", help="A table or an RDF file.")],
    output: Annotated[Path, Option("--output", "-o", help="The records: .tsv, .csv, or RDF.")],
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
    source_scheme: o.SourceScheme = "",
    target_scheme: o.TargetScheme = "",
    property: o.OtherProperty = None,
    quiet: o.Quiet = False,
) -> None:
    """Add target concepts to the records that have none."""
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
        source_scheme=source_scheme,
        target_scheme=target_scheme,
        property=property,
    )
    printing.translation(result, output, untranslated)


@app.command()
def evaluate(
    alignment: o.AlignmentFile,
    records: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Dually indexed records that were not learned from."),
    ] = None,
    reference: o.Reference = None,
    errors: Annotated[
        Path | None, Option(metavar="FILE", help="Write the links that differ from the reference.")
    ] = None,
    min_precision: o.MinPrecision = None,
    best_f1: o.BestF1 = False,
    cutoff: o.Cutoff = None,
    source: o.Source = None,
    target: o.Target = None,
    source_scheme: o.SourceScheme = "",
    target_scheme: o.TargetScheme = "",
    property: o.OtherProperty = None,
    json: o.Json = False,
    quiet: o.Quiet = False,
) -> None:
    """Score an alignment against the annotations that people made, or against a reference."""
    printing.show_log(quiet)
    if reference is not None and not records:
        links = skosalign.evaluate_links(
            alignment,
            reference,
            min_precision=min_precision,
            best_f1=best_f1,
            cutoff=cutoff,
            errors=errors,
        )
        printing.link_scores(links, json, errors)
        return
    if reference or errors or not records:
        raise SkosalignError("give either --records, or --reference and perhaps --errors")
    result = skosalign.evaluate(
        alignment,
        records,
        min_precision=min_precision,
        best_f1=best_f1,
        cutoff=cutoff,
        source=source,
        target=target,
        source_scheme=source_scheme,
        target_scheme=target_scheme,
        property=property,
    )
    printing.scores(result, json)


@app.command()
def compare(
    records: Annotated[
        list[Path] | None, Argument(metavar="[RECORDS...]", help="Tables or RDF files.")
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
    source_scheme: o.SourceScheme = "",
    target_scheme: o.TargetScheme = "",
    property: o.Property = "dct:subject",
    reference: o.Reference = None,
    source_context: o.SourceContext = None,
    target_context: o.TargetContext = None,
    leaves: o.Leaves = False,
    quiet: o.Quiet = False,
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
            source_scheme=source_scheme,
            target_scheme=target_scheme,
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
        source_scheme=source_scheme,
        target_scheme=target_scheme,
        property=property,
    )
    print(skosalign.format_comparison(result, format), end="")


@app.command()
def publish(
    alignment: o.AlignmentFile,
    output: Annotated[Path, Option("--output", "-o", help="The file: .rdf, or .rq for a query.")],
    format: Annotated[
        str | None, Option(metavar="NAME", help="edoal (the default), level0 or sparql.")
    ] = None,
    min_precision: o.MinPrecision = None,
    best_f1: o.BestF1 = False,
    cutoff: o.Cutoff = None,
    property: o.OtherProperty = None,
    quiet: o.Quiet = False,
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
        property=property,
    )
    printing.publication(result)


@app.command()
def convert(
    alignment: o.AlignmentFile,
    output: Annotated[Path, Option("--output", "-o", help="The copy: .tsv, or .rdf for EDOAL.")],
    quiet: o.Quiet = False,
) -> None:
    """Write an alignment in its other format, without loss."""
    printing.show_log(quiet)
    printing.conversion(skosalign.convert(alignment, output), output)


@app.command()
def inspect(
    file: Annotated[Path, Argument(metavar="FILE", help="A vocabulary, records or an alignment.")],
    property: o.Property = "dct:subject",
    json: o.Json = False,
) -> None:
    """Say what a file holds, and what is odd in it."""
    printing.show_log(quiet=True)
    printing.inspection(skosalign.inspect(file, property=property), json)
