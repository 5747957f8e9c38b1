"""Other people's mappings as simple links between the concepts of the records in hand."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from skosalign.alignments.aliases import Named, concepts_of, named_as
from skosalign.alignments.decisions import read_decided
from skosalign.alignments.notations import by_notation, in_schemes
from skosalign.alignments.read import AlignmentInput
from skosalign.core import provenance
from skosalign.core.alignment import ACCEPTED, Alignment
from skosalign.core.classes import Tree
from skosalign.core.curve import FLOOR
from skosalign.core.errors import Notice, report
from skosalign.core.expression import needs_of, terms
from skosalign.core.iris import namespace
from skosalign.core.messages import plain
from skosalign.core.rule import SUGGESTING, TRANSLATING, inverse
from skosalign.core.vocabulary import Concept, Vocabulary
from skosalign.records.training import TrainingData
from skosalign.vocabularies import schemes
from skosalign.vocabularies.hierarchy import Hierarchy
from skosalign.vocabularies.releases import Release

log = logging.getLogger(__name__)

#: The links that their own file doubts are judged apart, as if this were their relation.
DOUBTFUL = "doubtful"
#: A concept without links of its own takes those of a concept at most so many levels above it.
_MAX_LEVELS = 4
_MAY_OVERLAP = (
    "%s was learned from records. If some of those are among these, it is trusted too much, and "
    "the promised precision is too high"
)


class Side(NamedTuple):
    """What is known of one vocabulary. `is_complete` says that it has no other concepts.

    Its `hierarchy` also has the classes that were cut off, if it has a depth.
    """

    vocabulary: Vocabulary
    scheme: str
    is_complete: bool
    hierarchy: Hierarchy

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary | None,
        used: Iterable[str],
        scheme: str,
        is_complete: bool,
        hierarchy: Hierarchy | None = None,
    ) -> "Side":
        """Without a vocabulary, the concepts that the records have `used` stand in for it."""
        hierarchy = hierarchy or Hierarchy(Tree())
        if vocabulary is None:
            vocabulary, is_complete = Vocabulary({iri: Concept(iri) for iri in used}), False
        if hierarchy.tree.code and not is_complete:  # Notations imply the broader classes.
            above = {one for iri in vocabulary.concepts for one in hierarchy.ancestors(iri)}
            implied = {iri: Concept(iri, notations=(hierarchy.notation(iri),)) for iri in above}
            vocabulary = replace(vocabulary, concepts={**implied, **vocabulary.concepts})
        if hierarchy.tree.depth:
            uncut = {**hierarchy.tree.concepts, **vocabulary.concepts}
            vocabulary = replace(vocabulary, concepts=uncut)
        return cls(vocabulary, scheme, is_complete, hierarchy)

    def cut(self, concepts: pl.Series) -> pl.Series:
        """The classes at the depth that is learned."""
        return concepts.replace({iri: self.hierarchy.cut(iri) for iri in concepts.unique()})


@dataclass(frozen=True, eq=False)
class Concordance:
    """The links of the file `name`, from the source to the target.

    `links` has the columns `first` and `second` (source concepts, or the same one twice),
    `relation` (a SKOS mapping property, or `DOUBTFUL`), `target`, `confidence`, and whether the
    link is `inherited` from a broader concept.
    """

    name: str
    links: pl.DataFrame
    labels: dict[str, str]


@dataclass(frozen=True)
class Concordances:
    """Mappings by name. `has_source` says that the whole source vocabulary is given."""

    mappings: Mapping[str, Alignment]
    has_source: bool

    @classmethod
    def read(cls, given: Sequence[AlignmentInput], has_source: bool) -> Self:
        """Each with the decisions beside it."""
        mappings: dict[str, Alignment] = {}
        for number, one in enumerate(given, 1):
            name = plain(Path(one).name) if isinstance(one, str | PathLike) else "concordance"
            mappings[f"{name} ({number})" if name in mappings else name] = read_decided(one)
        return cls(mappings, has_source)

    def fitted(self, data: TrainingData, digest: str) -> list[Concordance]:
        """Those that are evidence for the training records, which have this digest."""
        options, used = data.options, data.used[0]
        source = Side.of(
            data.source, used, options.source_scheme, self.has_source, data.hierarchies[0]
        )
        # A target can be written into records only as a vocabulary or a record gives it.
        target = Side.of(
            data.target,
            data.indexing.concepts[1],
            options.target_scheme,
            True,
            data.hierarchies[1],
        )
        found = []
        for name, rules in self.mappings.items():
            if rules.training == digest:
                log.warning("%s was learned from these very records, so it is not used", name)
                continue
            if provenance.made_by_learn(rules):
                log.warning(_MAY_OVERLAP, name)
            found.append(_fitted(name, rules, source, target))
        return found


def labelled(learned: Alignment, concordances: Sequence[Concordance]) -> Alignment:
    """The learned rules, with the concordances' labels for concepts that have none."""
    theirs = {c: text for one in reversed(concordances) for c, text in one.labels.items()}
    return replace(learned, labels=theirs | dict(learned.labels)).with_table(learned.table)


def runs_backwards(rules: Alignment, source: Side, target: Side) -> bool:
    """Whether the rules' left sides fit the target better, and their right sides the source."""

    def known(left: Side, right: Side) -> int:
        named = _named(rules, left, right)[0]
        sides = (named.source_concepts, left), (named.target_concepts, right)
        return sum(
            side.hierarchy.cut(concept) in side.vocabulary.concepts
            for used, side in sides
            for concept in used
        )

    straight = known(source, target)
    is_whole = straight >= len(rules.source_concepts) + len(rules.target_concepts)
    return not is_whole and known(target, source) > straight


