"""The options of every command that reads records: see `api.record_options`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _text(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


def record_options(
    source_scheme: Annotated[
        str, _text("CODE", "The source vocabulary: a code such as lcsh, or how its IRIs begin.")
    ] = "",
    target_scheme: Annotated[str, _text("CODE", "The same for the target, such as fast.")] = "",
    subdivisions: Annotated[
        str,
        _text("HOW", "split source headings into components (the default), or take them whole."),
    ] = "",
    machine_made: Annotated[
        bool, Option("--machine-made", help="Learn from, and score on, machine-made subjects too.")
    ] = False,
    encoding: Annotated[
        str, _text("NAME", "Such as marc-8 or cp1252. Default: what the file says, or utf-8.")
    ] = "",
    record_column: Annotated[str, _text("TITLE", "The column of record ids in a table.")] = "",
    source_column: Annotated[str, _text("TITLE", "The column of source subjects.")] = "",
    target_column: Annotated[str, _text("TITLE", "The column of target subjects.")] = "",
    subject_column: Annotated[
        str, _text("TITLE", "A column with subjects of any vocabulary.")
    ] = "",
    scheme_column: Annotated[str, _text("TITLE", "The column that names their vocabulary.")] = "",
    separator: Annotated[
        str, _text("TEXT", "What parts subjects in a cell. Default: ; or |, and a space for IRIs.")
    ] = "",
    property: Annotated[
        str | None,
        _text(
            "IRI", "What links RDF records to subjects. Default: the alignment's, or dct:subject."
        ),
    ] = None,
    context: Annotated[
        Path | None, _text("FILE", "A local copy of the remote context of JSON-LD records.")
    ] = None,
) -> None:
    """Only the parameters matter."""
