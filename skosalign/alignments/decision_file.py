"""The decisions file: a few settings, a header, and one decision a row. It only grows."""

import hashlib
import logging
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from skosalign.alignments.aliases import Renaming
from skosalign.alignments.formats.settings import check_format
from skosalign.core import decisions
from skosalign.core.decisions import DecidedItem, Decision, Decisions
from skosalign.core.errors import InputError, Notice, SkosalignError
from skosalign.core.expression import Expression, members
from skosalign.core.iris import is_iri
from skosalign.core.messages import excerpt, plain
from skosalign.core.rule import Rule
from skosalign.io import encodings, files, headers, tables
from skosalign.io.detect import load
from skosalign.io.files import File
from skosalign.io.tables import Table

log = logging.getLogger(__name__)

VERSION_KEY, VERSION = "skosalign-decisions", "2"
#: In this format, "reject" meant what "never" means now.
_FIRST = "1"
HEADER = (
    *("when", "who", "verdict", "left_words", "relation", "right_words", "comment"),
    *("left", "right", "record", "replaces", "id"),
)
_MARK = re.compile(r"(?im)(?:^|\r)\W*" + VERSION_KEY + r"\W+\d")
_SETTING = re.compile(r"#\s*([\w-]+)\s+(.*)")
_NAMES = {
    "rule": "a left, a relation and a right",
    "concept": "one concept on the left, and no relation or right",
    "annotation": "a record, and one concept on the right",
}
_ABOUT = {
    **dict.fromkeys((decisions.ACCEPT, decisions.REJECT, decisions.NEVER), "rule"),
    decisions.NO_COUNTERPART: "concept",
    **dict.fromkeys(decisions.JUDGEMENTS, "annotation"),
}
_MISREAD_MARK = "\ufeff".encode().decode("cp1252")
_LOCK_SECONDS = 20
NEEDS_FILE = "name a file for the decisions, with --decisions"


def beside(alignment: File) -> Path:
    """The usual name: "rules.decisions.tsv" for "rules.tsv" or "rules.rdf.gz"."""
    path = Path(alignment)
    return path.with_name(Path(re.sub(r"(?i)\.gz$", "", path.name)).stem + files.DECISIONS)


def holds_decisions(path: Path) -> bool:
    """Whether the file begins as a decisions file does, whatever its name."""
    try:
        return path.is_file() and bool(_MARK.search(files.Source(path).signs[:1024]))
    except InputError:
        return False


def read(path: File) -> Decisions:
    """A last row that was cut off is skipped, and any other fault is an error."""
    if files.suffix(path) == ".xlsx":
        return from_table(table_in(path))
    table, unfinished = split(_text(files.read_bytes(path), str(path)), str(path))
    cut = Notice.of(
        "Decisions that were cut off while being written, skipped", [str(path)] * bool(unfinished)
    )
    return replace(from_table(table), notices=cut)


def table_in(path: File) -> Table:
    """The table in a file that has a column of verdicts."""
    try:
        document = load(path)
    except headers.UnknownFormat as error:
        problem = "this holds no decisions: it needs the columns verdict, left, relation and right"
        raise InputError(str(path), problem) from error
    if isinstance(document, Table) and document.header[0].startswith(_MISREAD_MARK):
        document = _reread(document)
    if not isinstance(document, Table) or document.place("verdict") is None:
        raise InputError(str(path), 'this holds no decisions: it has no column "verdict"')
    return document


def _reread(table: Table) -> Table:
    """Repairs an export that a spreadsheet opened as Windows-1252. What was typed there stays."""

    def repaired(cell: str) -> str:
        try:
            return b"".join(
                c.encode("cp1252", "ignore") or c.encode("latin-1") for c in cell
            ).decode()
        except UnicodeError:
            return cell

    cells = pl.exclude("line").map_elements(repaired, pl.String)
    header = [table.header[0].removeprefix(_MISREAD_MARK), *table.header[1:]]
    return replace(table, header=header, rows=table.rows.with_columns(cells))


