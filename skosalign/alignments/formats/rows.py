"""Reads rules from rows of text, and finds out what a person has edited in them.

Each row that skosalign writes has a `check`: two letters of checksum for each of the `_PARTS`.
Letters are used because spreadsheets do not reformat them.
"""

import re
from collections.abc import Mapping
from itertools import product
from string import ascii_letters
from typing import NamedTuple

import polars as pl

from skosalign.core import provenance
from skosalign.core.alignment import NUMBERS, Alignment, SideConcepts, ordered
from skosalign.core.arrays import checksums
from skosalign.core.errors import InputError, Notice
from skosalign.core.expression import KEYWORDS, Words, canonical, coded, per_distinct
from skosalign.core.iris import full_name
from skosalign.core.messages import excerpt, plain
from skosalign.core.progress import meanwhile
from skosalign.core.rule import SUGGESTING, TRANSLATING
from skosalign.io import tables

REPEATS = "Repeats of a rule, of which the most confident is kept"
_GAP = r"[\s\x00-\x1f\ufffe\uffff]+"
_CONCEPT = r"\S*:\S*"
_NEEDED = rf"(NOT {_CONCEPT} AND )*{_CONCEPT}( AND (NOT )?{_CONCEPT})*"
_GRAMMAR = {
    "left": rf"^{_NEEDED}( OR {_NEEDED})*$",
    "right": rf"^{_CONCEPT}( (AND|OR) {_CONCEPT})*$",
}
#: Other ways to write a relation, in lower case.
RELATIONS = {"→": "<", "->": "<"} | {
    name.lower(): relation for name, relation in provenance.RELATIONS.items()
}
_FORMS = {
    "left": "concept IRIs, joined by AND, OR and AND NOT, without brackets",
    "right": "concept IRIs, joined by AND and OR, without brackets",
}
CHECK = "check"
_PARTS = ("left", "left_words", "right", "right_words", "confidence")
_PAIRS = pl.Series(["".join(pair) for pair in product(ascii_letters, repeat=2)])
#: What a spreadsheet makes of a label such as 17.10 or 004.
_NUMBER_OR_DATE = r"^[\d\W]+(\p{L}{3}[\d\W]*)?$|^\p{L}{3}\W+\d+$"
_CHANGED = (
    "Learned rules that were edited, which now stand on their confidence alone, without their "
    "counts and their part in the vote"
)
_RETYPED = "Words that have turned into another number or a date, skipped"


class Read(NamedTuple):
    """Rules, row for row, and the sorted `concepts` of their "left" and "right"."""

    table: pl.DataFrame
    concepts: Mapping[str, list[str]]


