"""Lists the formats of records, and opens each input in the format that its content shows.

A format is a module with a function that takes a `Source` and the `RecordOptions`. It returns a
`RecordFile`, or None if the file is in another format. To add a format, list that function below.
A format that comes record by record can leave batching and writing to `stream.record_file`.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from skosalign.core.errors import InputError, Notice
from skosalign.core.records import Records
from skosalign.io import archives, detect, files, headers
from skosalign.io.detect import Document, Input
from skosalign.io.endpoint import Endpoint, refuse_url
from skosalign.io.files import Source
from skosalign.io.headers import UnknownFormat
from skosalign.io.rdf import SYNTAXES, Rdf, syntax_of
from skosalign.io.tables import Table
from skosalign.records.batch import RecordFile
from skosalign.records.formats import (
    annif,
    archive,
    dublin_core,
    in_memory,
    jskos,
    marc,
    objects,
    pica,
    rdf,
    table,
)
from skosalign.records.options import RecordOptions

log = logging.getLogger(__name__)

OneInput: TypeAlias = "Input | Records | objects.Objects"

#: Formats with an unmistakable beginning. They are tried first, in this order.
FORMATS = (
    marc.open,
    pica.open,
    dublin_core.open,
    jskos.open,
)
#: Formats that are tried once a file is known to be neither RDF nor an alignment.
TEXT_FORMATS = (
    table.open,
    annif.open,
)
#: In a folder, a file with such a name that cannot be read is damaged, not something else.
_LIKELY = (
    *SYNTAXES,
    ".tsv",
    ".csv",
    ".xlsx",
    ".mrc",
    ".marc",
    ".marcxml",
    ".pica",
    ".ndjson",
    ".mrk",
    ".seq",
    ".tar",
    ".tgz",
    ".zip",
)


def streamed(source: Source, options: RecordOptions) -> RecordFile | None:
    """The records, if they are in a format other than RDF."""
    if found := archive.open(source, partial(_member, options)):
        return found
    if source.head.startswith(detect.WORKBOOKS):
        return table.open(source, options)
    if found := _first_of(FORMATS, source, options):
        return found
    head = source.start[: 2**16]
    header = headers.find(head)
    kind = header and header[2]
    may_be_rdf = kind != "records" or files.suffix(source.name) in SYNTAXES
    if kind == "an alignment" or (may_be_rdf and syntax_of(head, source.name)):
        return None
    return _first_of(TEXT_FORMATS, source, options)


def _member(options: RecordOptions, source: Source, number: int) -> RecordFile | None:
    """The records in a file of an archive. An archive inside it is not opened."""
    return None if archives.kind_of(source) else _if_records(source, options, number)


def _if_records(source: Source, options: RecordOptions, number: int) -> RecordFile | None:
    """None for one of several files that holds something else."""
    try:
        return _open_file(source, options, number)
    except InputError as error:
        if files.suffix(source.name) in _LIKELY and not isinstance(error, UnknownFormat):
            raise
        return None


def _first_of(
    formats: Iterable[Callable[[Source, RecordOptions], RecordFile | None]],
    source: Source,
    options: RecordOptions,
) -> RecordFile | None:
    return next(filter(None, (open_as(source, options) for open_as in formats)), None)


def parsed(source: Source, options: RecordOptions) -> Document:
    """The document in a file that `streamed` does not take."""
    options.text_encoding(source)
    text = detect.text_of(source)
    if options.context is not None:
        text = rdf.with_context(text, options.context)
    return detect.parse(text, source.name)


def load(given: Any, property: str, with_vocabulary: bool = False) -> Document:
    """What a graph or an endpoint holds."""
    if not isinstance(given, Endpoint):
        return detect.load(given)
    from skosalign.records.formats import endpoint  # slow to import, and seldom needed

    return endpoint.read(given, property, with_vocabulary)


def open_one(given: OneInput, options: RecordOptions, number: int = 0) -> RecordFile:
    """The records in a file, a graph, an endpoint, a `Records`, a frame or pymarc's objects."""
    if isinstance(given, Records):
        return in_memory.open(given)
    if isinstance(given, str | PathLike):
        refuse_url(given)
        return _open_file(Source(given), options, number)
    if source := objects.as_file(given):
        return _open_file(source, replace(options, encoding=""), number)
    return _in_document(load(given, options.subject_property()), options, number, None)


def _open_file(source: Source, options: RecordOptions, number: int) -> RecordFile:
    log.log(logging.INFO if number < 10 else logging.DEBUG, "Reading %s", source.name)
    if found := streamed(source, options):
        return found
    try:
        document = parsed(source, options)
    except UnknownFormat as error:
        raise _lacking(source.name, options) or error from None
    return _in_document(document, options, number, source)


def _in_document(
    document: Document, options: RecordOptions, number: int, source: Source | None
) -> RecordFile:
    if isinstance(document, detect.Mappings):
        raise UnknownFormat(document.name, "this is an alignment, not records")
    if not isinstance(document, Rdf):
        raise _lacking(document.name, options) or _no_records(document)
    return rdf.record_file(document, options.subject_property(), number, source)


def _lacking(name: str, options: RecordOptions) -> UnknownFormat | None:
    """Names the expected columns, since an alignment may have supplied them, not the user."""
    columns = (f"{what}_column" for what in ("record", "source", "target", "subject"))
    named = [
        f'"{title}" (--{o.replace("_", "-")})' for o in columns if (title := getattr(options, o))
    ]
    problem = (
        f"this is not RDF, MARC, PICA or JSKOS, and no header has the columns {', '.join(named)}"
    )
    return UnknownFormat(name, problem) if named else None


def _no_records(table: Table) -> UnknownFormat:
    # A column "title" is enough for a glossary, so the table may well hold records.
    is_other = table.kind != "records" and "record" not in map(headers.key, table.header)
    problem = f"the header is that of {table.kind}, not of records. " * is_other
    problem = problem or "no column is named for the subjects. " * (table.kind != "records")
    columns = f"The columns must be: {headers.expected('records')}"
    return UnknownFormat(table.name, f"{problem}{columns}. They are: {', '.join(table.header)}")


def is_folder(given: OneInput) -> bool:
    return isinstance(given, str | PathLike) and Path(given).is_dir()


def files_in(folder: Path) -> list[Path]:
    """All files at any depth, but for hidden ones and the locks of office programs."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not files.is_hidden(path.relative_to(folder).parts)
    ]


def unpacked(opened: Iterable[RecordFile]) -> Iterator[RecordFile]:
    """The files, with those of each archive in its place."""
    for file in opened:
        yield from (inner for _, inner in file.members() if inner) if file.members else [file]


def open_all(inputs: list[OneInput], options: RecordOptions) -> Iterator[RecordFile]:
    """The files of all inputs, opened in turn. In a folder, files without records are skipped."""
    number = 0
    for given in inputs:
        if not is_folder(given):
            yield open_one(given, options, number)
            number += 1
        elif annif.subject_files(folder := Path(str(given))):
            yield annif.open_folder(folder, options)
        else:
            others, first = [], number
            for path in files_in(folder):
                if file := _if_records(Source(path), options, number):
                    yield file
                    number += 1
                else:
                    others.append(str(path))
            for notice in Notice.of("Files that hold no records, skipped", others):
                log.warning("%s", notice)
            if number == first:
                raise InputError(str(given), "the folder has no file of records")
