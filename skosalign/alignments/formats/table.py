"""An alignment as a table: settings, a header, one rule a row, and an end mark."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import polars as pl

from skosalign.alignments.formats import clues, settings
from skosalign.alignments.formats.rows import (
    CHECK,
    Read,
    assemble,
    gathered,
    read_rules,
    row_check,
    side_check,
    with_edits,
)
from skosalign.core.alignment import IDENTITY, NUMBERS, Alignment
from skosalign.core.errors import InputError, Notice
from skosalign.core.expression import KEYWORDS, Words, coded, is_single
from skosalign.core.iris import choose_prefixes, short_names
from skosalign.core.messages import plain
from skosalign.core.progress import in_threads, meanwhile
from skosalign.io import checksums, files, tables
from skosalign.io.detect import VERSION_KEY
from skosalign.io.tables import Table

END = "# end"
_HEADER = (
    "left_words",
    "relation",
    "right_words",
    "confidence",
    "accepted",
    "reason",
    "support",
    "hits",
    "left",
    "right",
    "weight",
    "strength",
    "vote",
    "left_fields",
    "right_fields",
    CHECK,
)
#: The other columns of a rule are left out where they are empty.
_NEEDED = (*IDENTITY, "confidence", "left_words", "right_words")
_SETTING = re.compile(r"#\s*([\w-]+)\s*[\t;,|]\s*(.*)")
#: Spreadsheets hold 2**20 rows, of which the settings take a few.
SPREADSHEET_ROWS = 2**20 - 50
_RESERVED = rf"\\|^\?$|\b(?:{'|'.join(KEYWORDS)})\b"
#: Stands in a row's words for a concept that has no label.
_NO_LABEL = "?"
_JOINTS = [" AND NOT ", " OR NOT ", " AND ", " OR "]
_SIDES = ("left", "right")
_TYPES = {"confidence": pl.Float64, **dict.fromkeys(NUMBERS, pl.Int64)}
#: Rules are written so many at a time, and read in blocks of so many bytes.
_ROWS, _BLOCK = 2**15, 2**22


def write(alignment: Alignment, separator: str) -> Iterator[bytes]:
    """The words come first, as they are what a person reads."""
    return checksums.with_checksum(_lines(alignment, separator))


def _lines(alignment: Alignment, separator: str) -> Iterator[str | bytes]:
    concepts = {"left": alignment.source_concepts, "right": alignment.target_concepts}
    table = alignment.table
    prefixes = choose_prefixes(concepts["left"] + concepts["right"])
    below = meanwhile(clues.write, alignment, prefixes)
    above = settings.write(alignment, prefixes) | {checksums.CHECKSUM: checksums.BLANK_CHECKSUM}
    keys, values = (pl.Series(list(texts)) for texts in (above, above.values()))
    yield from tables.lines(
        pl.DataFrame({"0": "# " + keys, "1": tables.as_text(values)}), separator
    )

    names = {side: _names(alignment, side, concepts[side], prefixes) for side in _SIDES}
    filled = {c.name for one in (table, *names.values()) for c in one if c.count()}
    titles = [t for t in _HEADER if t in filled or t in _NEEDED or (t == CHECK and len(table))]
    yield from tables.line(titles, separator)
    yield from in_threads(partial(_rows, names, titles, separator), table.iter_slices(_ROWS))
    texts = below.result()
    blanks = (pl.lit(None, pl.String).alias(title) for title in titles[texts.width :])
    texts = texts.with_columns(*map(tables.as_text, texts[:, 1:]), *blanks)
    yield from tables.lines(texts, separator) if len(texts) else ()
    yield END + "\n"


def _rows(
    names: Mapping[str, pl.DataFrame], titles: list[str], separator: str, part: pl.DataFrame
) -> bytes:
    texts = pl.DataFrame(tables.as_text(part[t]) for t in ("relation", "reason") if t in titles)
    rows = part.with_columns(
        *tables.with_quotes(texts, separator),
        *(cells for side in _SIDES for cells in _side_cells(part[side], names[side], separator)),
        accepted=pl.when("accepted").then(pl.lit("yes")),
    )
    rows = rows.with_columns(row_check(*rows["left_check", "right_check", "confidence"]))
    file = io.BytesIO()
    rows[titles].write_csv(file, include_header=False, separator=separator, quote_style="never")
    return file.getvalue()


def _names(
    alignment: Alignment, side: str, concepts: list[str], prefixes: Mapping[str, str]
) -> pl.DataFrame:
    """What stands for each `concept`, in sorted order, in the columns of one side."""
    names = {"concept": concepts, side: list(short_names(concepts, prefixes).values())}
    if alignment.labels:
        names[f"{side}_words"] = _escaped(map(alignment.labels.get, concepts))
    if alignment.fields and not alignment.fields.keys().isdisjoint(concepts):
        names[f"{side}_fields"] = _escaped(map(alignment.fields.get, concepts))
    return pl.DataFrame(names, dict.fromkeys(names, pl.String))


def _side_cells(column: pl.Series, names: pl.DataFrame, separator: str) -> pl.DataFrame:
    """The cells of one side, as they stand in a line. Each distinct side is worked out once."""
    sides, codes = coded(column)
    words, title = Words(sides), f"{column.name}_words"
    names = names[names["concept"].search_sorted(words.concepts)]
    short, *others = (words.spelled(names["concept"], n).alias(n.name) for n in names[:, 1:])
    texts = {short.name: short, title: sides.str.head(0)}
    texts |= {cells.name: tables.as_text(cells) for cells in others}
    check = side_check(short, texts[title]).alias(f"{column.name}_check")
    return tables.with_quotes(pl.DataFrame(texts), separator).with_columns(check)[codes]


def holds_alignment(table: Table) -> bool:
    return table.kind == "an alignment"


def read(table: Table) -> Alignment:
    """Also reads a bare table of rules, which then apply by plain logic."""
    table.expect("an alignment")
    if table.place("verdict") is not None:
        raise InputError(table.name, "this holds decisions; name the alignment they are about")
    if table.place("left") is None:
        table = _as_rules(table)
    found = _settings(table.above, table.name)
    first = table.rows["0"].str.strip_chars()
    is_comment, is_end = first.str.starts_with("#"), first.str.contains(f"(?i)^{END}$")
    if VERSION_KEY in found and not is_end.any():
        raise InputError(table.name, f'the file is truncated: its last row, "{END}", is missing')

    is_clue = first.is_in(clues.TAGS) & (table.rows.width >= len(clues.ROWS))
    stored = meanwhile(clues.read, _clue_rows(table, is_clue), settings.prefixes(found), table.name)

    rows = table.columns(_HEADER)
    # Mostly all comments are at the end, and cutting them off copies nothing.
    count = len(rows) - int(is_comment.sum())
    rows = rows.filter(~is_comment) if is_comment[:count].any() else rows[:count]
    rows = rows.with_columns(tables.from_text(rows["relation"]), tables.from_text(rows["reason"]))
    rules = read_rules(rows, settings.prefixes(found), table.name, VERSION_KEY in found)
    rules, rows, edits = with_edits(rules, rows, table.name)
    words = {
        title: (rules.table[side], rows[title]) for side in _SIDES for title in _wordings(side)
    }
    alignment = _alignment(rules, words, found, table.name)
    known = {table.place(title) for title in _HEADER}
    foreign = [title for place, title in enumerate(table.header) if str(place) not in known]
    notices = edits + Notice.of("Columns that are no part of an alignment, skipped", foreign)
    notices += Notice.of(
        "Rows that begin with #, skipped", first.filter(is_comment & ~is_end & ~is_clue).to_list()
    )
    notices += () if is_end.any() else table.notices
    return stored.result().added_to(replace(alignment, notices=notices + alignment.notices))


def read_intact(source: files.Source) -> Alignment | None:
    """Like `read`, but quick and lean. None unless the file is just as skosalign wrote it."""
    start = re.match(rf"(# {VERSION_KEY}([\t,])(?:.*\n#)*+.*\n)(.*)\n".encode(), source.head)
    if not (start and checksums.is_intact(source)):
        return None
    try:
        separator = start[2].decode()
        above = csv.reader(start[1].decode().split("\n"), delimiter=separator, strict=True)
        found, titles = _settings(above, source.name), start[3].decode().split(separator)
        rows, words, below = _parts(source.lines(_BLOCK, start.end()), titles, separator)
        stored = meanwhile(clues.read, below, settings.prefixes(found), source.name)
        rules = read_rules(rows, settings.prefixes(found), source.name, ours=True)
        del rows
        pairs = {
            title: (rules.table[side].gather(words[side]["row"]), words[side][title])
            for side in _SIDES
            for title in _wordings(side)
            if title in titles
        }
        return stored.result().added_to(_alignment(rules, pairs, found, source.name))
    except (InputError, ValueError, csv.Error, pl.exceptions.PolarsError):
        return None  # A cell has a line break, or else `read` says what is wrong.


def _parts(
    blocks: Iterable[bytes], titles: list[str], separator: str
) -> tuple[pl.DataFrame, dict[str, pl.DataFrame], pl.DataFrame]:
    """The rules; for each side the words, with the `row` that first has them; and the clues."""
    schema = pl.Schema({title: _TYPES.get(title, pl.String) for title in titles})
    texts = pl.Schema({str(place): pl.String for place in range(len(titles))})
    wanted = [title for title in titles if title != CHECK]
    parts, words = [], {side: list[pl.DataFrame]() for side in _SIDES}
    below, done, is_ended = [clues.ROWS.to_frame()], 0, False
    for block in blocks:
        is_ended = block.endswith(f"{END}\n".encode())
        cut = len(block)
        if block.startswith(b"#", block.rfind(b"\n", 0, -1) + 1):
            cut = 0 if block.startswith(b"#") else block.find(b"\n#") + 1
        if others := block[cut:].removesuffix(f"{END}\n".encode()):
            below.append(_cells(others, separator, texts, clues.ROWS.names()))
        if cut:
            part = _cells(block[:cut], separator, schema, wanted).with_row_index("row", done)
            done += len(part)
            for side in _SIDES:
                is_new = part[side].ne_missing(part[side].shift())  # Rules are sorted by the left.
                is_new = is_new if side == "left" else part[side].is_first_distinct()
                own = (title for title in _wordings(side) if title in titles)
                kept = part.select("row", *own).filter(is_new)
                # Until they are copied, the texts that are kept hold the others in memory.
                words[side].append(kept.with_columns(pl.col(pl.String) + ""))
            parts.append(part.select(pl.exclude("row", *_wordings("left"), *_wordings("right"))))
    if not is_ended:
        raise ValueError("the end is missing")
    rows, stored = gathered(parts), pl.concat(below)
    if not stored["0"].is_in(clues.TAGS).all():
        raise ValueError("a row is no clue")
    marked = (rows[title].str.strip_chars() for title in ("reason",) if title in titles)
    return (
        rows.with_columns(map(tables.from_text, [rows["relation"], *marked])),
        {side: pl.concat(found) for side, found in words.items()},
        stored.with_columns(map(tables.from_text, stored)),
    )


def _cells(lines: bytes, separator: str, schema: pl.Schema, wanted: list[str]) -> pl.DataFrame:
    """Rows as `tables.lines` writes them. In TSV, most cells that have a quote are not quoted."""
    if b"\r" in lines or b"\0" in lines or (separator == "," and lines.count(b'"') % 2):
        raise ValueError("a cell has a line break")
    rows = pl.read_csv(
        separator.join(schema).encode() + b"\n" + lines,
        separator=separator,
        quote_char='"' if separator == "," else None,
        infer_schema=False,
        schema_overrides=schema,
        columns=wanted,
        empty_string_is_null=False,
    )
    if separator == "," or b'"' not in lines:
        return rows
    for cells in rows.select(pl.col(pl.String)):
        if (is_quoted := cells.str.starts_with('"')).any():
            if not cells.filter(is_quoted).str.contains('^"([^"]|"")*"$').all():
                raise ValueError("a cell has a tab or a line break")
            inner = cells.str.slice(1).str.strip_suffix('"').str.replace_all('""', '"')
            rows = rows.with_columns(inner.zip_with(is_quoted, cells))
    return rows


def _settings(above: Iterable[list[str]], name: str) -> dict[str, str]:
    lines = [line for row in above if (line := _SETTING.fullmatch("\t".join(row).strip()))]
    values = tables.from_text(pl.Series([line[2] for line in lines], dtype=pl.String))
    found = {line[1].lower(): value for line, value in zip(lines, values, strict=True)}
    settings.check_version(found, name)
    return found


def _wordings(side: str) -> tuple[str, str]:
    return f"{side}_words", f"{side}_fields"


def _alignment(
    rules: Read,
    words: Mapping[str, tuple[pl.Series, pl.Series]],
    found: Mapping[str, str],
    name: str,
) -> Alignment:
    """`words` has the sides and the cells of each column of words or fields."""
    alignment = settings.apply(found, assemble(rules, {}), name)

    def texts(kind: str) -> dict[str, str]:
        sides = {"right": alignment.target_concepts, "left": alignment.source_concepts}
        result: dict[str, str] = {}
        for side, concepts in sides.items():
            if pair := words.get(f"{side}_{kind}"):
                result |= _labels(*pair, concepts)
        return result

    labels = {concept: shown for concept, text in texts("words").items() if (shown := plain(text))}
    return replace(
        alignment,
        labels={**alignment.labels, **labels},
        fields={**alignment.fields, **texts("fields")},
    )


def _clue_rows(table: Table, is_clue: pl.Series) -> pl.DataFrame:
    if not is_clue.any():
        return clues.ROWS.to_frame()
    texts = table.rows.select(*clues.ROWS).filter(is_clue).fill_null("")
    return texts.with_columns(map(tables.from_text, texts))


def _as_rules(table: Table) -> Table:
    """A list of links has the columns source and target, where a space between IRIs means AND."""
    header, rows = list(table.header), table.rows
    for title, side in (("source", "left"), ("target", "right")):
        place = table.place(title) or ""
        header[int(place)] = side
        joined = (
            table.column(title)
            .str.replace_all(r"\s+(?:(AND|OR)\s+)?", " $1 ")
            .str.replace_all("  ", " AND ")
        )
        rows = rows.with_columns(joined.alias(place))
    return replace(table, header=header, rows=rows)


def _escaped(labels: Iterable[str | None]) -> list[str]:
    """A backslash goes before whatever in a label could be taken for part of the expression."""
    marked = pl.Series(list(labels), dtype=pl.String).str.replace_all(_RESERVED, r"\$0")
    return marked.fill_null(_NO_LABEL).to_list()


def _labels(sides: pl.Series, words: pl.Series, concepts: list[str]) -> dict[str, str]:
    """The label that most rows give each concept, as an edited row may have outdated words.

    Compound sides are taken apart only for the concepts that never stand alone.
    """
    rows = pl.DataFrame({"concept": sides, "label": words}).filter(pl.col("label") != "")
    compound = ~is_single(rows["concept"])
    alone, rows = rows.filter(~compound), rows.filter(compound)
    others = pl.Series(concepts, dtype=pl.String)
    others = others.filter(~others.is_in(alone["concept"].implode()))
    found = rows["concept"].str.contains_any(others.to_list()) if len(others) else False
    return _commonest(rows.filter(found)) | _commonest(alone)


def _commonest(rows: pl.DataFrame) -> dict[str, str]:
    def parts(column: str) -> pl.Expr:
        marked = pl.col(column).str.replace_many(_JOINTS, ["\x00"] * len(_JOINTS), leftmost=True)
        return marked.str.strip_prefix("NOT ").str.split("\x00")

    pairs = rows.group_by("concept", "label").len()
    votes = (
        pairs.with_columns(tables.from_text(pairs["label"]))
        .with_columns(parts("concept"), parts("label"))
        .filter(pl.col("concept").list.len() == pl.col("label").list.len())
        .explode("concept", "label")
        .filter(pl.col("label") != _NO_LABEL)
        .group_by("concept", "label")
        .agg(pl.col("len").sum())
        .sort("len", "label")
        .select("concept", pl.col("label").str.strip_chars().str.replace_all(r"\\(.)", "$1"))
    )
    votes = votes.filter(pl.col("label") != "")
    return dict(zip(votes["concept"].to_list(), votes["label"].to_list(), strict=True))
