"""Reads a vocabulary from a table with one term a row."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

from skosalign.core import minting
from skosalign.core.errors import InputError, Notice
from skosalign.core.iris import MADS, MINTED, SCHEMA, mended
from skosalign.core.messages import excerpt, plain
from skosalign.core.vocabulary import Concept, Scheme, Text, Vocabulary
from skosalign.io.headers import glossary_field, level_of
from skosalign.io.tables import Table

Row = defaultdict[str, list[Text]]

#: These cells name other terms, and the notice for those that do not name exactly one.
_LINKS = {"broader": "Broader", "related": "Related", "successor": "Succeeding"}
_LISTS, _SEPARATOR = {"synonym", *_LINKS}, re.compile(r"[;|\n]")
_IRI = re.compile(r"<?(\w+://|urn:)")
#: The class of a heading, by the words for its kind and by the last digits of its MARC tag.
_KINDS = {
    word: kind
    for kind, words in {
        MADS + "Topic": "topic|topical|subject|50",
        MADS + "PersonalName": "person|personal|personal name|00",
        MADS + "FamilyName": "family|family name",
        MADS + "CorporateName": "body|corporate|corporate body|corporate name|organization|10",
        MADS + "ConferenceName": "meeting|conference|11",
        MADS + "Title": "work|title|uniform title|30",
        SCHEMA + "Event": "event|named event|47",
        MADS + "Temporal": "period|time|chronological|temporal|48",
        MADS + "Geographic": "place|geographic|geographic name|51",
        MADS + "GenreForm": "genre|form|genre/form|55",
    }.items()
    for word in words.split("|")
}
_NUMBER = re.compile(r"\D*(\d{1,3})(?:[.,]0*)?")
_RETIRED = ("deprecated", "obsolete", "deleted", "retired", "withdrawn", "inactive")


def read(table: Table) -> Vocabulary:
    """A term without an IRI gets a private one, which ends in its id, notation or label."""
    table.expect("a glossary")
    columns = [glossary_field(title) for title in table.header]
    lines, empty = [], []
    for line, row in _rows(table, columns):
        if row["label"]:
            lines.append((line, row))
        else:
            empty.append(f"{table.name}, line {line}")
    if not lines:
        raise InputError(table.name, "the table has no term")
    base = f"{MINTED}{minting.table_name((_key(row), row['label'][0].value) for _, row in lines)}:"
    unplaced = _without_level(lines, table.name)
    rows = _by_iri(lines, base, table.name)
    uppers, unclear = _by_level(rows), defaultdict(list)
    named = _named(rows, "label") | _named(rows, "notation") | _named(rows, "id")

    def linked(row: Row, relation: str) -> Iterator[str]:
        for other in row[relation]:
            meant = named.get(other.value) or named.get(_as_whole_number(other.value))
            if meant and len(meant) == 1:
                yield from meant
            else:
                unclear[relation].append(other.value)

    concepts, odd = {}, list[str]()
    for iri in sorted(rows):
        row = rows[iri]
        successors, broader, related = (
            {*linked(row, relation)} if relation in row else set()
            for relation in ("successor", "broader", "related")
        )
        successors.discard(iri)
        kinds = [_kind(text.value) for text in row["kind"]]
        odd += [text.value for text, kind in zip(row["kind"], kinds, strict=True) if not kind]
        concepts[iri] = Concept(
            iri,
            labels=tuple(sorted(row["label"])),
            synonyms=tuple(sorted(set(row["synonym"]))),
            definitions=tuple(sorted(row["definition"])),
            notations=tuple(sorted([text.value for text in row["notation"]])),
            broader=tuple(sorted(broader or {*uppers.get(iri, ())})),
            successors=tuple(sorted(successors)),
            deprecated=bool(successors) or _is_retired(row),
            notes=tuple(sorted(row["note"])),
            related=tuple(sorted(related)),
            types=tuple(sorted(filter(None, kinds))),
        )
    unknown = [title for title, column in zip(table.header, columns, strict=True) if not column]
    notices = [
        *table.notices,
        *Notice.of("Columns that are not known, skipped", unknown),
        *Notice.of("Rows without a term, skipped", empty),
        *Notice.of("Kinds of heading that are not known, taken for topics", dict.fromkeys(odd)),
        *Notice.of("Terms without a level, left out of the hierarchy", unplaced),
    ]
    for relation, terms in unclear.items():
        what = f"{_LINKS[relation]} terms that match no row or several rows, skipped"
        notices += Notice.of(what, terms)
    is_private = any(iri.startswith(base) for iri in concepts)
    scheme = Scheme(base, Path(table.name.removesuffix(".gz")).stem) if is_private else Scheme()
    return Vocabulary(concepts, scheme, tuple(notices))


def _named(rows: dict[str, Row], field: str) -> dict[str, set[str]]:
    """The terms that have each text in the field."""
    found = defaultdict(set)
    for iri, row in rows.items():
        for text in row[field]:
            found[text.value].add(iri)
    return found


def apart_from(other: Vocabulary, own: Vocabulary) -> Vocabulary:
    """The `own` table, with other private IRIs if it has the same name as the `other`."""
    base = own.scheme.iri
    if not minting.is_table(base) or base != other.scheme.iri:
        return own

    def moved(*iris: str) -> tuple[str, ...]:
        return tuple(iri.replace(base, f"{base[:-1]}-2:") for iri in iris)

    concepts = (
        one._replace(
            iri=moved(one.iri)[0],
            broader=moved(*one.broader),
            successors=moved(*one.successors),
            related=moved(*one.related),
        )
        for one in own.concepts.values()
    )
    scheme = own.scheme._replace(iri=moved(base)[0])
    return replace(own, concepts={one.iri: one for one in concepts}, scheme=scheme)


def _rows(table: Table, columns: list[tuple[str, str] | None]) -> Iterator[tuple[int, Row]]:
    """Each term with its line. With a column for each level, a row may hold several terms."""
    fields = {column[0] for column in columns if column}
    levels = sorted(
        (n, place) for place, title in enumerate(table.header) if (n := level_of(title))
    )
    path, seen = list[str](), set[tuple[str, ...]]()
    for line, *cells in table.rows.iter_rows():
        row = _fields(columns, cells)
        if levels:
            steps = [plain(cells[place]) for _, place in levels]
            steps += [text.value for text in row["label"][:1] if text.value not in steps]
            filled = [depth for depth, step in enumerate(steps) if step]
            # The cells before the first filled one are as in the row above.
            path = (
                [*(path + [""] * len(steps))[: filled[0]], *steps[filled[0] :]] if filled else path
            )
            for depth in filled:
                is_last, upto = depth == filled[-1], tuple(path[: depth + 1])
                if upto not in seen or (is_last and (row["id"] or row["notation"])):
                    seen.add(upto)
                    term = row if is_last else defaultdict(list)
                    term["label"] = term["label"] or [Text(steps[depth])]
                    term["path"] = [Text(step) for step in upto if step]
                    yield line, term
            if filled:
                continue
        elif "label" not in fields:  # A code list may have nothing but codes and descriptions.
            row["label"] = row.pop("definition", [])
        yield line, row


def _fields(columns: list[tuple[str, str] | None], cells: list[str]) -> Row:
    row: Row = defaultdict(list)
    for column, cell in zip(columns, cells, strict=True):
        if column and cell:
            field, language = column
            for value in _SEPARATOR.split(cell) if field in _LISTS else (cell,):
                if value := plain(value):
                    row[field].append(Text(value, language))
    return row


def _as_whole_number(text: str) -> str:
    """A program may have saved a column with empty cells as "12.0" or "1.2E+01"."""
    is_number = re.fullmatch(r"\d{1,15}(\.\d+)?([eE]\+\d\d)?", text)
    return f"{float(text):.0f}" if is_number and float(text).is_integer() else text


def _key(row: Row) -> str:
    return (row["id"] or row["notation"] or row["label"])[0].value


def _by_iri(lines: list[tuple[int, Row]], base: str, name: str) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    homonyms: dict[str, int] = {}
    for line, row in lines:
        key = _key(row)
        homonyms[key] = count = homonyms.get(key, 0) + 1
        if count > 1 and (row["id"] or row["notation"]):
            raise InputError(name, f'"{excerpt(key)}" identifies an earlier term too', line)
        iri = mended(key.strip("<>")) if row["id"] and _IRI.match(key) else None
        rows[iri or base + quote(key, safe="") + f",{count}" * (count > 1)] = row
    return rows


def _kind(word: str) -> str:
    return _KINDS.get(re.sub(r"^[16](?=\d\d$)", "", normalize("NFKC", word).lower().strip(".")), "")


def _without_level(lines: list[tuple[int, Row]], name: str) -> list[str]:
    """The terms that lack a level where others have one. A word among numbers is refused."""
    levels = {line: row["level"][0].value for line, row in lines if row["level"]}
    words = [line for line, level in levels.items() if not _NUMBER.fullmatch(level)]
    if 0 < len(words) < len(levels):
        problem = f'the level "{excerpt(levels[words[0]])}" is no number, as others are'
        raise InputError(name, problem, words[0])
    return [
        row["label"][0].value for _, row in lines if levels and not (row["level"] or row["path"])
    ]


def _by_level(rows: dict[str, Row]) -> dict[str, list[str]]:
    """The broader term of each: the last one before it that is on a higher level.

    Levels are numbers, or else words such as "Division" that first occur from the top down.
    """
    paths = {tuple(row["path"]): iri for iri, row in rows.items() if row["path"]}
    uppers = {iri: [paths[path[:-1]]] for path, iri in paths.items() if path[:-1] in paths}
    words: dict[str, int] = {}
    above: list[tuple[int, str]] = []
    levelled = {iri: row["level"][0].value for iri, row in rows.items() if row["level"]}
    if paths or not levelled:
        return uppers
    codes = {text.value: iri for iri, row in rows.items() for text in row["notation"] or row["id"]}
    depths = {}
    for iri, level in levelled.items():
        number = _NUMBER.fullmatch(level)
        depths[iri] = depth = (
            int(number[1]) if number else words.setdefault(level.lower(), len(words))
        )
        while above and above[-1][0] >= depth:
            above.pop()
        uppers[iri] = [upper for _, upper in above[-1:]]
        above.append((depth, iri))
    # If the rows are sorted otherwise, a code still begins with that of its broader term.
    by_code = {
        iri: [upper]
        for code, iri in codes.items()
        for end in range(1, len(code))
        if (upper := codes.get(code[:end])) and depths.get(upper, -2) + 1 == depths.get(iri)
    }
    top = min(depths.values(), default=0)
    is_coded = all(iri in by_code for iri, depth in depths.items() if depth > top + 1)
    has_serial_numbers = {"1", "2", "3"} <= codes.keys() and not any(
        row["notation"] for row in rows.values()
    )
    return uppers | by_code if is_coded and not has_serial_numbers else uppers


def _is_retired(row: Row) -> bool:
    if not (row["deprecated"] or row["status"]):
        return False
    flags = [text.value.lower() for text in row["deprecated"]]
    return any(text.value.lower() in _RETIRED for text in row["status"]) or any(
        flag in ("true", "yes", "y", "x", "1", "wahr", "vrai", *_RETIRED) for flag in flags
    )
