"""What `inspect` says of records: their vocabularies, and what could be learned from them."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import combinations
from os import PathLike
from typing import Any, NamedTuple

import polars as pl

from skosalign.core import iris
from skosalign.core.errors import Notice
from skosalign.core.iris import namespace
from skosalign.core.records import Records
from skosalign.io.endpoint import Endpoint
from skosalign.io.fields import MARK, TEXT
from skosalign.records.batch import DELETED, SIDES, UNSAID, Batch, Origin, RecordFile
from skosalign.records.formats import in_memory
from skosalign.records.formats.opening import OneInput
from skosalign.records.keys import headings_of
from skosalign.records.marks import GONE
from skosalign.records.options import RecordOptions
from skosalign.records.resolving.gather import gather
from skosalign.records.resolving.lookup import VocabularyLookup
from skosalign.records.resolving.resolver import Resolver
from skosalign.vocabularies import schemes

Facts = dict[str, int | str | Mapping[str, int]]
#: Free words and lists of genres, with which nobody would want to start.
_UNCONTROLLED = {"uncontrolled", "unspecified", "unnamed", schemes.KEYWORDS, "lcgft", "gnd-content"}
_BY_ID = " (by $0 alone)"


class _Kind(NamedTuple):
    vocabulary: str
    tag: str
    is_identified: bool
    namespace: str


@lru_cache(100_000)
def _kind(key: str) -> _Kind:
    """A field counts even if it names no subject, unless it only closes a chain."""
    tag = key[1:].partition(" ")[0][:4] * (key.startswith(MARK) and not key.startswith(MARK + TEXT))
    headings = headings_of(key)
    if not headings:
        return _Kind({"082": "ddc", "083": "ddc", "045F": "ddc"}.get(tag, ""), tag, False, "")
    heading = headings[0]
    base = "" if tag else "".join(map(namespace, heading.ids[:1]))
    is_identified = "$0" in key if len(tag) == 3 else bool(heading.ids)
    is_unnamed = bool(tag) and heading.scheme != heading.vocabulary
    return _Kind((heading.vocabulary or "unnamed") + _BY_ID * is_unnamed, tag, is_identified, base)


class _Survey:
    def __init__(self) -> None:
        self.held = self.damaged = self.deleted = self.machine_made = 0
        self.formats: Counter[str] = Counter()
        self.uses: Counter[_Kind] = Counter()
        self.sides: set[int] = set()
        self._carried: list[pl.DataFrame] = []

    def watching(self, file: RecordFile) -> RecordFile:
        """The same file, whose subjects are counted here unless their columns give the sides."""

        def batches(whole: bool) -> Iterator[Batch]:
            for batch in file.batches(whole):
                self._count(batch)
                yield replace(batch, subjects=batch.subjects.filter(pl.col("side") != UNSAID))

        self.formats[file.format] += 1
        return file.giving(batches)

    def _count(self, batch: Batch) -> None:
        self.held += batch.held
        self.damaged += int((batch.records["damage"] != "").sum())
        self.deleted += sum(notice.count for notice in batch.notices if notice.what == DELETED)
        self.machine_made += len(
            batch.subjects.filter(pl.col("origin") != int(Origin.PEOPLE), pl.col("key") != GONE)
        )
        self.sides |= set(batch.subjects["side"].unique())
        unsaid = batch.subjects.filter(side=UNSAID)
        names = {}
        for key, uses in unsaid["key"].value_counts().rows():
            if (kind := _kind(key)).vocabulary:
                self.uses[kind] += uses
                names[key] = kind.vocabulary.removesuffix(_BY_ID)
        name = pl.col("key").replace_strict(names, default=None, return_dtype=pl.String)
        ids = batch.records["id"].hash().gather(unsaid["record"])
        self._carried.append(
            unsaid.select(id=ids, name=name.cast(pl.Categorical)).drop_nulls().unique()
        )

    def facts(self) -> Facts:
        """`shared_records` has the pairs of vocabularies, as in "fast + lcsh"."""
        having, pairs = self.records()
        return {
            "vocabularies": self._summed(lambda kind: kind.vocabulary),
            "with_identifier": self._summed(lambda kind: kind.vocabulary * kind.is_identified),
            "fields": self._summed(lambda kind: kind.tag and f"{kind.vocabulary} in {kind.tag}"),
            "annotations": self._summed(lambda kind: kind.namespace),
            "records_with_subjects": sum(self._combinations.values()),
            "records_by_vocabulary": _ranked(having),
            "shared_records": _ranked(Counter({" + ".join(p): n for p, n in pairs.items()})),
        }

    def _summed(self, name: Callable[[_Kind], str]) -> dict[str, int]:
        sums: Counter[str] = Counter()
        for kind, uses in self.uses.items():
            sums[name(kind)] += uses
        del sums[""]
        return _ranked(sums)

    @cached_property
    def _combinations(self) -> dict[tuple[str, ...], int]:
        names = pl.col("name").cast(pl.String).unique().sort()
        sets = pl.concat(self._carried).group_by("id").agg(names)["name"].value_counts()
        return {tuple(names): count for names, count in sets.rows()}

    def records(self) -> tuple[Counter[str], Counter[tuple[str, str]]]:
        """How many records have each vocabulary, and each pair."""
        having: Counter[str] = Counter()
        pairs: Counter[tuple[str, str]] = Counter()
        for names, count in self._combinations.items():
            having.update(dict.fromkeys(names, count))
            pairs.update(dict.fromkeys(combinations(names[:50], 2), count))
        return having, pairs

    def best_pair(self) -> list[str]:
        """The two vocabularies that share the most records, with the likelier source first.

        The source has more records. On a tie, it is no classification, or has fewer identifiers.
        """
        having, pairs = self.records()
        uses = Counter(self._summed(lambda kind: kind.vocabulary))
        identified = Counter(self._summed(lambda kind: kind.vocabulary * kind.is_identified))

        def merit(pair: tuple[str, str]) -> tuple[int, ...]:
            return _UNCONTROLLED.isdisjoint(pair), pairs[pair], uses[pair[0]] + uses[pair[1]]

        best = max(sorted(pairs), key=merit, default=())
        return sorted(best, key=lambda n: (-having[n], n in schemes.CLASSIFICATIONS, identified[n]))


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def survey(
    files: Iterable[RecordFile], inputs: list[OneInput], options: RecordOptions
) -> tuple[Facts, tuple[Notice, ...]]:
    """The facts, and what is odd. The command to run next repeats `inputs` and `options`."""
    seen = _Survey()
    resolver = Resolver(VocabularyLookup("source"), VocabularyLookup("target"), options)
    records = gather(map(seen.watching, files), resolver, False)
    facts: Facts = {"records": seen.held, "format": ", ".join(seen.formats)}
    odd = {"damaged": seen.damaged, "deleted": seen.deleted, "machine_made": seen.machine_made}
    facts |= {name: count for name, count in odd.items() if count}
    given, can_learn = options.given(), False
    if seen.sides != {UNSAID} and not seen.formats.keys().isdisjoint(("table", in_memory.NAME)):
        facts |= _facts_of_sides(records)
        can_learn = bool(facts["dually_indexed"])
    if seen.uses:
        facts |= seen.facts()
        if not can_learn and (pair := seen.best_pair()):
            given = dict(zip(("source_scheme", "target_scheme"), pair, strict=True)) | given
            can_learn = True
    if can_learn and all(isinstance(one, str | PathLike | Endpoint) for one in inputs):
        names = [one.url if isinstance(one, Endpoint) else str(one) for one in inputs]
        facts["next"] = _command(names, given)
    if facts["format"] == "RDF":
        facts["property"] = options.subject_property()
    return facts, records.notices


def _facts_of_sides(records: Records) -> Facts:
    """For records that say which subjects are source and which are target."""
    has_source = records.having(records.source)
    both = has_source & records.having(records.target) & ~records.machine_made
    facts: Facts = {
        "dually_indexed": int(both.sum()),
        "source_only": int((has_source & ~records.indexed).sum()),
    }
    uses = [table["concept"].value_counts() for table in (records.source, records.target)]
    facts |= {f"{side}_concepts": len(some) for side, some in zip(SIDES, uses, strict=True)}
    for side, some in zip(SIDES, uses, strict=True):
        bases: Counter[str] = Counter()
        for concept, count in some.rows():
            is_minted = concept.startswith(iris.MINTED)
            bases["labels or notations" if is_minted else namespace(concept)] += count
        facts[f"{side}_annotations"] = _ranked(bases)
    return facts


def _command(names: list[str], options: Mapping[str, Any]) -> str:
    words = ["skosalign", "learn", *(re.sub("^-", "./-", name) for name in names)]
    for name, value in options.items():
        words += ["--" + name.replace("_", "-"), *([] if value is True else [str(value)])]
    return shlex.join([*words, "-o", "rules.tsv"])
