"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

AlignmentFile = Annotated[
    Path, Argument(metavar="ALIGNMENT", help="A working or published alignment.")
]
Source = Annotated[Path | None, Option(metavar="VOC", help="The source vocabulary, in SKOS.")]
Target = Annotated[Path | None, Option(metavar="VOC", help="The target vocabulary, in SKOS.")]
SourceScheme = Annotated[
    str, Option(metavar="IRI", help="How the IRIs of source concepts begin.", show_default=False)
]
TargetScheme = Annotated[
    str, Option(metavar="IRI", help="How the IRIs of target concepts begin.", show_default=False)
]
Property = Annotated[
    str, Option(metavar="IRI", help="The property that links RDF records to their subjects.")
]
OtherProperty = Annotated[
    str | None,
    Option(
        metavar="IRI",
        help="The property that links RDF records to their subjects. By default, the alignment's.",
    ),
]
MinPrecision = Annotated[
    float | None,
    Option(metavar="P", help="The share of assigned concepts that should be right. Default: 0.8."),
]
BestF1 = Annotated[bool, Option("--best-f1", help="Balance precision and recall instead.")]
Cutoff = Annotated[
    float | None, Option(metavar="C", help="Set the least confidence that counts yourself.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]
