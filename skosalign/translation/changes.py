"""Plans the changes to a batch: which subjects each record gains and loses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import polars as pl

from skosalign.core import iris
from skosalign.core.alignment import Alignment
from skosalign.core.errors import SkosalignError
from skosalign.core.vocabulary import Concept, Vocabulary, preferred
from skosalign.engine.apply import Translation
from skosalign.io.fields import Field
from skosalign.io.rdf import Statement
from skosalign.records.batch import SOURCE, TARGET, Changes, Origin
from skosalign.records.formats import marc21, rdf
from skosalign.records.keys import CHAIN, headings_of, of_field
from skosalign.records.resolving.lookup import LABEL
from skosalign.records.resolving.resolver import Resolver
from skosalign.records.style import Style, language_of
from skosalign.translation.replacing import Replacements
from skosalign.translation.resolved import Resolved, made_by
from skosalign.translation.task import Setup, Task
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import Term

#: A MARC field that has a twin in another script (880), or is about only a part of the item.
_SAYS_MORE = r"^.\d{3} .*\$(?:6\d{3}-0*[1-9]|3)"


@dataclass(eq=False)
class Planner:
    """Compares what the rules give with what the records have."""

    setup: Setup
    task: Task
    resolver: Resolver

    def pending(self, resolved: Resolved) -> pl.Series:
        """Marks the records to translate."""
        return resolved.pending(self.task.also_indexed) & (not self.task.undo)

    def changes(self, resolved: Resolved, translation: Translation) -> Changes:
        """Our earlier additions are replaced only in the records where the new ones differ."""
        added = resolved.lacking(translation.assigned).with_columns(pl.col("confidence").round(3))
        dropped = self._dropped(resolved, translation)
        final = dropped["record"].unique()
        old = resolved.ours(~resolved.is_fixed if self.task.undo else translation.pending)
        old, added = _differing(old, added, final)
        removed = pl.concat([old, dropped]).select("record", "place", "key", "side", "column")
        return Changes(
            removed=removed.unique(maintain_order=True),
            added=added,
            suggested=resolved.lacking(translation.suggested),
            pending=translation.pending,
            final=final,
            sources=resolved.subjects.filter(side=SOURCE).select("record", "place"),
            term=self.term,
            undo=self.task.undo,
            stamp=self.task.stamp,
        )

    @cached_property
    def term(self) -> Callable[[str], Term]:
        """How to write each target concept."""
        rules, target, lookup = self.setup.usable, self.setup.target, self.resolver.lookups[TARGET]
        language = language_of(lookup.scheme)

        @cache
        def style() -> Style:
            own = (concept for concept in rules.target_concepts if concept in rules.fields)
            return Style.of({concept: rules.fields[concept] for concept in own}, lookup.scheme)

        def term(concept: str) -> Term:
            found = term_of(concept, rules, lookup.code, target)
            if language and target:
                label = preferred(target.concept(concept).labels, language)
                found = found._replace(label=label or found.label)
            return found._replace(styled=lambda field: style().applied(field, concept))

        return cache(term)

    def unwritable(self, field_for: Callable[[Term], Field] | None) -> tuple[str, ...]:
        """The targets for which no field can be made, as they have no label or notation.

        If that holds for all, none is named, so that the first one stops the run with its cause.
        """
        if field_for is None or self.task.undo:
            return ()
        rules, found = self.setup.usable, []
        needs_notation = self.resolver.lookups[TARGET].code in schemes.CLASSIFICATIONS
        for concept in rules.target_concepts:
            if concept in rules.labels and not needs_notation:
                continue
            try:
                field_for(self.term(concept))
            except SkosalignError:
                found.append(concept)
        return () if len(found) == len(rules.target_concepts) else tuple(found)

    def _dropped(self, resolved: Resolved, translation: Translation) -> pl.DataFrame:
        """The source subjects that assigned concepts replace, if the user asks for that."""
        if not self.task.drop_source:
            return resolved.subjects.clear()
        replaced = self._replacements.of(resolved.subjects.filter(side=SOURCE), translation)
        replaced = replaced.filter(~pl.col("key").str.contains(_SAYS_MORE))
        return _by_whole_chains(replaced, resolved.subjects)

    @cached_property
    def _replacements(self) -> Replacements:
        alignment, names = self.setup.usable, self.resolver.lookups[SOURCE].names()
        used = set(alignment.source_concepts)
        known = {
            n.concept: n.text for n in names if n.concept in used and n.rank == LABEL and n.text
        }
        known |= alignment.labels
        labels = {
            concept: known.get(concept) or schemes.in_words(concept)
            for concept in alignment.source_concepts
            if known.get(concept) or concept.startswith(iris.MINTED)
        }
        return Replacements(alignment, labels, self.term)


def term_of(concept: str, alignment: Alignment, scheme: str, target: Vocabulary | None) -> Term:
    """All that is known of how to write the concept."""
    field = Field.parse(alignment.fields[concept]) if concept in alignment.fields else None
    described = target.concepts.get(concept) if target else None
    notations = [
        *(described.notations if described else ()),
        *(h.text for h in (of_field(field) if field else ()) if h.is_notation),
        schemes.notation(concept),
    ]
    label = alignment.labels.get(concept) or (described.label() if described else "")
    kinds = (heading.kind for heading in (of_field(field) if field else ()))
    tag = (
        marc21.tag_in(field)
        or next(kinds, "")
        or marc21.tag_of(described or Concept(concept), scheme)
    )
    form = marc21.form_of(described) if described else marc21.form_in(field)
    if concept.startswith(iris.MINTED):
        return Term("", label or schemes.in_words(concept), notations[0], scheme, field, tag, form)
    return Term(concept, label * (label != concept), notations[0], scheme, field, tag, form)


def statements_for(translation: Translation, property: str) -> Iterator[Statement]:
    """The assigned concepts as RDF, each with a note of its confidence."""
    alignment = translation.alignment
    code = schemes.code(alignment.target.prefix)
    for record, concept, confidence in translation.named(translation.assigned).rows():
        term = term_of(concept, alignment, code, None)
        yield from rdf.addition(record, property, term, confidence)


def _by_whole_chains(dropped: pl.DataFrame, subjects: pl.DataFrame) -> pl.DataFrame:
    """A chain is one heading in several fields. It goes whole, with its closing field, or stays."""
    chain, field = pl.col("key").str.extract(CHAIN), ["record", "place"]
    links = subjects.filter(chain.is_not_null(), made_by(Origin.PEOPLE, Origin.MACHINE))
    if links.is_empty():
        return dropped
    closing = [key for key in links["key"].unique() if not headings_of(key)]
    is_closing = pl.col("key").is_in(pl.Series(closing, dtype=pl.String).implode())
    is_dropped = pl.col("is_dropped").is_not_null()
    whole = (
        links.join(
            dropped.select(*field, is_dropped=True).unique(), field, "left", maintain_order="left"
        )
        .with_columns(chain=chain.str.replace("/0$", ""))
        .filter(((is_dropped | is_closing).all() & is_dropped.any()).over("record", "chain"))
        .drop("is_dropped", "chain")
    )
    return pl.concat([dropped.join(links, field, "anti", maintain_order="left"), whole])


def _differing(
    old: pl.DataFrame, new: pl.DataFrame, anyway: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The old and new additions of the records where they differ, and of those listed `anyway`."""
    same = ["record", "concept", "confidence"]
    differing = [one.join(other, same, "anti")["record"] for one, other in ((old, new), (new, old))]
    is_changed = pl.col("record").is_in(pl.concat([*differing, anyway]).implode())
    return old.filter(is_changed), new.filter(is_changed)
