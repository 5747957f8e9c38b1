"""The pairs of vocabularies that the matcher is fitted on: real ones, and some derived from them.

A derived pair belongs to the family that its texts come from, and is left out with it.
"""

import csv
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skosalign.core.vocabulary import Concept, Text
from skosalign.matching.sides import Side, read_side, without_deprecated

#: The relation of each pair of IRIs.
Links = dict[tuple[str, str], str]
Pair = tuple[Side, Side, Links]
#: Each group's family, and how much it counts in fitting equivalences and in fitting overlaps.
GROUPS = {
    "ccl-wco": ("ccl", 0.15, 0),
    "mwsa-en": ("mwsa", 0.1, 0.1),
    "oaei-dh": ("oaei", 0.6, 0),
    "oaei-arch": ("oaei", 0.15, 0),
    "etiras-stw": ("etiras", 0.6, 0),
    "anatomy": ("anatomy", 1, 0),
    "naics-isic": ("naics", 0.1, 1),
    "mwsa-en, training split": ("mwsa", 0.8, 0.6),
    "LCSH to GND": ("macs", 0.2, 0),
    "mwsa-en, few counterparts": ("mwsa", 0.07, 0),
    "mwsa-en, one sense each": ("mwsa", 0.15, 0.05),
    "mwsa-en, no labels": ("mwsa", 0.3, 0),
    "etiras-stw, German": ("etiras", 0.2, 0),
    "etiras-stw, English": ("etiras", 0.2, 0),
    "etiras-stw, German to English": ("etiras", 0.2, 0),
    "etiras-stw, German to a few": ("etiras", 0.25, 0),
    "STW relabelled": ("etiras", 0.1, 0),
    "made-up senses of NCI": ("anatomy", 0.35, 0.1),
    "made-up senses of DEFC": ("oaei", 0.2, 0),
    "made-up senses of CCL": ("ccl", 0.05, 0),
    "NCI reworded": ("anatomy", 0.2, 0),
    "DEFC reworded": ("oaei", 0.1, 0),
    "NCI redefined": ("anatomy", 0.1, 0),
    "DEFC redefined": ("oaei", 0.1, 0),
    "parts of NCI": ("anatomy", 0, 0.4),
    "parts of DEFC": ("oaei", 0, 0.3),
    "parts of ISIC": ("naics", 0, 0.2),
    "classes of NCI": ("anatomy", 0, 0.4),
    "classes of DEFC": ("oaei", 0, 0.3),
}


class Case(NamedTuple):
    group: str
    source: Side
    target: Side
    links: Links


def cases(shared: Path) -> Iterator[Case]:
    for group, (source, target, links) in _pairs(shared):
        inside = {
            (a, b): relation
            for (a, b), relation in links.items()
            if a in source.position and b in target.position
        }
        yield Case(group, source, target, inside)


