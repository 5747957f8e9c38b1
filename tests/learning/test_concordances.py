"""Other people's links as evidence. All data is made up: the source cN means the target cN."""

import json
import random
import re

import pytest
from helpers import EXAMPLE, S, T, rule, write_records

import skosalign as sa

CONCEPTS = 400


def records(count, seed=0):
    rng = random.Random(seed)
    subjects = (" ".join(f"c{n}" for n in rng.sample(range(CONCEPTS), 2)) for _ in range(count))
    return [(some, some) for some in subjects]


def links(path, pairs, relation="exactMatch"):
    rows = "".join(f"{left}\t{relation}\t{right}\n" for left, right in pairs)
    path.write_text("source\trelation\ttarget\n" + rows, encoding="utf-8")
    return path


def vocabulary(base, **more):
    concepts = (
        sa.Concept(f"{base}c{n}", notations=(f"{n:03}.10",), **more) for n in range(CONCEPTS)
    )
    return sa.Vocabulary({concept.iri: concept for concept in concepts})


RIGHT = [(f"{S}c{n}", f"{T}c{n}") for n in range(CONCEPTS)]
WRONG = [(f"{S}c{n}", f"{T}c{(7 * n + 1) % CONCEPTS}") for n in range(CONCEPTS)]
VOCABULARIES = {"source": vocabulary(S), "target": vocabulary(T)}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    train, test = (write_records(folder / f"{n}.tsv", records(220, n)) for n in range(2))
    return train, test, sa.learn(train).alignment


def reasons(alignment):
    return {(str(one.left), str(one.right)): one.reason for one in alignment}


@pytest.mark.parametrize("count", [40, 220])
def test_good_links_reach_concepts_that_no_training_record_has(data, tmp_path, count):
    train = write_records(tmp_path / "train.tsv", records(count))
    result = sa.learn(train, concordance=links(tmp_path / "good.tsv", RIGHT))
    (trust,) = result.trust
    assert trust[:6] == ("good.tsv", "exactMatch", False, CONCEPTS, 2 * count, 2 * count)
    assert {reasons(result.alignment)[pair] for pair in RIGHT} == {"linked in good.tsv"}
    with_it, without = (
        sa.evaluate(rules, data[1]) for rules in (result.alignment, sa.learn(train).alignment)
    )
    assert with_it.recall > 0.95 > 0.75 > without.recall
    assert with_it.precision >= 0.8


@pytest.mark.parametrize(
    ("pairs", "relation"),
    [
        (WRONG, "exactMatch"),
        ([(left, f"{T}c0") for left, _ in RIGHT], "broadMatch"),
        ([(left + "x", right + "x") for left, right in RIGHT], "exactMatch"),
        ([("https://example.org/a/1", "https://example.org/b/1")], "exactMatch"),
        (RIGHT, "notvalid"),
    ],
    ids=["wrong", "all to one", "never tried", "other vocabularies", "denials"],
)
def test_links_that_records_do_not_bear_out_change_nothing(data, tmp_path, pairs, relation):
    result = sa.learn(data[0], concordance=links(tmp_path / "bad.tsv", pairs, relation))
    assert [trust.rate for trust in result.trust] == [0]
    assert result.alignment == data[2]


def test_each_file_and_relation_is_judged_apart(data, tmp_path, cli):
    mixed = links(tmp_path / "mixed.tsv", RIGHT[:200], "closeMatch")
    with mixed.open("a", encoding="utf-8") as file:
        file.writelines(f"{left}\trelatedMatch\t{right}\n" for left, right in WRONG)
    other = links(tmp_path / "other.tsv", RIGHT[100:300])
    run = cli("learn", data[0], "--concordance", mixed, "--concordance", other, "-o", "rules.tsv")
    said = " ".join(run.out.split())
    assert "The concordance mixed.tsv: 200 links to a close concept: applied" in said
    assert said.count("Trusted, as they are mostly right") == 2
    assert re.search(r"related concept: [^.]*\. Not used, as they do hardly better than", said)
    found = reasons(sa.read_alignment(tmp_path / "rules.tsv"))
    assert found[RIGHT[150]] == "linked in mixed.tsv; linked in other.tsv"
    assert found[RIGHT[250]] == "linked in other.tsv"
    assert not any(found.get(pair) for pair in WRONG)


