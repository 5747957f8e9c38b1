"""Seeded property tests over made-up alignments and records."""

import math
from dataclasses import replace
from itertools import combinations
from typing import get_args

import pytest
from helpers import ROOT, R, S, T, assigned, check_short_explanation, write_records
from hypothesis import given, settings
from hypothesis import strategies as st

import skosalign as sa
from skosalign.core.alignment import Firing
from skosalign.core.messages import plain

SOURCES, TARGETS = ["a", "b", "c", "d&e", "é#f", "g/h'"], ["x", "y", "z%20"]


def expressions(base, names, negation):
    concepts = st.sampled_from(names).map(lambda name: sa.Expression.of(base + name))

    def extend(parts):
        pairs = st.tuples(parts, parts)
        joins = [pairs.map(lambda p: p[0] & p[1]), pairs.map(lambda p: p[0] | p[1])]
        return st.one_of(joins + [pairs.map(lambda p: p[0] & ~p[1])] * negation)

    return st.recursive(concepts, extend, max_leaves=4)


rules = st.builds(
    sa.Rule,
    expressions(S, SOURCES, negation=True),
    st.sampled_from(["<", "<", "<", "=", ">", "=no"]),
    expressions(T, TARGETS, negation=False),
    confidence=st.integers(0, 1000).map(lambda n: n / 1000),
    support=st.none() | st.integers(0, 999),
    weight=st.integers(0, 2000),
    strength=st.integers(-900, 900),
    vote=st.integers(0, 2000),
)
awkward = ["AND", "OR", "NOT", " ", "\\", "?", "=", "'", '"', "-", "&", "<", "%41", "#", ",", ";"]
labels = (st.lists(st.sampled_from(awkward)).map("".join) | st.text()).map(plain).filter(bool)
concepts = [S + name for name in SOURCES] + [T + name for name in TARGETS]
sources = st.lists(st.sampled_from(SOURCES), min_size=1, unique=True).map(" ".join)
targets = st.lists(st.sampled_from(TARGETS), min_size=1, unique=True).map(" ".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@st.composite
def alignments(draw, working):
    """With the settings of the working alignment, and any firing."""
    named = replace(working, labels=draw(st.dictionaries(st.sampled_from(concepts), labels)))
    voting = named.with_rules(draw(st.lists(rules, min_size=1, max_size=8)))
    return replace(voting, firing=draw(st.sampled_from(["vote"] * 3 + [*get_args(Firing)])))


def by_definition(alignment, held):
    """The confidence of each concept for one record, straight from the manual."""

    def certain(right):
        return set.intersection(*(set(branch.needs) for branch in right.branches))

    def where(test):
        return [
            r
            for r in alignment
            if r.relation in ("<", "=")
            and certain(r.right)
            and any(test(held, set(needs)) and not held & set(no) for needs, no in r.left.branches)
        ]

    equal, contains, within = where(set.__eq__), where(set.issuperset), where(set.issubset)
    fired = {
        "equal": equal,
        "within": within,
        "all": contains + within,
        "cascade": equal or contains or within,
    }.get(alignment.firing, contains)
    weights = {r.left: max(other.weight for other in fired if other.left == r.left) for r in fired}
    for concept in {concept for r in fired for concept in certain(r.right)}:
        own = [r for r in fired if concept in certain(r.right)]
        votes = sum(weights[r.left] * r.vote for r in own) // (sum(weights.values()) + 100)
        points = min(max(max(r.strength for r in own) + votes, -700), 700)
        voted = round(1 / (1 + math.exp(-points / 100)), 3)
        yield concept, voted if alignment.firing == "vote" else max(r.confidence for r in own)


@given(st.data(), st.sampled_from([0, 0.001, 0.3, 0.777, 1]))
def test_both_engines_follow_the_definition(folder, alignment, data, cutoff):
    """On every record that the source concepts can make."""
    alignment = data.draw(alignments(alignment))
    sizes = range(1, len(SOURCES) + 1)
    records = [" ".join(some) for size in sizes for some in combinations(SOURCES, size)]
    path = write_records(folder / "in.tsv", [(source, "") for source in records])
    expected = {
        (f"{R}{number}", concept, confidence)
        for number, source in enumerate(records)
        for concept, confidence in by_definition(alignment, {S + name for name in source.split()})
        if confidence >= cutoff
    }
    for engine in ("process", "sparql"):
        result = sa.translate(
            alignment,
            path,
            folder / f"{engine}.tsv",
            cutoff=cutoff,
            engine=engine,
            explain=folder / "why.tsv",
            untranslated=folder / "left.tsv",
        )
        assert assigned(result) == expected
        check_short_explanation(folder / "why.tsv", result)
    assert (folder / "process.tsv").read_bytes() == (folder / "sparql.tsv").read_bytes()


@given(st.data(), st.sampled_from(["a.tsv", "a.csv", "a.rdf"]))
def test_no_format_loses_anything(folder, alignment, data, name):
    alignment = data.draw(alignments(alignment))
    sa.convert(alignment, folder / name)
    assert sa.read_alignment(folder / name) == alignment


@settings(max_examples=25)
@given(st.lists(st.tuples(sources, targets), min_size=1, max_size=30), st.randoms())
def test_learned_rules_depend_on_neither_row_order_nor_format_nor_engine(folder, records, random):
    header, *lines = write_records(folder / "a.tsv", records).read_bytes().splitlines(keepends=True)
    random.shuffle(lines)
    (folder / "b.tsv").write_bytes(b"".join([header, *lines]))
    sa.learn(folder / "a.tsv", folder / "rules.tsv")
    sa.learn(folder / "b.tsv", folder / "rules.rdf")
    sa.convert(folder / "rules.rdf", folder / "back.tsv")
    assert (folder / "back.tsv").read_bytes() == (folder / "rules.tsv").read_bytes()
    blind = write_records(folder / "in.tsv", [(source, "") for source, _ in records])
    direct = sa.translate(folder / "rules.tsv", blind, best_f1=True)
    assert assigned(direct) == assigned(
        sa.translate(folder / "rules.rdf", blind, best_f1=True, engine="sparql")
    )


@given(expressions(S, SOURCES, negation=True), st.sets(st.sampled_from(concepts)))
def test_not_is_the_complement(expression, held):
    def holds(side):
        return any(held >= set(needs) and not held & set(no) for needs, no in side.branches)

    assert holds(~expression) != holds(expression)


@settings(max_examples=300)
@given(st.data(), st.sampled_from(["format-1.tsv", "format-1.rdf", "test.tsv", "source.ttl"]))
def test_a_damaged_file_is_read_or_refused_but_never_a_traceback(folder, data, name):
    content = (ROOT / ("tests/stored" if "format" in name else "vocabularies") / name).read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.sampled_from([0, 1, 5, 40, 400, len(content)]))
    filler = data.draw(st.sampled_from(["", '"', "\t", "\n", " ", "<", "&", "-", "9" * 30, "AND"]))
    (folder / "damaged").write_bytes(content[:start] + filler.encode() + content[end:])
    try:
        assert sa.inspect(folder / "damaged").facts
    except sa.InputError as error:
        assert "damaged" in str(error)
