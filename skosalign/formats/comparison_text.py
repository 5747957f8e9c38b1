"""A comparison as text, CSV or JSON."""

import json
from collections.abc import Callable
from textwrap import fill

import polars as pl

from skosalign.evaluation.comparison import Comparison
from skosalign.evaluation.sheets import Sheet, heading, remarks, row, sheets, shown


def as_text(comparison: Comparison | Sheet) -> str:
    """For a terminal."""
    if isinstance(comparison, Sheet):
        return _table(comparison) + "\n"
    notes = "\n".join(fill(remark, 100) for remark in remarks(comparison))
    return "\n\n".join([*map(_table, sheets(comparison)), notes]) + "\n"


def _table(sheet: Sheet) -> str:
    columns = []
    for name, first in sheet.rows[0].items():
        cells = [heading(name), *(shown(name, each[name]) for each in sheet.rows)]
        pad = str.ljust if isinstance(first, str) else str.rjust
        columns.append([pad(cell, max(map(len, cells))) for cell in cells])
    lines = ("  " + "  ".join(cells) for cells in zip(*columns, strict=True))
    return "\n".join([f"Table {sheet.number}. {sheet.title}", *lines])


def as_csv(comparison: Comparison | Sheet) -> str:
    """All tables under one header. A cell is empty where its table has no such column."""
    every = [comparison] if isinstance(comparison, Sheet) else sheets(comparison)
    rows = [{"table": sheet.number, **each} for sheet in every for each in sheet.rows]
    return pl.DataFrame(rows, infer_schema_length=None).write_csv(float_precision=4)


def as_json(comparison: Comparison | Sheet) -> str:
    """The tables, the sizes of the sets, and the learning curve if one was measured."""
    if isinstance(comparison, Sheet):
        return json.dumps({"tables": [comparison._asdict()]}, indent=2) + "\n"
    content = {
        "sets": {
            name: {"records": records, "concepts": concepts}
            for name, (records, concepts) in comparison.sets.items()
        },
        "converged": all(run.converged for run in comparison.runs),
        "tables": [sheet._asdict() for sheet in sheets(comparison)],
        "learning_curve": [
            row(run, ("method", "records", "f1")) for run in comparison.learning_curve
        ],
    }
    return json.dumps(content, indent=2) + "\n"


WRITERS: dict[str, Callable[[Comparison | Sheet], str]] = {
    "text": as_text,
    "csv": as_csv,
    "json": as_json,
}