def read_rules(
    rows: pl.DataFrame, prefixes: Mapping[str, str], name: str, ours: bool = False
) -> Read:
    """Typed columns with canonical sides, from text columns and `line`.

    Numbers may be typed already, and columns that a rule can do without may be missing.
    A blank confidence counts as 1 if all are blank, or if skosalign wrote the file (`ours`).
    """

    concepts = {}

    def check(valid: pl.Series, column: str, demand: str) -> None:
        for row in rows.filter(~valid.fill_null(False)).head(1).iter_rows(named=True):
            problem = f'the {column} "{excerpt(str(row[column]))}" must be {demand}'
            raise InputError(name, problem, row.get("line"))

    def side(column: str) -> pl.Series:
        return per_distinct(rows[column], lambda texts: expressions(column, texts))

    def expressions(column: str, texts: pl.Series) -> pl.Series:
        spaced = texts
        if not texts.str.contains(_GRAMMAR[column]).all():
            spaced = texts.str.replace_all(r"\s\s+|[^\S ]", " ")
            for keyword in KEYWORDS:
                spaced = spaced.str.replace_all(rf"(?i)(^| ){keyword} ", f"${{1}}{keyword} ")
            valid = texts.filter(spaced.str.contains(_GRAMMAR[column]))
            check(rows[column].is_in(valid.implode()), column, _FORMS[column])
        words, iris = Words(spaced), {}
        for word in words.concepts.to_list():
            if iri := full_name(word, prefixes):
                iris[word] = iri
            else:
                demand = f"made of <IRIs> and declared prefixes, which {excerpt(word)} is not"
                check(~rows[column].str.extract_all(r"\S+").list.contains(word), column, demand)
        concepts[column] = sorted(dict.fromkeys(iris.values()))
        return canonical(words.renamed(iris))

    def blank(column: str) -> pl.Series:
        if column not in rows:
            return pl.repeat(True, len(rows), eager=True)
        cells = rows[column]
        return (cells == "").fill_null(True) if cells.dtype == pl.String else cells.is_null()

    def whole(column: str) -> pl.Series:
        low, high = NUMBERS[column]
        if column not in rows:
            return pl.repeat(None, len(rows), dtype=pl.Int64, eager=True).alias(column)
        digits, is_blank = rows[column], blank(column)
        if (numbers := digits.cast(pl.Int64, strict=False)).null_count() > is_blank.sum():
            digits = digits.str.replace(r"[.,]0{1,2}$", "").str.replace("\N{MINUS SIGN}", "-")
            numbers = digits.cast(pl.Int64, strict=False)
        valid = numbers.is_between(low, high) | is_blank
        check(valid, column, f"a whole number from {low} to {high}, in plain digits")
        return numbers

    left = meanwhile(side, "left")
    # A rule that a person wrote may leave its confidence out; a learned one has lost it.
    written = blank("confidence") & blank("support") & blank("strength")
    confidence = rows["confidence"]
    if confidence.dtype == pl.String:
        confidence = confidence.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    confidence = confidence.zip_with(~written, pl.Series([1.0]))
    check(confidence.is_between(0, 1), "confidence", "a number from 0 to 1")
    check(~blank("relation"), "relation", "given, as < or =")
    texts, codes = coded(rows["relation"])
    names = {text: re.sub(".*[#:]", "", text) for text in texts}
    spellings = [RELATIONS.get(name.lower(), plain(text)) for text, name in names.items()]
    marks = [provenance.imported_reason(name) or None for name in names.values()]
    relation = pl.Series("relation", spellings, pl.String).gather(codes)
    reason = pl.Series("reason", marks, pl.String).gather(codes)
    if not blank("reason").all():
        given = per_distinct(
            rows["reason"].fill_null(""),
            lambda texts: texts.str.replace_all(_GAP, " ").replace("", None),
        )
        reason = given.fill_null(reason)
    accepted = ~blank("accepted")
    if accepted.any():
        answers = per_distinct(rows["accepted"].fill_null(""), lambda t: t.str.to_lowercase())
        check(answers.is_in(["", "no", "false", "yes", "true"]), "accepted", "yes, or empty")
        accepted = answers.is_in(["yes", "true"])
    others = relation, side("right"), confidence, *map(whole, NUMBERS), reason
    rules = pl.DataFrame([left.result(), *others]).with_columns(accepted=accepted)
    return Read(
        provenance.with_unrated(rules, written & (not ours and not written.all())), concepts
    )


