"""The options of every command that reads records: see `api.records.RecordOptions`."""

from typing import Annotated

from typer import Option


def record_options(
    source_scheme: Annotated[
        str,
        Option(metavar="IRI", help="How the IRIs of source concepts begin.", show_default=False),
    ] = "",
    target_scheme: Annotated[
        str,
        Option(metavar="IRI", help="How the IRIs of target concepts begin.", show_default=False),
    ] = "",
    property: Annotated[
        str | None,
        Option(
            metavar="IRI",
            help="What links RDF records to their subjects. "
            "Default: the alignment's, or dct:subject.",
        ),
    ] = None,
) -> None:
    """Only the parameters matter."""
