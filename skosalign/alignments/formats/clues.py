"""The clues of a working alignment, as rows of six texts that follow its rules.

    # clue    title has "jahrbu"  → Yearbooks  records 50  12=41/230 88=2/-10
    # target  Yearbooks           bk:06.15     number 12 records 400 weight -700  LABEL  FIELD
    # source  Periodicals         gnd:4067488  BROADER                            LABEL  FIELD
    # points  whole               lines        vote        -5.293=-310 0.1=23 ...

`12=41/230` says that 41 records had the clue with target 12, and gives that link's weight. No cell
looks like a number or a date, so a spreadsheet changes none.
"""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from skosalign.alignments.formats import settings
from skosalign.core.alignment import Alignment
from skosalign.core.clues import (
    LINKS,
    MEASURES,
    SOURCES,
    STANDINGS,
    TARGETS,
    TERMS,
    WORDING,
    Clues,
    Kind,
    Line,
    Scale,
    wording,
)
from skosalign.core.errors import InputError
from skosalign.core.expression import renamed
from skosalign.core.iris import short_names

ROWS = pl.Schema(dict.fromkeys("012345", pl.String()))
_CLUES, _CLUE, _TARGET, _SOURCE, _POINTS = TAGS = (
    "# clues",
    "# clue",
    "# target",
    "# source",
    "# points",
)
_SCALES = ("whole", "without_subjects")
_IS_SUBJECT = pl.col("kind") == int(Kind.SUBJECT)
_LINK = pl.Schema(dict.fromkeys(("number", "hits", "weight"), pl.Int32()))
_AS_CSV = bytes.maketrans(b" =", b"\n/")
_DAMAGE = (ValueError, KeyError, IndexError, pl.exceptions.PolarsError)


def write(alignment: Alignment, prefixes: Mapping[str, str]) -> pl.DataFrame:
    """The `ROWS`, of which there are none without clues."""
    if (clues := alignment.clues) is None:
        return ROWS.to_frame()
    names = short_names([*alignment.source_concepts, *alignment.target_concepts], prefixes)
    label, field = (
        pl.col("concept").replace_strict(dict(texts), default="", return_dtype=pl.String)
        for texts in (alignment.labels, alignment.fields)
    )
    short = pl.col("concept").replace(names)
    numbers = pl.format("number {} records {} weight {}", "index", "frequency", "weight")
    targets = clues.targets.with_row_index().select(
        _cells(pl.lit(_TARGET), pl.col("name"), short, numbers, label, field)
    )
    broader = pl.lit(renamed(clues.sources["broader"], names))
    sources = clues.sources.select(
        _cells(pl.lit(_SOURCE), pl.col("name"), short, broader, label, field)
    )
    general = pl.DataFrame(list(_general_rows(clues)), ROWS, orient="row")
    return pl.concat([general, _clue_rows(clues, names), targets, sources])


def _cells(*texts: pl.Expr) -> list[pl.Expr]:
    return [text.alias(name) for text, name in zip(texts, ROWS, strict=True)]


def _general_rows(clues: Clues) -> Iterator[tuple[str, ...]]:
    needs = "needs a title" if clues.needs_title else "needs any field"
    yield _CLUES, f"records {clues.records}", needs, "", "", ""
    for name in _SCALES:
        if scale := getattr(clues, name):
            curve = settings.curve_text(scale.curve)
            yield _POINTS, name, "curve", f"discount {scale.discount}", curve, ""
            for part in ("lines", "rivals"):
                for measure, line in getattr(scale, part).items():
                    bends = " ".join(f"{x}={y}" for x, y in zip(*line, strict=True))
                    yield _POINTS, name, part, measure, f"at {bends}", ""


def _clue_rows(clues: Clues, names: Mapping[str, str]) -> pl.DataFrame:
    best = clues.links.group_by("clue").agg(best=pl.col("target").get(pl.col("hits").arg_max()))
    terms = clues.terms.with_row_index("clue").cast({"clue": pl.Int32})
    terms = terms.join(
        best.sort("clue").with_columns(texts=_link_texts(clues.links)),
        "clue",
        "left",
        maintain_order="left",
    )
    before, after = wording(pl.col("kind"))
    text = pl.when(_IS_SUBJECT).then(pl.col("text").replace(dict(names))).otherwise("text")
    arrow = "→ " + pl.lit(clues.targets["name"].gather(terms["best"]))
    records = pl.format("records {}", "support")
    cells = pl.lit(_CLUE), before + text + after, arrow, records, pl.col("texts"), pl.lit("")
    return terms.select(_cells(*cells)).fill_null("")


def _link_texts(links: pl.DataFrame) -> pl.Series:
    """The links of each clue that has some. Millions of numbers are written quickest as CSV."""
    links, file = links[_order(links["clue"])], io.BytesIO()
    links["target", "hits", "weight"].write_csv(file, include_header=False, separator="/")
    signs = np.frombuffer(file.getbuffer(), np.uint8)
    signs[np.flatnonzero(signs == ord("/"))[::2]] = ord("=")
    goes_on = np.diff(links["clue"].to_numpy(), append=-1) == 0
    signs[np.flatnonzero(signs == ord("\n"))[goes_on]] = ord(" ")
    return pl.Series(file.getvalue().decode().splitlines(), dtype=pl.String)


def _order(numbers: pl.Series) -> pl.Series:
    """The positions that sort the numbers, of which equal ones keep their order."""
    keys = (numbers.to_numpy().astype(np.int64) << 32) + np.arange(len(numbers))
    keys.sort()
    return pl.Series(keys.astype(np.uint32))


