"""The command `inspect`."""

from collections.abc import Mapping
from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.endpoints import with_endpoints
from skosalign.core.text import plain

app = Typer()


@app.command()
@with_endpoints
def inspect(
    file: Annotated[Path, Argument(metavar="FILE", help="A vocabulary, records or an alignment.")],
    property: Annotated[
        str, Option(metavar="IRI", help="What links RDF records to their subjects.")
    ] = "dct:subject",
    json: o.Json = False,
) -> None:
    """Say what a file holds, and what is odd in it."""
    printing.show_log(quiet=True)
    _print(skosalign.inspect(file, property=property), json)


def _print(result: "skosalign.Inspection", as_json: bool) -> None:
    if as_json:
        notices = [asdict(notice) for notice in result.notices]
        print(dumps({"kind": result.kind, **result.facts, "notices": notices}, indent=2))
        return
    for name, fact in {"kind": result.kind, **result.facts}.items():
        if isinstance(fact, Mapping):
            shown = [f"{plain(key)} ({count:,})" for key, count in fact.items()]
            fact = ", ".join(shown[: printing.SHOWN]) + ", ..." * (len(shown) > printing.SHOWN)
        if fact != "":
            print(f"{name.replace('_', ' ').capitalize():20}{fact:{',' * isinstance(fact, int)}}")
    for notice in result.notices:
        print(f"Note: {notice}")