@pytest.mark.parametrize("form", ["backwards", "http", "notations", "notations backwards"])
def test_direction_and_identifiers_make_no_difference(data, tmp_path, form):
    target = sa.Vocabulary(
        {
            c.iri: c._replace(notations=(f"T {c.iri[len(T) :]}",))
            for c in vocabulary(T).concepts.values()
        }
    )
    given = {"source": vocabulary(S), "target": target}
    expected = sa.learn(
        data[0], concordance=links(tmp_path / "c.csv", RIGHT, "broadMatch"), **given
    )
    path, way = tmp_path / "c.csv", -1 if "backwards" in form else 1
    if "notations" in form:
        kind = "broad" if way == 1 else "narrow"
        rows = (";".join([f"{n}.1", f"T c{n}"][::way]) + f";{kind}\n" for n in range(CONCEPTS))
        path.write_text("fromNotation;toNotation;type\n" + "".join(rows), encoding="utf-8")
    elif form == "http":
        links(path, [(a.replace("https", "http"), b) for a, b in RIGHT], "broadMatch")
    else:
        links(path, [pair[::-1] for pair in RIGHT], "narrowMatch")
    result = sa.learn(data[0], concordance=path, **given)
    assert (result.trust, result.alignment) == (expected.trust, expected.alignment)
    assert result.trust[0].rate > 0.9


def test_compound_mappings_are_taken_apart(data):
    mappings = [rule(f"c{n} AND NOT c399", f"c{n}") for n in range(100)] + [
        rule("c200 AND c201", "c200 AND c201"),
        rule("c202 OR c203", "c202 OR c203"),
        rule("c204 AND c205 AND c206", "c204"),
    ]
    result = sa.learn(data[0], concordance=sa.Alignment.of(mappings), **VOCABULARIES)
    assert result.trust[0].links == 100 + 2 + 4
    found = reasons(result.alignment)
    assert found[f"{S}c200 AND {S}c201", f"{T}c201"] == "linked in concordance"


def test_a_narrow_concept_takes_over_the_links_of_a_broader_one(data):
    source = {c.iri: c._replace(broader=(c.iri + "up",)) for c in vocabulary(S).concepts.values()}
    source |= {iri + "up": sa.Concept(iri + "up") for iri in source}
    mappings = sa.Alignment.of(rule(f"c{n}up", f"c{n}") for n in range(CONCEPTS))
    result = sa.learn(data[0], source=sa.Vocabulary(source), concordance=mappings)
    assert [(trust.inherited, trust.rate > 0.9) for trust in result.trust] == [(0, 0), (1, 1)]
    assert reasons(result.alignment)[RIGHT[7]] == "linked in concordance (for a broader concept)"


@pytest.mark.parametrize("depth", [None, 3])
def test_dewey_numbers_tell_the_hierarchy_and_are_cut_to_the_depth(tmp_path, depth):
    ddc = "http://dewey.info/class/{}/e23/".format
    rows = (f"r{n}\t{ddc(f'{n}.53')}\t{ddc(f'{n + 1}.7')}\n" for n in range(101, 200, 2))
    waiting = f"new\t{ddc('628.53')}\t\n"
    (path := tmp_path / "r.tsv").write_text("".join(["record\tsource\ttarget\n", *rows, waiting]))
    pairs = [(ddc(n), ddc(f"{n + 1}.7")) for n in range(101, 700)]
    learned = sa.learn(path, concordance=links(tmp_path / "c.tsv", pairs), target_depth=depth)
    (assigned,) = sa.translate(learned.alignment, path).annotations["new"]
    assert assigned.concept == ddc(629 if depth else 629.7)


def test_rules_from_the_same_records_are_no_evidence(data, caplog):
    assert sa.learn(data[0], concordance=data[2]).alignment == data[2]
    assert "learned from these very records" in caplog.text


def test_the_output_of_match_is_a_concordance(cli):
    sides = EXAMPLE / "source.ttl", EXAMPLE / "target.ttl"
    assert not cli("match", *sides, "-o", "matches.tsv").error
    given = "--source", sides[0], "--target", sides[1], "--concordance", "matches.tsv"
    assert (
        "to an equivalent concept"
        in cli("learn", EXAMPLE / "records.tsv", *given, "-o", "r.tsv").out
    )
    run = cli("evaluate", "r.tsv", "--records", EXAMPLE / "test.tsv", "--json")
    assert json.loads(run.out)["precision"] >= 0.8
    assert "linked in matches.tsv" in sa.read_alignment("r.tsv").table["reason"]


def test_bad_arguments(data, tmp_path):
    path = links(tmp_path / "c.tsv", RIGHT)
    with pytest.raises(sa.SkosalignError, match="belongs to --method vote"):
        sa.learn(data[0], concordance=path, method="wang")
    with pytest.raises(sa.SkosalignError, match=r"c\.tsv"):
        sa.learn(data[0], path, concordance=[path])


def test_one_link_that_was_always_right_is_not_said_to_be_chance():
    trust = sa.Trust("a.tsv", "=", True, links=1, applied=12, confirmed=12, by_chance=0.9, rate=0)
    assert "few links" in trust.verdict
    assert "chance" in trust._replace(confirmed=1).verdict
