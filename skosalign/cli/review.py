"""The command `review`, and the commands that exchange decisions."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import skosalign
from skosalign.cli import options as o
from skosalign.cli.command import Group, Option, argument, command, flag
from skosalign.core.messages import counted

app = Group()
exchange = Group("decisions", help="Review in a spreadsheet, or merge colleagues' work.")
_REVIEWER = Option("reviewer", "NAME", "Who decides. Default: your login.")


@command(
    app,
    o.ALIGNMENT,
    o.records("Records, for examples and the spot check."),
    o.SOURCE,
    o.TARGET,
    o.LANGUAGE,
    o.DECISIONS,
    _REVIEWER,
    Option("port", "N", "The port of the page. Default: any that is free.", int),
    flag("no_browser", "Only print the link."),
    Option("seed", "N", "Another number draws another spot check. Default: 0.", int),
    groups=o.RECORDS,
)
def review(no_browser: bool = False, **options: Any) -> None:
    """Open a page on which to check the rules that matter most."""
    page = skosalign.review(**options, browser=not no_browser)
    with page, suppress(KeyboardInterrupt):
        print(f"Review at {page.url}\nDecisions go to {page.decisions}. Ctrl-C stops.", flush=True)
        page.wait()


@command(
    exchange,
    o.ALIGNMENT,
    o.output("The sheet to write: .xlsx, .csv or .tsv."),
    o.records("The waiting records, to put first the rules that matter most for them."),
    Option("limit", "N", "How many rules to write. Default: 1000.", int),
    Option(
        "show", "STATE", "open (the default), accepted, rejected, never, conflict, outdated or all."
    ),
    Option("search", "WORDS", "Write only the rules with these words."),
    o.SOURCE,
    o.TARGET,
    o.LANGUAGE,
    o.DECISIONS,
    groups=o.RECORDS,
)
def export(alignment: Path, output: Path, **options: Any) -> None:
    """Write the queue to a spreadsheet."""
    count = skosalign.export_queue(alignment, output, **options)
    decisions = f" --decisions {options['decisions']}" if "decisions" in options else ""
    print(
        f"Wrote {counted(count, 'rule')} to {output}. Under verdict, put accept, reject, never or "
        f"no counterpart. Then run:\n  skosalign decisions import {alignment} {output}{decisions}"
    )


@command(
    exchange,
    o.ALIGNMENT,
    argument("sheet", "SHEET", "The spreadsheet, filled in."),
    o.DECISIONS,
    _REVIEWER,
    name="import",
)
def import_(alignment: Path, sheet: Path, **options: Any) -> None:
    """Add the verdicts in a spreadsheet to the decisions."""
    _print(skosalign.import_queue(alignment, sheet, **options))


@command(
    exchange,
    argument("files", "FILES", "Decisions files.", repeats=True),
    o.output("A new decisions file, or one to add to."),
)
def merge(files: list[Path], output: Path, **options: Any) -> None:
    """Join decisions files, and show where they conflict."""
    _print(skosalign.merge_decisions(files, output, **options))


def _print(result: "skosalign.Exchange") -> None:
    known = f"; {result.known:,} more had been there" * bool(result.known)
    print(f"Added {counted(result.added, 'decision')} to {result.file}{known}.")
    if conflicts := result.decisions.conflicts:
        print(
            f"\n{counted(len(conflicts), 'conflict')}. These rules do not fire until "
            "you settle them in `skosalign review`:"
        )
    for sides in conflicts:
        print(f"\n  {sides[0].words()}")
        for one in sides:
            verdict = f"{one.verdict} {one.item.relation}"
            print(f"    {verdict:10}{one.who}, {one.when}" + f": {one.comment}" * bool(one.comment))


app.add_command(exchange)
