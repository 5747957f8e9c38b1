"""Refuses an output that would replace an input, or a person's work."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import polars as pl

from skosalign.alignments import decision_file
from skosalign.alignments.formats import edoal, edoal_writer, skos
from skosalign.alignments.formats.rows import CHECK
from skosalign.alignments.formats.table import read, write
from skosalign.alignments.read import alignment_in
from skosalign.core import provenance
from skosalign.core.alignment import ACCEPTED, NUMBERS, Alignment
from skosalign.core.errors import InputError, SkosalignError
from skosalign.core.iris import OURS
from skosalign.io import checksums, detect, files, headers, tables
from skosalign.io.detect import VERSION_KEY
from skosalign.io.files import DECISIONS, File, check_writable, failing, real_path
from skosalign.io.rdf import Rdf

_DECISIONS = "holds reviewers' decisions"
_SHEET = "is a sheet for review, and may hold verdicts"
_EDITED = "is an alignment that has been edited since skosalign wrote it"
_FOREIGN = "is an alignment that skosalign did not write"
_HEAD = 2**16
#: The titles of a table of questions, which has the columns of a rule but is only a report.
_QUESTIONS = {"rule", "problem", "done"}
_IN_EDOAL = re.compile(r"(<|<\w+:|\ba \w*:|alignment#?)Alignment[\s>;]")
_MAPPING = re.compile(
    r'\b(exact|close|broad|narrow|related)Match\b|\bpredicate_id\b|"member(Set|List|Choice)"'
)
_THESAURUS = re.compile(r"(skos:|core#)prefLabel")
_OUR_STARTS = f"# {VERSION_KEY}".encode(), edoal_writer.START.encode()
_OUR_MAPPING = "urn:skosalign:alignment:"


def work_in(path: Path) -> str | None:
    """Says what work of a person the file holds, or None if it holds none."""
    source = files.Source(path)
    with suppress(InputError):  # The usual case is the output of an earlier run.
        if source.head.startswith(_OUR_STARTS) and checksums.is_intact(source):
            return None
    if decision_file.holds_decisions(path):
        return _DECISIONS
    try:
        start, text = source.head[:_HEAD], source.start[:_HEAD]
    except InputError:  # Nothing can be got out of it.
        return None
    titles = _cells_in_workbook(path) if start.startswith(b"PK") else _header(text)
    if titles >= {"verdict", "left", "right"}:
        return _SHEET if "exported" in titles else _DECISIONS
    if titles >= _QUESTIONS:
        return None
    if titles >= {"left", "right"} or _IN_EDOAL.search(text) or _OUR_MAPPING in text:
        return _in_alignment(source)
    may_map = titles or (_MAPPING.search(text) and not _THESAURUS.search(text))
    return _FOREIGN if may_map and _holds_mappings(source) else None


def is_own_alignment(path: Path) -> bool:
    """Whether the file is a working alignment as skosalign wrote it."""
    with suppress(InputError):
        head = files.Source(path).head[:_HEAD]
        is_ours = VERSION_KEY.encode() in head or OURS.encode() in head
        return is_ours and b"relation" in head and _in_alignment(files.Source(path)) is None
    return False


def _header(text: str) -> set[str]:
    """The titles, if the text is a table of rules."""
    found = headers.find(text)
    if found is None or found[2] != "an alignment":
        return set()
    return next({*map(headers.key, t)} for *at, t in headers.candidates(text) if at == [*found[:2]])


def _cells_in_workbook(path: Path) -> set[str]:
    """The first texts, if the titles of a table of rules are among them."""
    with suppress(BadZipFile), ZipFile(path) as book:
        parts = (part for part in book.namelist() if re.search("sharedStrings|/sheet", part))
        xml = b"".join(book.open(part).read(_HEAD) for part in parts).decode(errors="ignore")
        texts = set(map(headers.key, re.findall(r">([\w ]+)</t>", xml)))
        if texts >= {"left", "relation", "right"} or texts >= {"source", "relation", "target"}:
            return texts
    return set()


def _holds_mappings(source: files.Source) -> bool:
    """Reads the file, because records and thesauri can have the same titles and properties."""
    try:
        document = detect.read(source)
        if isinstance(document, Rdf):
            return skos.holds_alignment(document)
        return bool(alignment_in(document))
    except InputError:
        return False


def _in_alignment(source: files.Source) -> str | None:
    try:
        if checksums.is_intact(source):
            return None
        content = source.content()
        checksum = checksums.stated_checksum(content)
        if not (checksum or VERSION_KEY.encode() in content):
            return None if _OUR_MAPPING.encode() in content else _FOREIGN
        document = detect.read(source)
        if isinstance(document, tables.Table):
            return None if _is_unedited(document, checksum) else _EDITED
        if isinstance(document, Rdf) and not checksum:
            return None if _matches_its_digest(edoal.read(document), content) else _EDITED
    except InputError:
        pass
    return _EDITED


def _matches_its_digest(alignment: Alignment, content: bytes) -> bool:
    """Our EDOAL is named by the digest of its rules, which in early files had two columns fewer."""
    early = Alignment(alignment.table.drop("reason", "accepted"))
    return any(provenance.identifier(one).encode() in content for one in (alignment, early))


def _is_unedited(table: tables.Table, checksum: bytes | None) -> bool:
    """Whether the table still says what skosalign wrote.

    A spreadsheet changes the bytes when it saves, so this writes the rules again and compares the
    cells. Without a checksum, an edit shows only as a row that skosalign would not have written.
    """
    alignment = read(table)
    contents = (b"".join(write(alignment, separator)) for separator in "\t,")
    content = next((c for c in contents if checksum in (None, checksums.stated_checksum(c))), None)
    if content is None:
        return False
    ours = tables.read(content.decode(), table.name)
    if not {*map(headers.key, table.header)} <= {*ours.header}:
        return False
    if checksum:
        titles = [title for title in ours.header if title not in ("confidence", *NUMBERS)]
        old, new = (_cells(one, titles).sort(titles) for one in (table, ours))
        return len(table.above) == len(ours.above) and old.equals(new)
    titles = [title for title in ours.header if title != CHECK]
    added = alignment.table.filter(pl.col("strength").is_null(), pl.col("reason").is_null())
    return (
        table.place(CHECK) is None
        and all(len(row) > 1 and row[0].count(" ") == 1 for row in table.above)
        and not (alignment.firing == "vote" and len(added.filter(~ACCEPTED)))
        and _cells(table, titles).equals(_cells(ours, titles))
    )


def _cells(table: tables.Table, titles: list[str]) -> pl.DataFrame:
    return pl.DataFrame(map(tables.from_text, table.columns(titles).drop("line")))


def check_outputs(outputs: Iterable[File | None], inputs: Iterable[object]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    given = [Path(item) for item in inputs if isinstance(item, str | os.PathLike) and item]
    taken: list[Path] = []
    for output in outputs:
        if output is None:
            continue
        check_writable(output, [*given, *taken])
        taken.append(path := real_path(output))
        with failing(output):
            if path.name.lower().endswith(DECISIONS):
                raise SkosalignError(f"{output} is a name for decisions; choose another name")
            if path.exists() and (loss := _loss(path, given)):
                raise SkosalignError(f"{output} {loss}; choose a new name, or move that file away")


def _loss(path: Path, inputs: Iterable[Path]) -> str | None:
    """Why the file must not be replaced, or None if it may be."""
    for folder in filter(os.path.isdir, inputs):
        real = real_path(folder)
        places = {real, *_linked_from(real, real.stat().st_mtime_ns)}
        # An alignment among records is passed over, so it is no input.
        if places & {path, *path.parents} and not is_own_alignment(path):
            return f"is a file of the input folder {folder}"
    return work_in(path)


@lru_cache(maxsize=8)
def _linked_from(folder: Path, _changed: int) -> list[Path]:
    """Where the links in a folder lead. A folder of records is asked once for each of its files."""
    return [real_path(path) for path in folder.rglob("*") if path.is_symlink()]
