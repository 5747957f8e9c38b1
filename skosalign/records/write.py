"""Writes a batch with its changes: in its own format, or else as only ids and concepts."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from skosalign.core.errors import InputError, SkosalignError
from skosalign.core.records import Records
from skosalign.io import files
from skosalign.io.fields import Field
from skosalign.io.files import File
from skosalign.io.rdf import SYNTAXES
from skosalign.records import marks
from skosalign.records.batch import Batch, Changes, RecordFile
from skosalign.records.formats import marc21, rdf, table_reader, unimarc
from skosalign.records.output import TABLE_SUFFIXES, Output, Recording
from skosalign.vocabularies.headings import Term

log = logging.getLogger(__name__)

_HEADER = ["record", "source", "target", "target_confidence", "target_suggestions", "target_check"]


@dataclass(frozen=True, eq=False)
class Writer:
    """Writes the batches of one file for the `path`. Without one, it does nothing.

    A dry run only finds the records that could not take their changes.
    `subject_property` links records to their subjects, if they are written as RDF.
    """

    file: RecordFile
    path: File | None
    is_dry: bool
    subject_property: str

    @property
    def converts(self) -> bool:
        return self.path is not None and files.suffix(self.path) not in self.file.suffixes

    @property
    def field_for(self) -> Callable[[Term], Field] | None:
        """Makes the field of a new subject, if the output has such fields."""
        writes = self.path is not None or self.is_dry
        return self.file.field_for if writes and not self.converts else None

    def check(self, removes: bool, stamps: bool) -> None:
        """Refuse an output that cannot be written. A run that `removes` must keep the format."""
        is_marc = self.file.field_for in (marc21.field_for, unimarc.field_for)
        if stamps and (self.converts or not is_marc):
            problem = "--update-005 and --modifying-agency are for MARC that is written as such"
            raise InputError(self.file.name, problem)
        if self.path is not None and self.converts:
            _check_conversion(self.file, self.path, removes)

    def write(
        self, batch: Batch, records: Records, changes: Changes, member: str = ""
    ) -> tuple[Recording, dict[int, str]]:
        """What to write, and the reason for each record that could not take its changes.

        `member` is the name of the batch's file in the new archive.
        """
        output = Recording(member or self.path or "", self.is_dry)
        if self.converts:
            _write_concepts(records, changes, self.subject_property, output)
        elif batch.write and (self.path is not None or self.is_dry):
            return output, batch.write(changes, output)
        return output, {}


def _check_conversion(file: RecordFile, path: File, removes: bool) -> None:
    suffix = files.suffix(path)
    own = f"name it {', '.join(file.suffixes)} to keep the format ({file.format})"
    own = own if file.suffixes else f"an {file.format} is not written"
    if removes:
        raise SkosalignError(f"{path}: to take subjects out, {own}")
    # For MARC, a name such as these asks for MARCXML or MARC in JSON.
    is_unclear = suffix in (".xml", ".json") and file.field_for
    if suffix not in (*TABLE_SUFFIXES, *SYNTAXES) or is_unclear:
        raise SkosalignError(f"{path}: {own}; .tsv or .ttl gets only ids and concepts")
    others = {"table": "columns", "RDF": "triples"}.get(file.format, "fields")
    log.warning(
        "%s gets only the ids and the source and target concepts, not other %s", path, others
    )


def _write_concepts(records: Records, changes: Changes, property: str, output: Output) -> None:
    if records.machine_made.any() or len(changes.removed):
        raise InputError(
            records.name,
            "it holds an earlier translation, which in another format would pass for people's "
            "work. Translate the original records, or keep the format",
        )
    if output.suffix in TABLE_SUFFIXES:
        return output.rows(_HEADER, _table(records, changes))
    ids = records.ids.to_list()
    stated = pl.concat([records.source, records.target]).sort(pl.all()).rows()
    output.triples(((rdf.node(ids[r]), property, c, "") for r, c in stated), {})
    for record, concept, confidence in changes.added.rows():
        term = changes.term(concept)._replace(iri=concept, field=None)
        output.triples(rdf.addition(ids[record], property, term, confidence), {})
    return None


def _table(records: Records, changes: Changes) -> pl.DataFrame:
    def column(table: pl.DataFrame, word: pl.Expr) -> pl.Series:
        texts = table_reader.joined_cell(table.with_columns(word=word), "record", " ")
        return pl.repeat("", len(records), eager=True).scatter(*texts)

    kept = records.target.join(changes.added, "record", "semi").with_columns(
        mark=pl.lit(table_reader.KEPT)
    )
    added = changes.added.select("record", "concept", mark=pl.col("confidence").cast(pl.String))
    concept = pl.col("concept")
    values = {iri: marks.of_word(iri) for iri in added["concept"].unique()}
    texts = [
        records.ids,
        column(records.source, concept),
        column(pl.concat([records.target, added.drop("mark")]), concept),
        column(pl.concat([kept, added]), pl.col("mark")),
        column(changes.suggested, concept),
        column(added, concept.replace_strict(values, return_dtype=pl.String)),
    ]
    return pl.DataFrame(dict(zip(_HEADER, texts, strict=True)))