def gathered(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """The parts as one table. The list is emptied, so that no row is held twice."""
    table = pl.concat(parts)
    parts.clear()
    return pl.DataFrame([table.drop_in_place(title).rechunk() for title in table.columns])


def assemble(read: Read, labels: Mapping[str, str], fields: Mapping[str, str] = {}) -> Alignment:
    """An alignment of the rules, with notices of what is odd in them."""
    rules = ordered(read.table)
    unknown = rules.filter(~pl.col("relation").is_in([*TRANSLATING, *SUGGESTING]))["relation"]
    notices = []
    if repeats := len(read.table) - len(rules):
        notices.append(Notice(REPEATS, repeats))
    if len(unknown):
        examples = tuple(map(excerpt, unknown.unique().sort().head(3)))
        notices.append(Notice("Rules with a relation that never fires", len(unknown), examples))
    concepts = SideConcepts(rules, **read.concepts)
    found = Alignment(rules, labels, notices=tuple(notices), fields=fields, _concepts=concepts)
    return found.with_table(rules)


def side_check(sides: pl.Series, words: pl.Series | None = None) -> pl.Series:
    """The letters for one side of each rule, and for its words."""
    return _letters(sides) + _letters(pl.Series([""]) if words is None else _bare(words))


def row_check(left: pl.Series, right: pl.Series, confidence: pl.Series) -> pl.Series:
    """The checks, from what `side_check` gives for both sides."""
    return (left + right + _thousandths(confidence)).alias(CHECK)


def learned_checks(rules: pl.DataFrame) -> pl.Series:
    """The checks for a format that has no words. Only learned rules need one."""
    left, right = (per_distinct(rules[side], side_check) for side in ("left", "right"))
    checks = row_check(left, right, rules["confidence"])
    return pl.select(pl.when(_is_learned(rules)).then(checks)).to_series()


def with_edits(
    read: Read, rows: pl.DataFrame, name: str
) -> tuple[Read, pl.DataFrame, tuple[Notice, ...]]:
    """The rules and their rows, without the counts and labels that an edit has made wrong."""
    if CHECK not in rows or (rows[CHECK] == "").all():
        return read, rows, ()
    rules = read.table
    changed = _changes(rows, rules["confidence"])
    retyped: list[str] = []
    for side in ("left", "right") if "left_words" in rows else ():
        words, fields, moved = rows[f"{side}_words"], rows[f"{side}_fields"], changed[side]
        reworded = changed[words.name] & (words != "")
        if (alone := reworded & ~moved).any():
            for row in rows.filter(alone, ~words.str.contains(_NUMBER_OR_DATE)).head(1).to_dicts():
                raise InputError(name, _only_words(row[words.name], side), row["line"])
            retyped += words.filter(alone).unique(maintain_order=True).to_list()
        rows = rows.with_columns(words.set(moved != reworded, ""), fields.set(moved, ""))

    edited = (changed["left"] | changed["right"] | changed["confidence"]) & _is_learned(rules)
    voting = rules["strength"].is_not_null()
    if voting.any() and not (voting & ~edited).any():
        raise InputError(name, "every learned rule was edited, so that none is left to vote")
    shown = rows.filter(edited).select(pl.format("{} {} {}", "left", "relation", "right"))
    rules = rules.with_columns(pl.when(~edited).then(pl.col(*NUMBERS, "reason")))
    notices = Notice.of(_CHANGED, shown.to_series()) + Notice.of(_RETYPED, retyped)
    return read._replace(table=rules), rows, notices


def _changes(rows: pl.DataFrame, confidence: pl.Series) -> dict[str, pl.Series]:
    """For each part, the rows in which it differs from their check."""
    now = {"confidence": _thousandths(confidence)}
    for part in set(_PARTS[:-1]).intersection(rows.columns):
        now[part] = per_distinct(rows[part], lambda texts: _letters(_bare(texts)))
    is_checked = rows[CHECK].str.len_bytes() == 2 * len(_PARTS)
    changed = {}
    for part, letters in now.items():
        stated = rows[CHECK].str.slice(2 * _PARTS.index(part), 2)
        changed[part] = is_checked & (letters != stated)
        if part.endswith("_words") and changed[part].any():  # An editor may decompose accents.
            changed[part] &= _letters(_bare(rows[part]).str.normalize("NFC")) != stated
    return changed


def _only_words(words: str, side: str) -> str:
    return (
        f'the words were changed to "{excerpt(words)}", but the rule is what stands under {side}. '
        f"Change that too, or empty the cell {side}_words. If the words are only a better label "
        f"for the same concept, empty the cell {CHECK}"
    )


def _is_learned(rules: pl.DataFrame) -> pl.Series:
    return rules["support"].is_not_null() | rules["strength"].is_not_null()


def _bare(cells: pl.Series) -> pl.Series:
    return tables.from_text(cells.str.strip_chars())


def _letters(texts: pl.Series) -> pl.Series:
    return _PAIRS.gather(checksums(texts) % len(_PAIRS))


def _thousandths(confidence: pl.Series) -> pl.Series:
    # The first rounding undoes the 32-bit floats that some tools write.
    return _PAIRS.gather((confidence.round(6) * 1000).round().cast(pl.UInt32))
