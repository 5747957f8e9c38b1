"""The commands `publish` and `convert`."""

from pathlib import Path
from typing import Any

import skosalign
from skosalign.cli import options as o
from skosalign.cli.command import Group, Option, argument, command, file, flag
from skosalign.core.errors import SkosalignError
from skosalign.core.messages import counted

app = Group()
_SHAPES = {"AND": "With AND", "OR": "With OR", "NOT": "With an exception", "=": "Both ways (=)"}
_CREDITS = {
    "Credits and IRIs": [
        Option("title", "TEXT", "The title."),
        Option("creator", "TEXT", "Who made it: a name or an IRI."),
        Option(
            "licence",
            "IRI",
            "An address, or a name such as CC0 or CC-BY-4.0.",
            aliases=("--license",),
        ),
        Option(
            "base_iri",
            "[NAME=]IRI",
            "How to begin the IRIs of terms that have none. For two lists, name each.",
            repeats=True,
        ),
        Option("without_iri", "NAME", "omit or keep the rules whose terms still have no IRI."),
    ]
}


@command(
    app,
    o.ALIGNMENT,
    o.output("The file to write: .rdf, .ttl, .sssom.tsv, .json or .rq."),
    Option(
        "format",
        "NAME",
        "edoal, level0, skos, sssom, jskos, sparql or construct. "
        "Default: what the file's name tells, or else edoal.",
    ),
    o.records("The training records, as evidence for better rules."),
    o.SOURCE,
    o.TARGET,
    o.DECISIONS,
    flag("accepted_only", "Publish only the rules that a reviewer accepted."),
    Option(
        "max_rules",
        "N",
        "Publish only the N learned rules that add most. "
        "With --records, the default is a third of the number of records.",
        int,
    ),
    groups=o.CUTOFF | _CREDITS | o.RECORDS,
)
def publish(**options: Any) -> None:
    """Write the rules for other people's tools."""
    _print(skosalign.publish(**options))


def _print(result: "skosalign.Publication") -> None:
    first, *others = result.files
    names = " and ".join(map(str, result.files))
    if len(others) > 1:
        names = f"{len(result.files)} files, {first} to {others[-1]}"
    print(f"Published {counted(len(result.alignment), 'rule')} in {names}.")
    shapes = [f"{_SHAPES[shape]}: {count:,}." for shape, count in result.shapes.items() if count]
    if shapes and result.format != "sparql":
        print(*shapes)
    why = "" if result.format == "edoal" else f", as {result.format} cannot express them"
    for heading, notices in (f"Left out{why}:", result.omissions), ("Weakened:", result.weakened):
        if notices:
            print(heading, *(f"  {notice}" for notice in notices), sep="\n")
    if result.format == "skos" and result.cutoff.quality:
        print("The following holds for a tool that applies every link, relatedMatch too.")
    if quality := result.cutoff.quality:
        if result.unmeasured:
            print(f"Not measured: {counted(result.unmeasured, 'rule')} that no records gave.")
        print(
            f"{'Only of the others, at' if result.unmeasured else 'At'} the cut-off "
            f"{result.cutoff.confidence:.2f}, expect {quality.precision:.0%} precision "
            f"and {quality.recall:.0%} recall."
        )
    else:
        print(
            "What quality to expect of these rules is not known; `skosalign evaluate` measures it."
        )
    if result.format == "sparql":
        print(f"Load {others[0]} into the store that holds the records, and run {first} there.")
    elif others:
        print("Run each of the queries, and put the results together.")


@command(
    app,
    argument("file", "FILE", "An alignment, a thesaurus or a term list.", graph="graph"),
    o.output("The copy to write. Its name tells its format."),
    Option("format", "NAME", "For an alignment: edoal, level0, skos, sssom or jskos."),
    file("alignment", "Add the links of this alignment to the thesaurus."),
    o.LANGUAGE.helping("The language of a term list."),
    flag("merge_graphs", "Put the triples of named graphs into one graph."),
    o.DECISIONS,
    groups=_CREDITS,
)
def convert(file: Path, output: Path, format: str | None = None, **options: Any) -> None:
    """Write an alignment or a vocabulary in another format."""
    if "alignment" not in options:
        result = skosalign.convert(file, output, format=format, **options)
    elif format not in (None, "skos"):
        raise SkosalignError("with --alignment, the output is SKOS; leave out --format")
    else:
        result = skosalign.convert_vocabulary(file, output, **options)
    if isinstance(result, skosalign.Vocabulary):
        print(f"Wrote {counted(len(result.concepts), 'concept')} to {output}.")
    else:
        print(f"Wrote {counted(len(result), 'rule')} to {output}.")
