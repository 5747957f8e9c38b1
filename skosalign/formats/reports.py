"""Tables for a person to read in a spreadsheet."""

from collections.abc import Iterator

import polars as pl

from skosalign.formats import files, tables


def write(table: pl.DataFrame, path: files.File) -> Iterator[str]:
    """The table under a header, with every text safe from being run as a formula."""
    separator = tables.separator_for(path)
    texts = (tables.as_text(column) for column in table if column.dtype == pl.String)
    yield from tables.line(table.columns, separator)
    yield from tables.lines(table.with_columns(texts), separator)
