"""The command `inspect`."""

from collections.abc import Mapping
from dataclasses import asdict
from json import dumps
from typing import Any

import skosalign
from skosalign.cli import options as o
from skosalign.cli import printing
from skosalign.cli.command import Group, argument, command
from skosalign.core.messages import plain

app = Group()


@command(
    app,
    argument(
        "file",
        "FILE",
        "A vocabulary, an alignment, or files or folders of records.",
        repeats=True,
        graph="graph",
    ),
    o.JSON,
    groups=o.RECORDS,
)
def inspect(json: bool = False, **options: Any) -> None:
    """Say what a file holds, and what is odd in it."""
    _print(skosalign.inspect(**options), json)


def _print(result: "skosalign.Inspection", as_json: bool) -> None:
    if as_json:
        notices = [asdict(notice) for notice in result.notices]
        print(dumps({"kind": result.kind, **result.facts, "notices": notices}, indent=2))
        return
    facts = {"kind": result.kind, **result.facts}
    command, width = facts.pop("next", ""), max(20, *(len(name) + 2 for name in facts))
    for name, fact in facts.items():
        if isinstance(fact, Mapping):
            shown = [f"{plain(key)} ({count:,})" for key, count in fact.items()]
            most = len(shown) if name == "vocabularies" else printing.SHOWN
            fact = ", ".join(shown[:most]) + ", ..." * (len(shown) > most)
        if fact != "":
            print(
                f"{name.replace('_', ' ').capitalize():{width}}{fact:{',' * isinstance(fact, int)}}"
            )
    for notice in result.notices:
        print(f"Note: {notice}")
    if command:
        print(f"\nTo learn from these records, run:\n  {command}")
    elif result.kind == "records":
        print("\nNo record has two vocabularies. To learn, add a file that has the other one.")