def _text(content: bytes, name: str) -> str:
    return files.decode(content, name, is_whole=False)


def split(whole: str, name: str) -> tuple[Table, str]:
    """The table, and the last line if that lacks both its end and some cells."""
    end = max(whole.rfind("\n"), whole.rfind("\r")) + 1
    text, last = whole[:end], whole[end:]
    if (found := headers.find(text)) is None or "verdict" not in text.lower():
        return table_in(name), ""
    table = tables.read(text, name)
    if last.count(found[1]) < len(table.header) - 1:
        return table, last if last.strip() else ""
    return tables.read(whole + "\n", name), ""


def from_table(table: Table) -> Decisions:
    """The decisions in the rows."""
    if table.place("verdict") is None or table.place("exported") is not None:
        advice = "a spreadsheet of the queue comes back by `skosalign decisions import`"
        raise InputError(table.name, f"this is no decisions file; {advice}")
    settings, history = _settings(table), _by_line(table).values()
    return Decisions((), settings.get("source", ""), settings.get("target", "")).plus(history)


def _settings(table: Table) -> dict[str, str]:
    lines = (_SETTING.fullmatch(" ".join(row).strip()) for row in table.above)
    return {line[1].lower(): line[2].strip() for line in lines if line}


def _version(table: Table) -> str:
    """A file that names no format has the first, unless it has a verdict which that lacked."""
    has_never = (table.column("verdict").str.to_lowercase() == decisions.NEVER).any()
    version = _settings(table).get(VERSION_KEY, VERSION if has_never else _FIRST)
    if version != _FIRST:
        check_format(version, VERSION, table.name)
    return version


def _by_line(table: Table) -> dict[int, Decision]:
    is_old, found = _version(table) == _FIRST, {}
    remarks = set(table.rows.filter(pl.col("0").str.starts_with("#"))["line"])
    for line, row in rows_of(table, HEADER):
        if line in remarks:
            continue
        try:
            one = _decision(row)
        except SkosalignError as error:
            raise InputError(table.name, str(error), line) from error
        is_never = is_old and one.verdict == decisions.REJECT
        found[line] = one._replace(verdict=decisions.NEVER) if is_never else one
    return found


def _upgraded(table: Table) -> Iterator[str]:
    """A file of the first format in the present one. Its layout and its remarks stay."""
    history = _by_line(table)
    rows = table.rows.with_columns(
        # A row without an id has one that is made from its cells, which are about to change.
        pl.col("line")
        .replace_strict(
            {line: getattr(one, title) for line, one in history.items()},
            default=pl.col(place),
            return_dtype=pl.String,
        )
        .alias(place)
        for title in ("verdict", "id")
        if (place := table.place(title))
    )
    above = (row for row in table.above if VERSION_KEY not in row[0].lower())
    for row in ([f"# {VERSION_KEY}", VERSION], *above, table.header):
        yield from tables.line(row, table.separator)
    yield from tables.lines(rows.drop("line"), table.separator)