def _fitted(name: str, rules: Alignment, source: Side, target: Side) -> Concordance:
    """The links, in the direction and with the names that fit the two sides best."""
    if turned := runs_backwards(rules, source, target):
        log.warning("%s runs from the target to the source, so it is read backwards", name)
    rules, notices = _named(rules, *((target, source) if turned else (source, target)))
    links, skipped = _links(rules, turned)
    links = links.with_columns(
        *map(source.cut, links["first", "second"]), target.cut(links["target"])
    )
    successors = Release(target.vocabulary).replacements(links["target"].unique().sort())
    links = links.with_columns(pl.col("target").replace(successors))
    sources = _usable([*links["first"].unique(), *links["second"].unique()], source, rules)
    targets = _usable(list(links["target"].unique()), target, None)
    if target.is_complete:
        targets = list(filter(Release(target.vocabulary).is_current, targets))
    fits = links.select(
        pl.all_horizontal(pl.col("first", "second").is_in(sources), pl.col("target").is_in(targets))
    ).to_series()
    sides = links.filter(~fits)["first", "target"].rows()
    strange = [" → ".join(rules.labels.get(c, c) for c in concepts) for concepts in sides]
    what = "Links with a concept that neither a vocabulary file nor the records have, skipped"
    notices += skipped + Notice.of(what, strange)
    report(replace(notice, what=f"{name}: {notice.what}") for notice in notices)
    key = "first", "second", "relation", "target"
    links = links.filter(fits).group_by(key).agg(pl.max("confidence")).sort(key)
    return Concordance(name, _with_inherited(links, source), dict(rules.labels))


def _with_inherited(links: pl.DataFrame, source: Side) -> pl.DataFrame:
    """Adds for each concept without links those of the nearest broader concepts that have some."""
    found, hierarchy = [links.with_columns(inherited=False)], source.hierarchy
    concepts = source.vocabulary.concepts if len(links) and hierarchy.tree else ()
    # A notation may imply classes that the vocabulary lacks.
    classes = (
        {one for iri in concepts for one in (iri, *hierarchy.ancestors(iri))}
        if hierarchy.tree.code
        else concepts
    )
    pairs = [
        (up, iri) for iri in classes if hierarchy.cut(iri) == iri for up in hierarchy.above(iri)
    ]
    below = pl.DataFrame(pairs, {"first": pl.String, "lower": pl.String}, orient="row")
    level = links.filter(pl.col("first") == pl.col("second"))
    for _ in range(_MAX_LEVELS):
        below = below.join(level, left_on="lower", right_on="first", how="anti")
        level = level.join(below, "first").with_columns(first="lower", second="lower").drop("lower")
        level = level.unique().sort(pl.all())
        found.append(level.with_columns(inherited=True))
    return pl.concat(found)


def _named(rules: Alignment, left: Side, right: Side) -> tuple[Alignment, tuple[Notice, ...]]:
    """The rules with the names that their concepts have on these sides."""
    rules, notices = by_notation(rules, left.vocabulary, right.vocabulary)
    rules = in_schemes(rules, left.scheme, right.scheme)

    def named(side: Side, used: list[str]) -> Named:
        if all(concept in side.vocabulary.concepts for concept in used):
            return Named(used)
        return replace(concepts_of(side.vocabulary), scheme=side.scheme)

    sides = named(left, rules.source_concepts), named(right, rules.target_concepts)
    return named_as(rules, sides), notices


def _usable(concepts: list[str], side: Side, labelled: Alignment | None) -> list[str]:
    """Those that the side has, or that other records may have: by their IRIs, or by a label."""
    known = side.vocabulary.concepts
    if side.is_complete:
        return [concept for concept in concepts if concept in known]
    spaces = set(map(_space, known))
    labels = labelled.labels if labelled and side.vocabulary.languages else {}
    return [concept for concept in concepts if _space(concept) in spaces or concept in labels]


def _space(concept: str) -> str:
    """The same for all IRIs of one vocabulary. Dewey's have no namespace in common."""
    return schemes.of(concept) or namespace(concept)


def _links(rules: Alignment, turned: bool) -> tuple[pl.DataFrame, tuple[Notice, ...]]:
    """A link from each branch of a left side to each concept on the right. NOT is passed over."""
    table, relation = rules.table, pl.col("relation")
    affirms = relation.is_in([*TRANSLATING, *SUGGESTING])
    notices = Notice.of(
        "Mappings that deny a link, or have an unknown relation, skipped",
        table.filter(~affirms).select(pl.format("{} {} {}", "left", relation, "right")).to_series(),
    )
    table = table.filter(affirms)
    if turned:
        mirrored = relation.replace({sign: inverse(sign) for sign in "<>"})
        table = table.with_columns(mirrored, left="right", right="left")
    doubtful = (pl.col("confidence") < (rules.threshold or FLOOR)) & ~ACCEPTED
    table = table.with_columns(
        relation=pl.when(doubtful).then(pl.lit(DOUBTFUL)).otherwise(provenance.PREDICATE)
    )
    targets = terms(table["right"]).filter(~pl.col("negated"))
    parts = pl.col("left").str.split(" AND ")
    branches = (
        table[targets["side"]]
        .select(needs_of(pl.col("left")), relation, "confidence", target=targets["concept"])
        .explode("left")
    )
    is_long = parts.list.len() > 2
    notices += Notice.of(
        "Links that need more than two source concepts together, skipped",
        branches.filter(is_long)["left"],
    )
    links = branches.filter(~is_long).select(
        parts.list.first().alias("first"),
        parts.list.last().alias("second"),
        relation,
        "target",
        "confidence",
    )
    return links, notices
