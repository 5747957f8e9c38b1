"""The records to learn from, with their vocabularies."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import filterfalse

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.classes import is_family
from skosalign.core.errors import InputError, Notice, report
from skosalign.core.messages import counted
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.io.workplace import Workplace
from skosalign.records import batch, classes
from skosalign.records.batch import SIDES, SOURCE, TARGET
from skosalign.records.catalogue import MACHINE_MADE, Reading, Totals
from skosalign.records.formats import marc21
from skosalign.records.indexing import Indexing
from skosalign.records.keys import fields_today
from skosalign.records.options import RecordOptions
from skosalign.records.read import RecordsInput, opened, resolver_for, successors_of
from skosalign.records.resolving.implied import Forms
from skosalign.records.resolving.lookup import is_subdivision
from skosalign.records.resolving.resolver import remembered
from skosalign.records.style import Style, language_of
from skosalign.vocabularies import publishers
from skosalign.vocabularies.columns import Concepts
from skosalign.vocabularies.excerpts import excerpt
from skosalign.vocabularies.headings import DASH, fold
from skosalign.vocabularies.hierarchy import Hierarchy
from skosalign.vocabularies.read import VocabularyInput, read_vocabularies
from skosalign.vocabularies.releases import REPLACED, Release, labels_for, scheme_of


@dataclass(frozen=True)
class TrainingData:
    """The records, as a `Catalogue` has them, and their vocabularies.

    Where no vocabulary was given, it is that of the headings in the records, if they have labels.
    `replacements` has the successor of each retired target, which the records now have instead.
    """

    dually_indexed: Records
    waiting: Records
    indexing: Indexing
    totals: Totals
    used: tuple[pl.Series, pl.Series]
    source: Vocabulary | None
    target: Vocabulary | None
    options: RecordOptions
    forms: Forms
    reading: Mapping[str, str]
    replacements: Mapping[str, str]
    hierarchies: tuple[Hierarchy, ...]
    #: Says which vocabulary files would help.
    advice: tuple[str, ...] = ()

    def named(self, alignment: Alignment, language: str = "") -> Alignment:
        """The alignment with its labels, and all that is needed to read such records again."""
        source, target = (
            scheme_of(vocabulary, annotations["concept"].unique())._replace(prefix=prefix)
            for vocabulary, annotations, prefix in (
                (self.source, self.dually_indexed.source, self.options.source_scheme),
                (self.target, self.dually_indexed.target, self.options.target_scheme),
            )
        )
        sources = [concept for concept in alignment.source_concepts if not is_family(concept)]
        targets = alignment.target_concepts
        labels = labels_for(self.target, targets, language or self._target_language)
        labels |= labels_for(self.source, sources, language)
        labels |= _subdivision_labels(sources, labels)
        fields = self.forms.of_targets([*targets, *self.replacements], self.options.target_scheme)
        style = Style.of(fields)
        if self.target is not None:
            fields = fields_today(self.target, fields, self.replacements)
            fields = {concept: fields[concept] for concept in targets if concept in fields}
            fields = marc21.with_tags(fields, map(self.target.concepts.__getitem__, targets))
        fields = self.forms.of_sources(sources, labels) | style.applied_to_all(fields)
        named = replace(
            alignment,
            labels=labels,
            fields=fields,
            source=source,
            target=target,
            property=self.options.subject_property(),
            reading=self.reading,
        )
        above_sources, above_targets = self.hierarchies
        named = classes.with_source_names(named, above_sources, self.source, language)
        used = self.forms.targets if above_targets.tree else []
        written = self.forms.of_targets(used, self.options.target_scheme)
        return classes.with_broader(
            named, above_targets, written, language or self._target_language
        )

    @property
    def _target_language(self) -> str:
        """The language of a scheme such as "yso/fin", if the vocabulary has labels in it."""
        language = language_of(self.options.target_scheme)
        return language if self.target and language in self.target.languages else ""


def _subdivision_labels(concepts: Iterable[str], labels: Mapping[str, str]) -> dict[str, str]:
    """A subdivision is shown as "--History" where the heading "History" has rules too."""
    named = {concept: labels[concept] for concept in concepts if concept in labels}
    parts = set(filter(is_subdivision, named))
    mains = {fold(label) for concept, label in named.items() if parts and concept not in parts}
    return {concept: DASH + named[concept] for concept in parts if fold(named[concept]) in mains}


def read_training(
    records: RecordsInput,
    source: "VocabularyInput | None",
    target: "VocabularyInput | None",
    options: RecordOptions,
    depths: tuple[int, int] = (0, 0),
    workplace: Workplace | None = None,
) -> TrainingData:
    """The records to learn from, with the classes of each side cut to its depth, unless it is 0."""
    source, target = read_vocabularies(source, target)
    return training_from(opened(records, options), source, target, options, depths, workplace)


def training_from(
    files: Iterable[batch.RecordFile],
    source: Vocabulary | None,
    target: Vocabulary | None,
    options: RecordOptions,
    depths: tuple[int, int] = (0, 0),
    workplace: Workplace | None = None,
) -> TrainingData:
    """The records to learn from, in files that are already open.

    With a `workplace`, only a sample of very many records is held in memory.
    """
    forms = Forms()
    resolver = resolver_for(source, target, options, forms=forms)
    read = Reading(files, resolver, options.machine_made, workplace)
    report(resolver.notices.notices())
    replacements = successors_of(_used(read.meanings, TARGET), target)
    meanings = _renamed(read.meanings, TARGET, replacements)
    meanings = _renamed(meanings, TARGET, dict.fromkeys(_deprecated(meanings, target)))
    used = _used(meanings, SOURCE), _used(meanings, TARGET)
    schemes = [lookup.scheme for lookup in resolver.lookups]
    options = replace(options, source_scheme=schemes[SOURCE], target_scheme=schemes[TARGET])
    given = source is not None, target is not None
    sides = zip(resolver.lookups, (source, target), used, strict=True)
    advice = [
        publishers.advice(lookup.side, lookup.code, own.gather_every(len(own) // 1000 + 1))
        for lookup, given, own in sides
        if given is None
    ]
    source, target = (
        vocabulary or (replace(implied, implied=True) if implied and implied.languages else None)
        for vocabulary, side in ((source, SOURCE), (target, TARGET))
        for implied in [resolver.implied.get(side)]
    )
    source, target = _excerpts(source, target, used, replacements)
    cuts, (source, target), hierarchies = classes.to_depths(
        used, [source, target], schemes, given, depths
    )
    for side, cut in enumerate(cuts):
        meanings = _renamed(meanings, side, cut)
    catalogue = read.catalogue(meanings)
    both, totals = catalogue.dually_indexed, catalogue.totals
    report(both.notices)
    _check(totals, both.name, resolver.describe() or _unfilled(totals, options))
    reading = options.to_remember()
    for lookup in resolver.lookups:
        reading |= remembered(lookup)
    merged = Counter(replacements.values())
    if pairs := [f"{old} {new}" for old, new in replacements.items() if merged[new] == 1]:
        reading[REPLACED] = " ".join(pairs)
    return TrainingData(
        *catalogue,
        source,
        target,
        options,
        forms,
        reading,
        replacements,
        hierarchies,
        tuple(filter(None, advice)),
    )


def _used(meanings: pl.DataFrame, side: int) -> pl.Series:
    return meanings.filter(side=side)["concept"].drop_nulls().unique(maintain_order=True)


def _renamed(meanings: pl.DataFrame, side: int, names: Mapping[str, str | None]) -> pl.DataFrame:
    if not names:
        return meanings
    renamed = pl.when(pl.col("side") == side).then(pl.col("concept").replace(names))
    return meanings.with_columns(renamed.otherwise("concept"))


def _deprecated(meanings: pl.DataFrame, target: Vocabulary | None) -> list[str]:
    """No rule may lead to a concept that is no longer to be used."""
    if target is None:
        return []
    found = list(filterfalse(Release(target).is_current, _used(meanings, TARGET).sort()))
    report(Notice.of("Deprecated target concepts, for which no rule is learned", found))
    return found


def _excerpts(
    source: Vocabulary | None,
    target: Vocabulary | None,
    used: tuple[pl.Series, pl.Series],
    retired: Iterable[str],
) -> tuple[Vocabulary | None, Vocabulary | None]:
    """Of a large vocabulary, only the part that can matter for the records is learned from."""
    sources, targets = used
    source = source and excerpt(source, sources)
    if target is not None and isinstance(target.concepts, Concepts):
        labels = [t.value for iri in sources for t in source.concept(iri).labels] if source else []
        target = excerpt(target, [*targets, *retired], labels)
    return source, target


def _unfilled(totals: Totals, options: RecordOptions) -> str:
    """A sentence on a column that the user named, if it gave no subjects."""
    for side, having in zip(SIDES, (totals.with_source, totals.with_target), strict=True):
        if (title := getattr(options, f"{side}_column")) and not having:
            return f'The column "{title}" is missing or has no subjects'
    return ""


def dually_indexed(records: Records, hint: str = "") -> Records:
    """The records with concepts of both vocabularies, of which there must be some."""
    report(Notice.of(MACHINE_MADE, records.ids.filter(records.machine_made)))
    _check(Totals.of(records), records.name, hint)
    return records.dually_indexed()


def _check(totals: Totals, name: str, hint: str) -> None:
    if not totals.dually_indexed:
        raise InputError(
            name,
            f"no record has concepts of both vocabularies. Of {counted(totals.records, 'record')} "
            f"read, {totals.with_source:,} had source concepts "
            f"and {totals.with_target:,} had target concepts"
            + f", but in {totals.machine_made:,} a program had assigned them (see --machine-made)"
            * bool(totals.machine_made)
            + f". {hint}" * bool(hint),
        )
