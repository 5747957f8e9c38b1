"""Gives a new alignment the names of its concepts and vocabularies."""

import logging
from collections import Counter
from collections.abc import Iterable

from skosalign.core.text import namespace
from skosalign.core.vocabulary import Scheme, Vocabulary

log = logging.getLogger(__name__)


def labels_for(vocabulary: Vocabulary | None, iris: list[str], language: str) -> dict[str, str]:
    """The label to show for each concept that has one."""
    if vocabulary is None:
        return {}
    if language and not any(tag.startswith(language.lower()) for tag in vocabulary.languages):
        tags = ", ".join(sorted(filter(None, vocabulary.languages))) or "untagged"
        log.warning('No label is in the language "%s"; others are used (%s)', language, tags)
    labels = {iri: vocabulary.concepts[iri].label(language.lower()) for iri in iris}
    return {iri: label for iri, label in labels.items() if label and label != iri}


def scheme_of(vocabulary: Vocabulary | None, iris: Iterable[str]) -> Scheme:
    """The vocabulary's own scheme, or else the namespace of most of its concepts."""
    if vocabulary is not None and vocabulary.scheme.iri:
        return vocabulary.scheme
    uses = Counter(map(namespace, sorted(iris)))
    return Scheme(uses.most_common(1)[0][0])
