"""Cuts the classes in records to a depth, and names the classes that no record has."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.classes import head_of, is_family
from skosalign.core.errors import SkosalignError
from skosalign.core.iris import MINTED
from skosalign.core.vocabulary import Concept, Vocabulary
from skosalign.io.fields import Field
from skosalign.records.batch import SIDES, SOURCE, TARGET
from skosalign.records.keys import reworded
from skosalign.vocabularies import schemes
from skosalign.vocabularies.hierarchy import Hierarchy, tree_of


def hierarchy_of(
    vocabulary: Vocabulary | None, used: Collection[str], scheme: str, closed: bool, depth: int = 0
) -> Hierarchy:
    """The hierarchy of one side. It is `closed` if the user gave the vocabulary."""
    tree = tree_of(vocabulary, used, scheme)
    return Hierarchy(replace(tree, closed=closed, depth=depth) if tree else tree, used)


def to_depths(
    used: Sequence[pl.Series],
    vocabularies: list[Vocabulary | None],
    codes: Sequence[str],
    given: Sequence[bool],
    depths: Sequence[int],
) -> tuple[list[dict[str, str]], list[Vocabulary | None], tuple[Hierarchy, ...]]:
    """For each side: the class at its depth for each one `used`, the vocabulary with no class below
    that depth, and the hierarchy."""
    cuts, hierarchies = [dict[str, str]() for _ in SIDES], []
    for side, name in enumerate(SIDES):
        own, vocabulary = used[side].to_list(), vocabularies[side]
        hierarchy = hierarchy_of(vocabulary, own, codes[side], given[side], depths[side])
        hierarchies.append(hierarchy)
        if not (depths[side] and own):
            continue
        if not hierarchy.tree:
            raise SkosalignError(
                f"--{name}-depth needs a hierarchy. Give --{name} with skos:broader, or name the "
                f"classification, as in --{name}-scheme ddc"
            )
        cuts[side] = {iri: hierarchy.cut(iri) for iri in own}
        if vocabulary is not None:
            kept = sorted(set(map(hierarchy.cut, vocabulary.concepts)))
            concepts = {iri: hierarchy.concept(iri) for iri in kept}
            vocabularies[side] = replace(vocabulary, concepts=concepts)
    return cuts, vocabularies, tuple(hierarchies)


def cuts_of(rules: Alignment) -> dict[int, Callable[[str], str]]:
    """For each side that was learned to a depth, what gives a class's broader class there."""
    sides = (SOURCE, rules.classes.source), (TARGET, rules.classes.target)
    return {
        side: Hierarchy(
            tree, rules.target_concepts if side == TARGET else rules.source_concepts
        ).cut
        for side, tree in sides
        if tree.depth
    }


def with_source_names(
    alignment: Alignment, hierarchy: Hierarchy, source: Vocabulary | None, language: str
) -> Alignment:
    """The alignment with its source depth, and with labels such as "628.5 and below"."""
    if (tree := hierarchy.tree).depth:
        tree = replace(hierarchy.needed_for(tree.concepts), closed=False)
        alignment = replace(alignment, classes=replace(alignment.classes, source=tree))
    numbered, labels = Hierarchy(alignment.classes.source), dict(alignment.labels)
    for family in filter(is_family, alignment.source_concepts):
        known = source.concepts.get(head_of(family)) if source else None
        name = (known or numbered.concept(head_of(family))).label(language.lower())
        labels[family] = f"{schemes.in_words(name)} and below"
    return replace(alignment, labels=labels)


def with_broader(
    alignment: Alignment, hierarchy: Hierarchy, written: Mapping[str, str], language: str = ""
) -> Alignment:
    """The alignment with all that it takes to assign the classes above its targets.

    `written` has the fields of some target concepts. A broader class is written like one below it.
    """
    if not hierarchy.tree:
        return alignment
    # To cut a class that no rule names, its place must be known too.
    others = hierarchy.tree.concepts if hierarchy.tree.depth else ()
    tree = hierarchy.needed_for([*alignment.target_concepts, *written, *others], whole=True)
    classes = replace(alignment.classes, target=tree)
    models = {above: iri for iri in sorted(written) for above in hierarchy.ancestors(iri)}
    labels, fields = dict(alignment.labels), dict(alignment.fields)
    unwritten = [iri for iri in alignment.target_concepts if tree.depth and iri not in fields]
    for iri in (*classes.broader, *unwritten):
        concept = hierarchy.concept(iri)
        if (label := concept.label(language.lower())) != iri:
            labels.setdefault(iri, label)
        model = None if iri in fields else iri if iri in written else models.get(iri)
        if model and (line := _field(written[model], hierarchy.concept(model), concept)):
            fields[iri] = line
    return replace(alignment, classes=classes, labels=labels, fields=fields)


def _field(line: str, model: Concept, concept: Concept) -> str:
    """Of a PICA field only the tag can be copied, as its link is that of the model."""
    field = Field.parse(line)
    if field.tag.startswith("045") and model != concept and concept.notations:
        return str(field._replace(subfields=(("a", concept.notations[0]),)))
    return reworded(line, model, concept)


def with_todays_classes(
    alignment: Alignment, source: Vocabulary | None, target: Vocabulary | None, scheme: str
) -> Alignment:
    """The alignment with the hierarchies of the vocabularies that are given.

    One that was stored without a hierarchy of its targets gets that of their notations.
    """
    if alignment.curve is None:
        return alignment
    classes, used = alignment.classes, alignment.target_concepts
    if source is not None and classes.source:
        # The families of rules that were learned without the vocabulary go by the notation.
        by_notation = any(iri.startswith(MINTED) for iri in alignment.source_concepts)
        known = {
            i: c._replace(broader=()) if by_notation else c for i, c in source.concepts.items()
        }
        tree = replace(classes.source, concepts={**known, **classes.source.concepts})
        alignment = replace(alignment, classes=replace(classes, source=tree))
    if classes.target and target is None:
        return alignment
    scheme = classes.target.code or scheme or alignment.target.prefix
    hierarchy = hierarchy_of(target, used, scheme, target is not None, classes.target.depth)
    written = {iri: alignment.fields[iri] for iri in used if iri in alignment.fields}
    return with_broader(alignment, hierarchy, written)
