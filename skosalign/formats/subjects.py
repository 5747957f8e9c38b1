"""Sorts the subjects that record files state into source and target concepts."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from skosalign.core.problems import InputError, Notice
from skosalign.core.records import Records
from skosalign.core.text import namespace

SIDES = ("source", "target")


@dataclass(frozen=True, eq=False)
class Subjects:
    """What one file states.

    `records` has the columns `id`, `indexed`, `machine_made` and `title`. `table` has `id`,
    `concept`, and `side`, which is null where the format does not say to which vocabulary a
    concept belongs.
    """

    name: str
    records: pl.DataFrame
    table: pl.DataFrame
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class Scope:
    """What is known of the concepts of one vocabulary.

    It is `closed` if the user has defined it, by a file or a prefix. Otherwise `concepts` are
    only those that some rules mention, and others that look like them are taken to belong too.
    """

    concepts: Collection[str] = ()
    prefix: str = ""
    closed: bool = False

    def __bool__(self) -> bool:
        return bool(self.concepts or self.prefix)

    @cached_property
    def _namespaces(self) -> set[str]:
        return set(map(namespace, self.concepts))

    def claim(self, concept: str) -> float:
        """How surely the concept belongs here; 0 if it does not even look like it."""
        if concept in self.concepts and (concept.startswith(self.prefix) or not self.closed):
            return float("inf")
        if self.prefix:
            return len(self.prefix) * concept.startswith(self.prefix)
        return 0.5 * (namespace(concept) in self._namespaces)

    def lacks(self, claim: pl.Expr) -> pl.Expr:
        """Whether the user's definition rules out a concept with that claim."""
        return (claim.is_finite() if self.concepts else claim == 0) & self.closed


def resolve(files: Sequence[Subjects], source: Scope, target: Scope) -> Records:
    """One set of records from all files. Statements about the same id are put together."""
    notices = [notice for file in files for notice in file.notices]
    table = pl.concat(_sided(file, source, target) for file in files)
    with_target = table.filter(side="target")["id"]
    known, unsided = pl.col("source") + pl.col("target") > 0, pl.col("side").is_null()
    reasons = {
        "Concepts of neither vocabulary, skipped": unsided & ~known,
        "Concepts that could be of either vocabulary, skipped (give --source, --target)": unsided,
        **{
            f"Concepts not in the {side} vocabulary, skipped": (pl.col("side") == side)
            & scope.lacks(pl.col(side))
            for side, scope in zip(SIDES, (source, target), strict=True)
        },
    }
    for what, applies in reasons.items():
        notices += Notice.of(what, table.filter(applies)["concept"].unique().sort().to_list())
        table = table.filter(~applies)

    stated = pl.concat(file.records for file in files)
    records = stated.group_by("id", maintain_order=True).agg(
        pl.col("indexed", "machine_made").any(), pl.max("title")
    )
    repeated = stated.filter(pl.col("id").is_duplicated())["id"].unique(maintain_order=True)
    notices += Notice.of(
        "Record ids that occur more than once, each read as one record", repeated.to_list()
    )

    table = table.join(records.with_row_index("record"), on="id")
    of_source, of_target = (
        table.filter(side=side).select("record", "concept").unique().sort("record", "concept")
        for side in SIDES
    )
    indexed = records["indexed"] | records["id"].is_in(with_target.implode())
    return Records(
        records["id"],
        of_source,
        of_target,
        indexed,
        records["machine_made"],
        records["title"],
        ", ".join(file.name for file in files),
        tuple(notices),
    )


def _sided(file: Subjects, source: Scope, target: Scope) -> pl.DataFrame:
    """The annotations with their `side`, where it can be told, and each side's claim on them."""
    concepts = file.table["concept"].unique().sort()
    claims = concepts.to_frame().with_columns(
        pl.Series(side, [scope.claim(concept) for concept in concepts], pl.Float64)
        for side, scope in zip(SIDES, (source, target), strict=True)
    )
    owner = (
        pl.when(pl.col("source") > pl.col("target"))
        .then(pl.lit("source"))
        .when(pl.col("target") > pl.col("source"))
        .then(pl.lit("target"))
    )
    table = file.table.join(claims.with_columns(owner=owner), on="concept")

    if table["side"].null_count():
        if not (source and target):
            raise InputError(
                file.name,
                "RDF does not say which concepts are source and which are target. Give --source "
                "and --target (SKOS files), or --source-scheme and --target-scheme (how the IRIs "
                f"begin). The subjects are in {describe_namespaces(table['concept'])}",
            )
        return table.with_columns(side="owner")
    _check_direction(file.name, table)
    return table


def _check_direction(name: str, table: pl.DataFrame) -> None:
    straight = table.filter(pl.col("side") == pl.col("owner"))
    # A shared namespace is no sign of a swap, where only one vocabulary is known.
    sure = pl.max_horizontal(SIDES) >= 1
    crossed = table.filter(pl.col("side") != pl.col("owner"), sure)
    if len(crossed) > len(straight):
        example = crossed.sort("side", "concept").row(0, named=True)
        raise InputError(
            name,
            f"source and target seem to be swapped: the column {example['side']} holds "
            f"{example['owner']} concepts, such as {example['concept']}. Swap the names of the "
            "two columns, or the two vocabularies",
        )


def describe_namespaces(concepts: Iterable[str]) -> str:
    """The commonest namespaces, each with its number of uses."""
    uses = Counter(map(namespace, concepts))
    commonest = sorted(uses, key=lambda base: (-uses[base], base))[:5]
    return ", ".join(f"{base} ({uses[base]:,})" for base in commonest) or "no namespace"
