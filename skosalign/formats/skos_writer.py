"""A vocabulary as SKOS statements."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from skosalign.core.problems import SkosalignError
from skosalign.core.text import excerpt
from skosalign.core.vocabulary import Text, Vocabulary
from skosalign.formats import minting
from skosalign.formats.iris import DCT, SKOS, is_iri
from skosalign.formats.rdf import TYPE, Literal, Statement, Term


def statements(
    vocabulary: Vocabulary, scheme: str, bases: Mapping[str, str], language: str
) -> list[Statement]:
    """The hierarchy is stated in both directions. Texts without a language get `language`."""
    if not re.fullmatch(r"([A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*)?", language):
        raise SkosalignError(f'--language needs a tag such as de; "{excerpt(language)}" is none')

    def literals(texts: tuple[Text, ...]) -> list[Term]:
        return [Literal(text.value, text.language or language.lower()) for text in texts]

    iris = {iri: minting.public(iri, bases) for iri in vocabulary.concepts}
    if len(set(iris.values())) < len(iris):
        raise SkosalignError("that base IRI would give a term the IRI of another; choose a new one")
    narrower = defaultdict(list)
    for concept in vocabulary.concepts.values():
        for upper in concept.broader or [""]:
            narrower[upper].append(iris[concept.iri])
    result: list[Statement] = [(scheme, TYPE, SKOS + "ConceptScheme", "")]
    result += ((scheme, SKOS + "hasTopConcept", top, "") for top in narrower[""])
    for concept in vocabulary.concepts.values():
        labels = literals(concept.labels)
        values: dict[str, Sequence[Term]] = {
            "prefLabel": labels,
            "altLabel": [text for text in literals(concept.synonyms) if text not in labels],
            "notation": [Literal(code) for code in concept.notations],
            "definition": literals(concept.definitions),
            "scopeNote": literals(concept.notes),
            "broader": [iris[upper] for upper in concept.broader],
            "narrower": narrower[concept.iri],
            "inScheme": [scheme],
            "topConceptOf": [] if concept.broader else [scheme],
        }
        iri = iris[concept.iri]
        result.append((iri, TYPE, SKOS + "Concept", ""))
        result += ((iri, SKOS + name, value, "") for name in values for value in values[name])
    return list(dict.fromkeys(result))


def credits(subject: str, title: str, creator: str, licence: str) -> list[Statement]:
    """Those of the three that are given."""
    texts = {"title": title, "creator": creator, "license": licence}
    return [
        (subject, DCT + name, text if name != "title" and is_iri(text) else Literal(text), "")
        for name, text in texts.items()
        if text
    ]