class Stored(NamedTuple):
    """Clues as they were read, with the labels and the fields of their concepts."""

    clues: Clues | None = None
    labels: Mapping[str, str] = {}
    fields: Mapping[str, str] = {}

    def added_to(self, rules: Alignment) -> Alignment:
        if self.clues is None or rules.firing != "vote":
            return rules
        labels, fields = {**self.labels, **rules.labels}, {**self.fields, **rules.fields}
        return replace(rules.with_clues(self.clues), labels=labels, fields=fields)


def read(rows: pl.DataFrame, prefixes: Mapping[str, str], name: str) -> Stored:
    """The `ROWS` may be in any order."""
    if rows.is_empty():
        return Stored()
    try:
        clues, texts = _read(rows, prefixes)
    except _DAMAGE as error:
        tags = ", ".join(f'"{tag}"' for tag in TAGS)
        problem = f"its clues are damaged. Learn again, or delete the rows that begin with {tags}"
        raise InputError(name, problem) from error
    return Stored(clues, *(dict(texts.filter(pl.col(c) != "")["concept", c].rows()) for c in "45"))


def _read(rows: pl.DataFrame, prefixes: Mapping[str, str]) -> tuple[Clues, pl.DataFrame]:
    def tagged(tag: str) -> pl.DataFrame:
        return rows.filter(pl.col("0") == tag)

    def expanded(text: pl.Expr) -> pl.Expr:
        parts = text.str.splitn(":", 2).struct
        base = parts[0].replace_strict(dict(prefixes), default=None, return_dtype=pl.String)
        return pl.coalesce(base + parts[1], text.str.strip_prefix("<").str.strip_suffix(">"))

    def word(column: str, place: int) -> pl.Expr:
        return pl.col(column).str.split(" ").list.get(place).cast(pl.Int32)

    named = {"concept": expanded(pl.col("2")), "name": pl.col("1")}
    targets = tagged(_TARGET).with_columns(
        **named, number=word("3", 1), frequency=word("3", 3), weight=word("3", 5)
    )
    targets = targets.unique("number").sort("number")
    above = pl.col("3").str.split(" ").list.eval(expanded(pl.element())).list.join(" ")
    sources = tagged(_SOURCE).with_columns(**named, broader=above).sort("concept")

    kind, text = pl.lit(None, pl.UInt8), pl.col("1")
    for one, (before, after) in WORDING.items():
        begins = pl.col("1").str.starts_with(before)
        kind = pl.when(begins).then(int(one)).otherwise(kind)
        inner = pl.col("1").str.strip_prefix(before).str.strip_suffix(after)
        text = pl.when(begins).then(inner).otherwise(text)
    terms = tagged(_CLUE).with_columns(kind=kind, text=text, support=word("3", 1))
    text = pl.when(_IS_SUBJECT).then(expanded(pl.col("text"))).otherwise("text")
    terms = terms.with_columns(text=text).sort("kind", maintain_order=True)

    whole, without_subjects = (_scale(tagged(_POINTS).filter(pl.col("1") == s)) for s in _SCALES)
    [(_, records, needs, *_)] = tagged(_CLUES).rows()
    clues = Clues(
        terms.select(*TERMS).cast(TERMS),
        _links(terms["4"], targets["number"]),
        targets.select(*TARGETS).cast(TARGETS),
        sources.select(*SOURCES),
        int(records.removeprefix("records ")),
        needs == "needs a title",
        whole,
        without_subjects,
    )
    counts = pl.concat([clues.terms["support"], clues.links["hits"]])
    if (
        clues.whole is None
        or terms["kind"].has_nulls()
        or not counts.is_between(1, clues.records).all()
    ):
        raise ValueError("a part is missing, or a count is impossible")
    texts = pl.concat(part.select("concept", "4", "5") for part in (sources, targets))
    return clues, texts


def _links(texts: pl.Series, numbers: pl.Series) -> pl.DataFrame:
    """A link to a target whose row has been deleted is left out."""
    lines = texts.str.join(" ").cast(pl.Binary).item().translate(_AS_CSV)
    links = pl.read_csv(
        b"number/hits/weight\n" + lines, separator="/", schema=_LINK, quote_char=None
    )
    links = links.filter(pl.any_horizontal(pl.all().is_not_null()))
    counts = texts.str.count_matches("=", literal=True).to_numpy()
    if len(links) != counts.sum() or any(column.has_nulls() for column in links):
        raise ValueError("a link is incomplete")
    places = pl.int_range(len(numbers), dtype=pl.Int32, eager=True)
    target = links["number"]
    if not (numbers.equals(places) and target.is_between(0, len(numbers) - 1).all()):
        target = target.replace_strict(numbers, places, default=None)
    clue = pl.Series(np.repeat(np.arange(len(texts), dtype=np.int32), counts))
    links = links.with_columns(clue=clue, target=target).select(*LINKS).drop_nulls().cast(LINKS)
    return links[_order(links["target"])]


def _scale(rows: pl.DataFrame) -> Scale | None:
    if rows.is_empty():
        return None
    parts: dict[str, dict[str, Line]] = {"lines": {}, "rivals": {}}
    for _, _, part, measure, text, _ in rows.filter(pl.col("2") != "curve").rows():
        bends = (map(float, bend.split("=")) for bend in text.split()[1:])
        values, points = zip(*bends, strict=True)
        parts[part][measure] = Line(values, points)
    [(_, _, _, discount, curve, _)] = rows.filter(pl.col("2") == "curve").rows()
    discount = float(discount.removeprefix("discount "))
    if (set(parts["lines"]), set(parts["rivals"])) != (set(MEASURES), set(STANDINGS)):
        raise ValueError("a line is missing")
    return Scale(parts["lines"], parts["rivals"], settings.parse_curve(curve), discount)
