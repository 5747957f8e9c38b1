"""Records as a table with the columns record, source and target."""

from collections.abc import Iterator

import polars as pl

from skosalign.core.problems import Notice
from skosalign.core.records import Records
from skosalign.formats import tables
from skosalign.formats.iris import mended
from skosalign.formats.subjects import SIDES, Subjects
from skosalign.formats.tables import Table

#: A comma or semicolon may be part of an IRI, unless a space or another IRI follows it.
_BETWEEN = r"[,;]*(?:[\s|<>]+|$)[,;]*|[,;]+((?:https?|urn):)"
_ADDED = ("target", "target_confidence", "target_suggestions")


def read(table: Table) -> Subjects:
    """A row without an id, and a subject that is no IRI, are skipped and counted."""
    table.expect("records")
    rows = pl.DataFrame(
        [
            table.rows["line"],
            table.column("record").alias("id"),
            *map(table.column, [*SIDES, "target_confidence", "title"]),
        ]
    )
    nameless = [f"{table.name}, line {line}" for line in rows.filter(id="")["line"]]
    rows = rows.filter(pl.col("id") != "")

    words = pl.col("word").str.replace_all(_BETWEEN, " $1").str.extract_all(r"\S+")
    stated = (
        rows.unpivot(list(SIDES), index=["line", "id"], variable_name="side", value_name="word")
        .with_columns(words)
        .explode("word")
        .drop_nulls()
    )
    iris = {word: mended(word) for word in stated["word"].unique().sort()}
    stated = stated.with_columns(
        concept=pl.col("word").replace_strict(iris, return_dtype=pl.String)
    )
    unusable = stated.filter(pl.col("concept").is_null()).sort("line", "word")
    notices = (
        *table.notices,
        *Notice.of("Rows with no record id, skipped", nameless),
        *Notice.of(
            "Subjects that are not IRIs, skipped",
            [f'"{word}" in {table.name}, line {n}' for word, n in unusable["word", "line"].rows()],
        ),
        *Notice.of(
            "IRIs with forbidden characters, read percent-encoded",
            [iri for word, iri in iris.items() if iri and iri != word],
        ),
    )
    indexed = pl.col("target") != ""
    records = rows.select(
        "id",
        indexed=indexed,
        machine_made=indexed & (pl.col("target_confidence") != ""),
        title="title",
    )
    return Subjects(
        table.name, records, stated.select("id", "side", "concept").drop_nulls(), notices
    )


def tabulate(records: Records) -> Table:
    """The plain table for records that came in another format."""
    rows = pl.DataFrame({"0": records.ids}).with_row_index("line")
    for place, annotations in (("1", records.source), ("2", records.target)):
        cells = annotations.group_by(line="record").agg(_spaced("concept").alias(place))
        rows = rows.join(cells, on="line", how="left", maintain_order="left")
    return Table("", "records", "\t", [], ["record", *SIDES], rows.fill_null(""), ())


def write(
    table: Table, assigned: pl.DataFrame, suggested: pl.DataFrame, separator: str
) -> Iterator[str]:
    """The table with the concepts filled in. A row that has a target is left as it is."""
    confidence = pl.col("confidence").round(3).cast(pl.String).str.join(" ")
    found = (
        pl.DataFrame([table.column("record")])
        .join(
            assigned.group_by("record").agg(
                target=_spaced("concept"), target_confidence=confidence
            ),
            on="record",
            how="left",
            maintain_order="left",
        )
        .join(
            suggested.group_by("record").agg(target_suggestions=_spaced("concept")),
            on="record",
            how="left",
            maintain_order="left",
        )
    )
    header, rows = list(table.header), table.rows.drop("line")
    for title in ("record", "source", *_ADDED):
        if (place := table.place(title)) is None:
            place = str(len(header))
            header.append(title)
            rows = rows.with_columns(pl.lit("").alias(place))
        header[int(place)] = title
        if title in _ADDED:
            filled = found[title].zip_with(table.column("target") == "", rows[place])
            rows = rows.with_columns(filled.alias(place))
    yield from tables.line(header, separator)
    yield from tables.lines(rows, separator)


def _spaced(column: str) -> pl.Expr:
    return pl.col(column).str.join(" ")
