"""Arguments and options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Argument, Option

Command: TypeAlias = Callable[..., None]

AlignmentFile = Annotated[
    Path, Argument(metavar="ALIGNMENT", help="A working or published alignment.")
]
RecordFiles = Annotated[
    list[Path], Argument(metavar="RECORDS...", help="Files of records, or folders of them.")
]
Source = Annotated[Path | None, Option(metavar="VOC", help="The source vocabulary, in SKOS.")]
Target = Annotated[Path | None, Option(metavar="VOC", help="The target vocabulary, in SKOS.")]
MinPrecision = Annotated[
    float | None,
    Option(metavar="P", help="The share of assigned concepts that should be right. Default: 0.8."),
]
BestF1 = Annotated[bool, Option("--best-f1", help="Balance precision and recall instead.")]
Cutoff = Annotated[
    float | None, Option(metavar="C", help="Set the least confidence that counts yourself.")
]
Decisions = Annotated[
    Path | None,
    Option(metavar="FILE", help="Review decisions. By default, those beside the alignment."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]

Method = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="vote (the default), one-to-one, or wang, which any of the options below implies.",
    ),
]
Similarity = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="jaccard (the default) or lsa; repeat it to pool the rules."),
]
Grouping = Annotated[
    list[str] | None,
    Option(
        metavar="NAME", help="ranking (the default), clustering or overlapping; may be repeated."
    ),
]
K = Annotated[int | None, Option("--k", metavar="N", help="Neighbours in ranking. Default: 10.")]
Preference = Annotated[
    float | None,
    Option(metavar="X", help="Higher gives more clusters. Default: the median similarity."),
]
Training = Annotated[
    str | None,
    Option(metavar="NAME", help="all (the default), random, or rich: 8 concepts or more."),
]
Sample = Annotated[
    int | None, Option(metavar="N", help="Records in a random or rich set. Default: 5300.")
]
Firing = Annotated[
    str | None,
    Option(metavar="NAME", help="equal, contains, within, all (the default) or cascade."),
]

AlignmentOutput = Annotated[
    Path, Option("--output", "-o", help="The alignment: .tsv, or .rdf for EDOAL.")
]
Language = Annotated[
    str,
    Option(metavar="TAG", help="The language of the labels shown, such as de.", show_default=False),
]
SourceContext = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="RDF with more of the source's hierarchy, which is not matched."),
]
TargetContext = Annotated[
    list[Path] | None, Option(metavar="FILE", help="The same for the target.")
]
Leaves = Annotated[bool, Option("--leaves", help="Match only concepts that have no narrower one.")]
Reference = Annotated[
    Path | None,
    Option(metavar="FILE", help="An alignment, or a table of links, known to be right."),
]


def with_options(*groups: Command) -> Callable[[Command], Command]:
    """Gives a command the parameters of the functions too. It takes them as `**options`."""

    def extend(command: Command) -> Command:
        parameters = [
            parameter.replace(kind=Parameter.KEYWORD_ONLY)
            for function in (command, *groups)
            for parameter in signature(function).parameters.values()
            if parameter.kind != Parameter.VAR_KEYWORD
        ]
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return extend