def _pairs(shared: Path) -> Iterator[tuple[str, Pair]]:
    root, real = shared / "benchmarks", {}
    for reference in sorted(root.rglob("reference.tsv")):
        group = reference.relative_to(root).parts[0]
        real[group] = _read(reference.parent, "", reference)
        yield group, real[group]

    source, target, links = words = _read(root / "mwsa-en", "train-", root / "mwsa-en/train.tsv")
    yield "mwsa-en, training split", words
    yield "mwsa-en, few counterparts", _thinned(*words, 0.75)
    yield "mwsa-en, one sense each", _one_sense(*words, 0.8)
    bare = (_side(c._replace(labels=()) for c in s.concepts if c.label() < "m") for s in words[:2])
    yield "mwsa-en, no labels", (*bare, links)

    source, target, links = real["etiras-stw"]
    german, english = _in(source, "de"), _in(target, "en")
    english = _side(concept._replace(synonyms=()) for concept in english.concepts)
    yield "etiras-stw, German", (german, _in(target, "de"), links)
    yield "etiras-stw, English", (_in(source, "en"), english, links)
    yield "STW relabelled", _relabelled(_in(target, "en"))
    german, english = _some(german, 2_500), _some(english, 3_000)
    yield "etiras-stw, German to English", (german, english, links)
    for start in range(4):  # a short list against a whole thesaurus
        yield "etiras-stw, German to a few", (german, _side(english.concepts[start::30]), links)

    # Only the headings that the concordance covers can be judged.
    corpus = shared / "corpora/tib-lcsh-gnd"
    source, target, links = _read(corpus, "", corpus / "concordance.tsv")
    kept = {b for _, b in random.Random(0).sample(sorted(links), len(links) * 3 // 5)}
    yield (
        "LCSH to GND",
        (_some(source, 0, {a for a, _ in links}), _some(target, 2_000, kept), links),
    )

    nci, ccl = real["anatomy"][1], real["ccl-wco"][0]
    defc = _load(root / "oaei-dh/arch1_defc-pactols/source.rdf.gz")
    for name, side, share in ("NCI", nci, 0.5), ("NCI", nci, 0.1), ("DEFC", defc, 0.3):
        yield f"made-up senses of {name}", _senses(side, share)
        yield f"made-up senses of {name}", _one_sense(*_senses(side, share), share + 0.4)
    for share in 0.15, 0.7:
        yield "made-up senses of CCL", _senses(ccl, share)
    for name, side in ("NCI", nci), ("DEFC", defc):
        yield f"{name} reworded", _reworded(side)
        yield f"{name} redefined", _redefined(side)
        yield f"parts of {name}", _parts(side)
        yield f"classes of {name}", _classes(side)
    # These have nothing to do with each other. Only overlaps are fitted on them.
    yield "parts of NCI", (_parts(nci)[0], _parts(defc)[1], {})
    yield "parts of DEFC", (_parts(defc)[0], _some(ccl, 200), {})
    yield "parts of ISIC", _parts(_load(root / "naics-isic/hierarchy-target.ttl"))


@cache
def _load(path: Path) -> Side:
    return read_side(path)[0]


def _read(folder: Path, prefix: str, reference: Path) -> Pair:
    source, target = (_load(next(folder.glob(f"{prefix}{s}.*"))) for s in ("source", "target"))
    links = {}
    with reference.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if links.get(pair := (row["source"], row["target"])) != "=":
                links[pair] = "=" if row["relation"].endswith("closeMatch") else row["relation"]
    return source, without_deprecated(target), links


def _side(concepts: Iterable[Concept]) -> Side:
    ordered = tuple(sorted(concepts))
    return Side(ordered, {concept.iri: concept for concept in ordered})


def _some(side: Side, count: int, and_these: Iterable[str] = ()) -> Side:
    named = (side.known[iri] for iri in and_these if iri in side.known)
    return _side({*random.Random(0).sample(side.concepts, count), *named})


def _in(side: Side, language: str) -> Side:
    """The vocabulary with its other languages hidden."""

    def only(texts: tuple[Text, ...]) -> tuple[Text, ...]:
        return tuple(text for text in texts if text.language == language)

    return _side(
        concept._replace(labels=only(concept.labels), synonyms=only(concept.synonyms), notes=())
        for concept in side.concepts
        if only(concept.labels)
    )


def _thinned(source: Side, target: Side, links: Links, share: float) -> Pair:
    """This share of the equivalences loses one of its concepts."""
    chance = random.Random(0)
    gone = {chance.choice(p) for p, r in links.items() if r == "=" and chance.random() < share}
    sides = (_side(c for c in side.concepts if c.iri not in gone) for side in (source, target))
    return *sides, links


def _one_sense(source: Side, target: Side, links: Links, share: float) -> Pair:
    """Two glossaries, which keep one sense of each word. About this share of them agree."""
    chance, kept = random.Random(0), []
    senses = defaultdict(lambda: ([], []))
    for end, side in enumerate((source, target)):
        for concept in side.concepts:
            senses[concept.label()][end].append(concept)
    for ours, theirs in senses.values():
        wanted = "=" if chance.random() < share else None
        if pairs := [(a, b) for a in ours for b in theirs if links.get((a.iri, b.iri)) == wanted]:
            kept.append(chance.choice(pairs))
    return *map(_side, zip(*kept, strict=True)), links


def _defined(side: Side) -> list[tuple[Concept, list[str]]]:
    found = ((c, c.definitions[0].value.split()[:30]) for c in side.concepts if c.definitions)
    return [(concept, words) for concept, words in found if len(words) >= 8]


def _dealt(versions: Iterable[list[Concept]], share: float, chance: random.Random) -> Pair:
    """This share of the concepts goes to both sides, in two versions. The rest go to one."""
    sides, links = ([], []), {}
    for two in versions:
        if both := chance.random() < share:
            links[two[0].iri, two[1].iri] = "="
        for end in (0, 1) if both else (chance.randrange(2),):
            sides[end].append(two[end])
    return *map(_side, sides), links


def _senses(side: Side, share: float) -> Pair:
    """Two dictionaries. Several concepts get one headword, and each side some of their words."""
    chance, defined, versions = random.Random(0), _defined(side)[:1_200], []
    # The senses of a real word are partly related, so half of the concepts stay by their siblings.
    defined.sort(
        key=lambda each: each[0].broader if chance.random() < 0.5 else (str(chance.random()),)
    )
    while defined:
        headword = (Text("".join(chance.choices("bcdfghklmnprstvw", k=7))),)
        count = chance.choice([1, 2, 2, 3, 4, 6, 9])
        senses, defined = defined[:count], defined[count:]
        # Some words recur in several senses. Two definitions of one sense share few words or most.
        recurring = chance.sample(senses[0][1], 3)
        for concept, words in senses:
            chance.shuffle(words)
            size = min(10, len(words) // 2)
            start = size - round(size * chance.uniform(0, 0.7))
            halves = (words[first : first + size] for first in (0, start))
            texts = (Text(" ".join([*half, chance.choice(recurring)])) for half in halves)
            versions.append([Concept(concept.iri, headword, definitions=(t,)) for t in texts])
    return _dealt(versions, share, chance)


def _reworded(side: Side) -> Pair:
    """Two glossaries. Each side draws a label and a definition from the concept's words."""
    chance = random.Random(0)

    def version(concept: Concept, words: list[str]) -> Concept:
        words = concept.label().split() + words
        label, definition = chance.sample(words[:8], 3), chance.sample(words, len(words) // 3)
        return Concept(concept.iri, (Text(" ".join(label)),), (), (Text(" ".join(definition)),))

    return _dealt([[version(*each), version(*each)] for each in _defined(side)], 0.5, chance)


def _redefined(side: Side) -> Pair:
    """Two thesauri with the same labels. Each has another half of a concept's definition."""

    def versions(concept: Concept, words: list[str]) -> list[Concept]:
        halves = words[: len(words) // 2], words[len(words) // 2 :]
        return [concept._replace(synonyms=(), definitions=(Text(" ".join(h)),)) for h in halves]

    return _dealt([versions(*each) for each in _defined(side)[:600]], 0.3, random.Random(0))


def _relabelled(side: Side) -> Pair:
    """Two editions of a thesaurus, without synonyms. One prefers some synonyms to the labels."""
    chance = random.Random(0)

    def versions(concept: Concept) -> list[Concept]:
        words = set(concept.label().lower().split())
        # Of the synonyms in a thesaurus, those with other words are mostly narrower terms.
        close = [text for text in concept.synonyms if words & set(text.value.lower().split())]
        other = (chance.choice(close),) if close else concept.labels
        return [concept._replace(labels=labels, synonyms=()) for labels in (concept.labels, other)]

    return _dealt(map(versions, side.concepts), 0.6, chance)


def _parts(side: Side) -> Pair:
    """The defined leaves against their parents, with the hierarchy hidden."""
    defined = {c.iri: c for c in side.concepts if c.definitions}
    inner = {upper for concept in defined.values() for upper in concept.broader}
    leaves = [c for c in defined.values() if c.iri not in inner and defined.keys() & c.broader]
    parents = {defined[upper] for leaf in leaves for upper in leaf.broader if upper in defined}
    links = {
        (leaf.iri, upper): "<"
        for leaf in leaves
        for upper in (*leaf.broader, *(concept.iri for concept in side.path(leaf)))
    }
    sides = (_side(c._replace(broader=(), related=()) for c in each) for each in (leaves, parents))
    return *sides, links


def _classes(side: Side) -> Pair:
    """Like `_parts`, but as in a classification, each parent's note also names what it includes."""
    leaves, parents, links = _parts(side)
    chance, included = random.Random(0), defaultdict(list)
    for leaf in leaves.concepts:
        words = f"{leaf.label()} {leaf.definitions[0].value}".split()[:20]
        for upper in side.known[leaf.iri].broader:
            included[upper] += chance.sample(words, len(words) // 4)
    classes = (
        c._replace(definitions=(Text(" ".join([c.definitions[0].value, *included[c.iri]])),))
        for c in parents.concepts
    )
    return leaves, _side(classes), links
