"""What the training records show of classifications: families of source classes, and one class."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from skosalign.core.classes import FAMILY, Classes, Tree
from skosalign.core.curve import wilson
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.engine.classes import families_of
from skosalign.vocabularies.hierarchy import Hierarchy, is_classification, tree_of

#: Records "nearly always" have one class if this share does, by a standard error.
NEARLY_ALWAYS = 0.9
#: An alignment has room for the broader concepts of so many source concepts.
MAX_STATED = 12_000


def classes_of(
    records: Records,
    used: Iterable[pl.Series],
    source: Vocabulary | None,
    target: Vocabulary | None,
) -> Classes:
    """The hierarchy of the source, and whether the records have a single class.

    A vocabulary is taken for a classification if it has notations, or if it has a hierarchy and
    the records have one of its concepts each. In a thesaurus, rare concepts borrow by `hints`.
    """
    sources, targets = (concepts.to_list() for concepts in used)
    tree = tree_of(source, sources)
    if tree and (_one_each(records.source) or is_classification(source, sources)):
        tree = Hierarchy(tree, sources).needed_for([*sources, *tree.concepts])
        tree = tree if len(tree.concepts) <= MAX_STATED else Tree(tree.code)
    else:
        tree = Tree()
    is_single = _one_each(records.target) and (
        is_classification(target, targets) or bool(tree_of(target, targets))
    )
    return Classes(source=tree, single=is_single)


def _one_each(annotations: pl.DataFrame) -> bool:
    sizes = annotations["record"].unique_counts()
    return wilson(int((sizes == 1).sum()), len(sizes), -1) >= NEARLY_ALWAYS


def families(used: pl.Series, tree: Tree) -> list[tuple[str, str]]:
    """Each of the source classes in use, with each of its families.

    A family is worth counting where the classes in use branch. Any other would repeat one below.
    """
    if not tree:
        return []
    hierarchy = Hierarchy(tree, used.to_list())
    branches: defaultdict[str, set[str]] = defaultdict(set)
    for concept in used:
        branches[concept].add(concept)
        for lower in (concept, *hierarchy.ancestors(concept)):
            for upper in hierarchy.above(lower):
                branches[upper].add(lower)
    worth = {head + FAMILY for head, below in branches.items() if len(below) > 1}
    return [(one, family) for one in used for family in families_of(one, hierarchy, worth)]
