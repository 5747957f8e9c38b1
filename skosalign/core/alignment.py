"""An alignment: the rules between two vocabularies, and how to apply them."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Literal, Self

import polars as pl

from skosalign.core.classes import FAMILY, Classes
from skosalign.core.clues import Clues, is_described
from skosalign.core.curve import FLOOR, Aim, Calibration, Curve, Cutoff
from skosalign.core.errors import Notice, SkosalignError
from skosalign.core.expression import Expression, canonical, coded, concepts_in, is_single, renamed
from skosalign.core.iris import DCT_SUBJECT, main_namespace
from skosalign.core.records import Records
from skosalign.core.rule import Rule
from skosalign.core.vocabulary import Scheme

#: How rules apply. "vote", "logic" and "contains" fire a rule if the record contains its left
#: side. The others are from Wang et al.: the record equals the left side, or is within it; "all"
#: takes any of the three cases, and "cascade" the first of them that some rule meets.
Firing = Literal["vote", "logic", "equal", "contains", "within", "all", "cascade"]
LOOKING_WITHIN = ("within", "all", "cascade")
IDENTITY = ("left", "relation", "right")
#: Selects the rows in which a side has more than one concept.
COMPOUND = ~(is_single(pl.col("left")) & is_single(pl.col("right")))
ACCEPTED = pl.col("accepted").fill_null(False)
#: The range of each whole number that a rule may carry.
NUMBERS = {
    "support": (0, 10**12),
    "hits": (0, 10**12),
    "weight": (0, 10**5),
    "strength": (-(10**5), 10**5),
    "vote": (0, 10**5),
}
COLUMNS = pl.Schema(
    {
        **dict.fromkeys(IDENTITY, pl.String()),
        "confidence": pl.Float64(),
        **dict.fromkeys(NUMBERS, pl.Int64()),
        "reason": pl.String(),
        "accepted": pl.Boolean(),
    }
)
_EVIDENCE = attrgetter(*COLUMNS.names()[len(IDENTITY) :])
REJECTED = pl.Schema({"left": pl.String(), "right": pl.String()})


class SideConcepts(dict[str, list[str]]):
    """The sorted concepts on each side of a table. Alignments with the same table share them."""

    def __init__(self, table: pl.DataFrame | None = None, **known: list[str]) -> None:
        super().__init__(known)
        self.table = table

    def __missing__(self, side: str) -> list[str]:
        return self.setdefault(side, [] if self.table is None else concepts_in(self.table[side]))


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """Rules as the columns of `table`; iterate to get them as `Rule`s.

    A working alignment has its own `firing`, and two curves: `curve` for that firing, and
    `curve_alone` for plain logic, by which a published alignment is applied. A matcher's has a
    `threshold` instead: rules with less confidence are runners-up. The `calibration` says which
    records the curves and confidences hold for.
    `property` links records to concepts in RDF; `training` is the digest of the training records.
    `fields` says how concepts are written in a catalogue, each on one line, and `reading` holds the
    options with which the training records were read.
    `classes` has the hierarchies of the two vocabularies.
    `rejected` has each `left` side that a reviewer has refused the concept `right`, which is null
    for "no counterpart". It comes from the decisions that were applied, and is not stored.
    `clues` add what titles, creators, language and year say. The `curve` then includes them.
    """

    table: pl.DataFrame
    labels: Mapping[str, str] = field(default_factory=dict)
    source: Scheme = Scheme()  # noqa: RUF009 (immutable)
    target: Scheme = Scheme()  # noqa: RUF009
    method: str = ""
    firing: Firing = "logic"
    property: str = DCT_SUBJECT
    curve: Curve | None = None
    curve_alone: Curve | None = None
    threshold: float = 0.0
    training: str = ""
    notices: tuple[Notice, ...] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
    reading: Mapping[str, str] = field(default_factory=dict)
    title: str = ""
    creator: str = ""
    licence: str = ""
    calibration: Calibration = Calibration()  # noqa: RUF009
    classes: Classes = field(default_factory=Classes)
    clues: Clues | None = None
    rejected: pl.DataFrame = field(default_factory=REJECTED.to_frame)
    _concepts: SideConcepts = field(default_factory=SideConcepts, kw_only=True)

    def __post_init__(self) -> None:
        if self._concepts.table is not self.table:
            object.__setattr__(self, "_concepts", SideConcepts(self.table))

    @classmethod
    def of(cls, rules: Iterable[Rule]) -> Self:
        """An alignment that applies the rules by plain logic."""
        table = tidy(tabulate(rules))
        if table["strength"].count():
            raise SkosalignError(
                "these rules are meant to vote; use their alignment's with_rules()"
            )
        return cls(table)

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Rule]:
        parse = lru_cache(2**14)(Expression.parse)
        for left, relation, right, *evidence in self.table.iter_rows():
            yield Rule(parse(left), relation, parse(right), *evidence)

    def __eq__(self, other: object) -> bool:
        names = self.__dataclass_fields__.keys() - {"table", "rejected", "notices", "_concepts"}
        return (
            isinstance(other, Alignment)
            and self.table.equals(other.table)
            and all(getattr(self, name) == getattr(other, name) for name in names)
        )

    def __repr__(self) -> str:
        return f"<Alignment of {len(self)} rules, {self.source.iri} to {self.target.iri}>"

    @cached_property
    def source_concepts(self) -> list[str]:
        """The concepts that the rules or the clues name."""
        return _named_in(self._concepts["left"], self.clues.sources if self.clues else None)

    @cached_property
    def target_concepts(self) -> list[str]:
        return _named_in(self._concepts["right"], self.clues.targets if self.clues else None)

    def with_rules(self, rules: Iterable[Rule]) -> Self:
        """This alignment with other rules, which are applied in the same way.

        If a rule's confidence was changed, it stops voting and counts with that confidence.
        """
        table = tidy(tabulate(rules))
        if self.firing == "vote":
            before = self.table.select(*IDENTITY, "strength", before="confidence")
            table = table.join(before, [*IDENTITY, "strength"], "left", maintain_order="left")
            is_kept = (pl.col("before") == pl.col("confidence")).fill_null(True)
            table = table.with_columns(pl.when(is_kept).then(pl.col(*NUMBERS))).drop("before")
        return self.with_table(table)

    def with_table(self, table: pl.DataFrame) -> Self:
        """This alignment with other rows, and with only the labels that those need."""
        if not (self.labels or self.fields):
            return replace(self, table=table)
        bare = replace(self, table=table)
        used = bare.source_concepts + bare.target_concepts + self.classes.broader
        labels, fields = (
            {concept: texts[concept] for concept in used if concept in texts}
            for texts in (self.labels, self.fields)
        )
        return replace(bare, labels=labels, fields=fields)

    @cached_property
    def curve_of_rules(self) -> Curve | None:
        return self.clues.curve_of_rules if self.clues else self.curve

    def with_clues(self, clues: Clues) -> Self:
        """These rules with the clues. The `curve` is then that for whole records."""
        clues = replace(clues, curve_of_rules=self.curve_of_rules)
        return replace(self, clues=clues, curve=clues.whole and clues.whole.curve)

    def without_clues(self) -> Self:
        """The rules between concepts alone, with their own curve."""
        if self.clues is None:
            return self
        return replace(self, clues=None, curve=self.curve_of_rules).with_table(self.table)

    def renamed(self, names: Mapping[str, str], sides: Iterable[str] = ("left", "right")) -> Self:
        """This alignment with a new IRI for each concept in `names`, on these sides."""
        if not names:
            return self
        if self.classes.source:
            names = {**{old + FAMILY: new + FAMILY for old, new in names.items()}, **names}
        return replace(
            self,
            classes=self.classes.renamed(names),
            table=tidy(self.table.with_columns(renamed(self.table[side], names) for side in sides)),
            rejected=self.rejected.with_columns(
                pl.col(side).str.split(" ").list.eval(pl.element().replace(names)).list.join(" ")
                for side in sides
            ),
            labels={names.get(concept, concept): text for concept, text in self.labels.items()},
            fields={names.get(concept, concept): text for concept, text in self.fields.items()},
            clues=self.clues and self.clues.renamed(names),
        )

    def cutoff(self, aim: Aim) -> Cutoff | None:
        """The cut-off for the aim, or None if its precision cannot be reached."""
        cutoff = self._cutoff(self.curve, aim)
        if cutoff is None or self.clues is None:
            return cutoff
        scale = self.clues.without_subjects
        others = (
            curve and self._cutoff(curve, aim)
            for curve in (self.clues.curve_of_rules, scale and scale.curve)
        )
        without_clues, without_subjects = (other.confidence if other else 1.0 for other in others)
        return cutoff._replace(without_clues=without_clues, without_subjects=without_subjects)

    def thresholds(self, cutoff: Cutoff, records: Records) -> pl.Series:
        """The least confidence that counts for each record."""
        usual = pl.lit(cutoff.confidence, pl.Float64)
        if self.clues is None:
            return pl.repeat(usual, len(records), eager=True)
        return pl.select(
            pl.when(~is_described(records, self.clues.needs_title))
            .then(pl.coalesce(pl.lit(cutoff.without_clues), usual))
            .when(~records.having(records.source))
            .then(pl.coalesce(pl.lit(cutoff.without_subjects), usual))
            .otherwise(usual)
        ).to_series()

    def cutoff_alone(self, aim: Aim) -> Cutoff | None:
        """The same for the rules that are published."""
        return self._cutoff(self.curve_alone, aim)

    def _cutoff(self, curve: Curve | None, aim: Aim) -> Cutoff | None:
        if curve is None:
            return Cutoff(self.threshold if aim.cutoff is None else aim.cutoff)
        cutoff = curve.cutoff(aim)
        if self.calibration.collapse is None or cutoff is None:
            return cutoff
        return None if aim.floor >= FLOOR else Cutoff(cutoff.confidence)

    def digest(self) -> str:
        """A short checksum of the rules."""
        digest = hashlib.sha256(self.table.clear().write_csv().encode())
        for part in self.table.iter_slices(100_000):
            digest.update(part.write_csv(include_header=False).encode())
        return digest.hexdigest()[:16]


def _named_in(concepts: list[str], others: pl.DataFrame | None) -> list[str]:
    if others is None:
        return concepts.copy()
    return pl.Series(concepts, dtype=pl.String).append(others["concept"]).unique().sort().to_list()


def tabulate(rules: Iterable[Rule]) -> pl.DataFrame:
    """The rules as a table with `COLUMNS`."""
    rows = []
    for rule in rules:
        if not rule.applicable:
            raise SkosalignError(f"NOT needs another concept beside it, on the left: {rule.left}")
        if not 0 <= rule.confidence <= 1:
            raise SkosalignError(f"a confidence runs from 0 to 1; {rule.confidence} is outside")
        rows.append((str(rule.left), rule.relation, str(rule.right), *_EVIDENCE(rule)))
    return pl.DataFrame(rows, COLUMNS, orient="row")


def tidy(table: pl.DataFrame) -> pl.DataFrame:
    """The one form of a rule table: canonical sides, each rule once, and a fixed order."""
    return ordered(table.with_columns(canonical(table["left"]), canonical(table["right"])))


def ordered(table: pl.DataFrame) -> pl.DataFrame:
    """Like `tidy`, for sides that are canonical already."""
    # Six places undo the 32-bit floats that some tools write.
    table = completed(table).with_columns(
        pl.col("confidence").round(6), pl.col("accepted").replace(False, None)
    )
    repeats = table.select(IDENTITY).hash_rows().n_unique() < len(table)
    if not repeats and _rises([table["left"], -table["confidence"], *table["right", "relation"]]):
        return table
    left, relation, right = (coded(table[name])[1] for name in IDENTITY)
    keys = [left, -table["confidence"], right, relation]
    if repeats:  # Which one stays must not depend on the order of the rows.
        keys += table.select(~ACCEPTED, *NUMBERS, "reason").get_columns()
    table = table[table.select(pl.arg_sort_by(keys)).to_series()]
    return table.unique(IDENTITY, keep="first", maintain_order=True) if repeats else table


def _rises(keys: list[pl.Series]) -> bool:
    """Whether each row comes after the one before it. This is far quicker than sorting."""
    rows = pl.int_range(1, max(len(keys[0]), 1), eager=True)
    for key in keys:
        if len(rows) < len(key) - 1:
            later, earlier = key.gather(rows), key.gather(rows - 1)
        else:
            later, earlier = key[1:], key[:-1]
        if not (later >= earlier).all(ignore_nulls=False):
            return False
        rows = rows.filter(later == earlier)
    return rows.is_empty()


def completed(table: pl.DataFrame) -> pl.DataFrame:
    """The table with exactly the `COLUMNS`. Those that it lacks are left empty."""
    columns = (name if name in table else pl.lit(None).alias(name) for name in COLUMNS)
    return table.select(columns).cast(COLUMNS)


def swapped(one: Alignment, other: Alignment) -> bool:
    """Whether the source of each seems to be the target of the other."""
    sources, targets = set(one.source_concepts), set(one.target_concepts)
    along = len(sources & {*other.source_concepts}) + len(targets & {*other.target_concepts})
    across = len(sources & {*other.target_concepts}) + len(targets & {*other.source_concepts})
    if along or across:
        return across > 2 * along
    ours, theirs = (
        (main_namespace(a.source_concepts), main_namespace(a.target_concepts)) for a in (one, other)
    )
    return ours != theirs and ours == theirs[::-1]