def rows_of(table: Table, titles: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row, after the number of its line."""
    cells = pl.DataFrame([table.rows["line"], *(tables.from_text(table.column(t)) for t in titles)])
    for line, *row in cells.iter_rows():
        yield line, dict(zip(titles, row, strict=True))


def _decision(row: dict[str, str]) -> Decision:
    verdict = plain(row["verdict"]).lower()
    item = checked(DecidedItem(*(row[title] for title in DecidedItem._fields)), verdict)
    return Decision(
        item,
        verdict,
        row["id"].lower() or id_of(*row.values()),
        tuple(row["replaces"].lower().split()),
        *(plain(row[title]) for title in Decision._fields[4:]),
    )


def id_of(*texts: str) -> str:
    """An id made from the texts. It begins with a letter, so that spreadsheets keep it as text."""
    return "d" + hashlib.sha256(repr(texts).encode()).hexdigest()[:12]


def checked(item: DecidedItem, verdict: str) -> DecidedItem:
    """The item in canonical form. Raises an error if the verdict does not fit it."""
    if verdict not in decisions.VERDICTS:
        raise SkosalignError(
            f'the verdict "{excerpt(verdict)}" is none of {", ".join(decisions.VERDICTS)}'
        )
    left, right = _side(item.left), _side(item.right)
    relation, record = plain(item.relation), item.record
    shapes = {
        "rule": left and relation and right and not record,
        "concept": left and len(members(left)) == 1 and not (relation or right or record),
        "annotation": record and right and len(members(right)) == 1 and not (left or relation),
    }
    about = _ABOUT.get(verdict) or next((name for name in shapes if shapes[name]), "rule")
    if not shapes[about]:
        raise SkosalignError(f'the verdict "{verdict}" needs {_NAMES[about]}')
    if (
        about == "rule"
        and not Rule(Expression.parse(left), relation, Expression.parse(right)).applicable
    ):
        raise SkosalignError("NOT needs another concept beside it, on the left")
    return DecidedItem(left, "<" if relation in ("→", "->") else relation, right, plain(record))


def checked_new(item: DecidedItem, verdict: str) -> DecidedItem:
    """Like `checked`, but no rule may be accepted that cannot fire. Older files may hold one."""
    item = checked(item, verdict)
    branches = Expression.parse(item.left).branches if verdict == decisions.ACCEPT else ()
    if any({*needs} & {*excludes} for needs, excludes in branches):
        raise SkosalignError("No record can match a rule that both needs and excludes a concept")
    return item


def _side(text: str) -> str:
    if not text or is_iri(text):
        return text
    side = Expression.parse(" ".join(text.split()))
    if not all(map(is_iri, side.concepts)):
        raise SkosalignError(f'"{excerpt(text)}" must be concept IRIs, joined by AND, OR and NOT')
    return str(side)


def write(decisions: Decisions, separator: str = "\t") -> Iterator[str]:
    """A whole file."""
    settings = {VERSION_KEY: VERSION, "source": decisions.source, "target": decisions.target}
    for key, value in settings.items():
        yield from tables.line([f"# {key}", value], separator) if value else ()
    yield from tables.line(HEADER, separator)
    yield from lines(decisions.history, HEADER, separator)


def lines(history: Iterable[Decision], header: Sequence[str], separator: str) -> Iterator[str]:
    """The rows, to go under the header."""
    rows = [
        one._asdict() | one.item._asdict() | {"replaces": " ".join(one.replaces)} for one in history
    ]
    columns = (
        pl.Series(str(place), [row.get(title, "") for row in rows], pl.String)
        for place, title in enumerate(map(headers.key, header))
    )
    return tables.lines(pl.DataFrame([tables.as_text(column) for column in columns]), separator)


class Journal:
    """The decisions in a file, which is made when the first one is added."""

    def __init__(self, path: files.File, source: str = "", target: str = "") -> None:
        if Path(path).suffix.lower() in (".gz", ".xlsx"):
            raise InputError(str(path), "decisions are added to plain text; name a .tsv file")
        self.path = Path(path)
        self._real = self.path.resolve()
        self._known = Decisions((), source, target)
        self._stamp: tuple[int, ...] = ()
        self._layout: tuple[list[str], str] | None = None
        self._lock = threading.RLock()
        self._named, self._encoding = encodings.named(), "utf-8"

    def read(self) -> Decisions:
        """All that the file holds now. It is read again only if it has changed."""
        with self._lock, encodings.naming(self._named):
            if (stamp := self._current_stamp()) != self._stamp:
                # If the file has gone, the next decision brings back all that is known.
                self._known = read(self.path) if stamp else self._known
                self._stamp, self._layout = stamp, None
            return self._known

    def add(self, decide: Callable[[Decisions], Iterable[Decision]]) -> Decisions:
        """Add what `decide` makes of the latest decisions. All of it is stored, or none."""
        from filelock import FileLock, Timeout  # slow to import

        files.check_writable(self.path)
        try:
            with (
                self._lock,
                encodings.naming(self._named),
                FileLock(self._real.with_name(f".{self._real.name}.lock"), _LOCK_SECONDS),
            ):
                before = self.read()
                after = before.plus(decide(before))
                if len(after) > len(before):
                    self._store(after, after.history[len(before) :])
                    self._known, self._stamp = after, self._current_stamp()
                return after
        except Timeout as error:
            raise SkosalignError(f"{self.path} is kept locked by another program") from error
        except OSError as error:
            raise SkosalignError(f"{self.path} cannot be written: {error.strerror}") from error

    def _store(self, everything: Decisions, new: Iterable[Decision]) -> None:
        if not self._stamp:
            separator = "," if files.suffix(self.path) == ".csv" else "\t"
            return self._replace(write(everything, separator))
        self._layout = self._layout or self._mend()
        rows = "".join(lines(new, *self._layout))
        if self._encoding.startswith("utf-8"):
            return self._append(rows.encode())
        return self._replace([self._real.read_bytes().decode(self._encoding), rows])

    def _append(self, rows: bytes) -> None:
        with self._real.open("ab", buffering=0) as file:
            size = file.tell()
            try:
                while rows:  # A full disk takes a part first, and fails only at the rest.
                    rows = rows[file.write(rows) :]
                os.fsync(file.fileno())
            except BaseException:
                file.truncate(size)
                raise

    def _mend(self) -> tuple[list[str], str]:
        """End the last line, and bring the format up to date.

        Gives the header and the separator, as a spreadsheet may have left them.
        """
        name, content = str(self.path), self._real.read_bytes()
        text, self._encoding = _text(content, name), files.encoding_of(content)
        table, unfinished = split(text, name)
        if missing := [t for t in HEADER if t not in map(headers.key, table.header)]:
            raise InputError(
                name, f"nothing can be added, as it lacks the columns {', '.join(missing)}"
            )
        if not text.endswith(("\n", "\r")):
            remains = unfinished.replace(table.separator, " ").replace('"', "")
            text = text.removesuffix(unfinished) + (
                f"# cut off: {remains}\n" if unfinished else "\n"
            )
            self._replace([text])
        if _version(table) == _FIRST:
            self._replace(_upgraded(split(text, name)[0]))
            log.warning(
                "%s now has format %s, in which its earlier rejections are called never",
                name,
                VERSION,
            )
        return table.header, table.separator

    def _replace(self, parts: Iterable[str]) -> None:
        if not encodings.holds(text := "".join(parts), self._encoding):
            self._encoding = encodings.too_narrow(str(self.path), self._encoding)
        files.write({self.path: [text.encode(self._encoding)]})
        if os.name == "posix":  # A new file survives a crash only once its folder is synced.
            folder = os.open(self._real.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _current_stamp(self) -> tuple[int, ...]:
        if not self._real.exists() or not (status := self._real.stat()).st_size:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns


class RenamedJournal(Journal):
    """Shows the decisions with other names for their concepts. The file keeps its own."""

    def __init__(self, journal: Journal, renaming: Renaming) -> None:
        super().__init__(journal.path)
        self._journal, self._renaming = journal, renaming
        self._last = Decisions(), Decisions()

    def read(self) -> Decisions:
        return self._renamed(self._journal.read())

    def add(self, decide: Callable[[Decisions], Iterable[Decision]]) -> Decisions:
        def new(stored: Decisions) -> Iterable[Decision]:
            known = self._renamed(stored)
            return known.lacks(decide(known))

        return self._renamed(self._journal.add(new))

    def _renamed(self, stored: Decisions) -> Decisions:
        if (last := self._last)[0] is not stored:
            self._last = last = stored, self._renaming(stored)
        return last[1]


class ReadOnlyJournal(Journal):
    """Decisions that were given as an object, and so have no file to add to."""

    def __init__(self, given: Decisions) -> None:
        super().__init__(os.devnull)
        self._given = given

    def read(self) -> Decisions:
        return self._given

    def add(self, decide: Callable[[Decisions], Iterable[Decision]]) -> Decisions:
        raise SkosalignError(NEEDS_FILE)
