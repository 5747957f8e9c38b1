import os
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import (
    EXAMPLE,
    HEADING,
    KEYWORD,
    VOCABULARIES,
    S,
    T,
    as_graph,
    rows,
    rule,
    write_records,
)
from scipy.special import expit

import skosalign as sa
from skosalign.core.classes import Tree
from skosalign.core.curve import Curve
from skosalign.core.records import Records
from skosalign.core.vocabulary import Concept, Text, Vocabulary
from skosalign.learning.voting import model
from skosalign.learning.voting.evidence import LeftOutRecord, evidence, leave_one_out
from skosalign.learning.voting.gathering import gathered
from skosalign.records.indexing import Indexing

WORDS = ["coal", "mining", "gases", "water", "heat", "stars", "boats", "bees", "clocks"]


def random_candidates(records=60, without=None):
    """Two of the five targets are named after source concepts."""
    generator = np.random.default_rng(3)
    source, target = (generator.random((records, width)) < 0.3 for width in (9, 5))
    source[np.arange(records), np.arange(records) % 9] = True
    target[np.arange(records), np.arange(records) % 5] = True
    kept = np.arange(records) != without
    sides = (
        pl.DataFrame({"record": record, "concept": [f"{prefix}{n}" for n in concept]})
        for side, prefix in ((source, S), (target, T))
        for record, concept in [np.nonzero(side[kept])]
    )
    indexing = Indexing.of(replace(Records.of(next(sides), int(kept.sum())), target=next(sides)))
    vocabularies = (
        Vocabulary(
            {
                f"{prefix}{n}": Concept(f"{prefix}{n}", (Text(label, "en"),))
                for n, label in enumerate(labels)
            }
        )
        for prefix, labels in ((S, WORDS), (T, ["coal mining", "water", "x", "y", "z"]))
    )
    return gathered(indexing, Tree(), *vocabularies)[0], source


def test_the_example_needs_its_and(alignment):
    rules = {r.words(alignment.labels): r for r in alignment}
    both, alone = rules["Gases AND Mechanics → gas mechanics"], rules["Gases → gas mechanics"]
    assert both.confidence > 0.85 > 0.45 > alone.confidence
    matching = [
        row
        for row in rows(EXAMPLE / "records.tsv")
        if row["target"]
        and {KEYWORD + "gases", KEYWORD + "mechanics"} <= set(row["source"].split())
    ]
    assert both.support == len(matching)
    assert both.hits == sum(HEADING + "gas-mechanics" in row["target"].split() for row in matching)


def test_the_printed_quality_holds_on_new_records(alignment):
    promised = alignment.cutoff(sa.Aim()).quality
    real = sa.evaluate(alignment, EXAMPLE / "test.tsv")
    assert real.precision > 0.8
    assert real.f1 == pytest.approx(promised.f1, abs=0.05)


def test_one_record_out_of_one_is_not_certain(tmp_path):
    path = write_records(tmp_path / "r.tsv", [("rare", "x")] + [("common", "y")] * 40)
    common, rare = sa.learn(path).alignment
    assert (common, rare) == (rule("common", "y"), rule("rare", "x"))
    assert rare.confidence < 0.7 < 0.95 < common.confidence < 1


def test_noise_promises_nothing(tmp_path):
    pick = random.Random(1).randrange
    noise = [(f"s{pick(40)} s{pick(40)}", f"t{pick(20)}") for _ in range(1500)]
    alignment = sa.learn(write_records(tmp_path / "r.tsv", noise)).alignment
    assert alignment.cutoff(sa.Aim()) is None
    assert alignment.cutoff(sa.Aim(best_f1=True)).quality.precision < 0.1


@pytest.mark.parametrize("record", [0, 17, 42])
def test_leaving_a_record_out_equals_counting_without_it(record):
    known, source = random_candidates()
    subtracted = leave_one_out(known, np.array([record])).evidence.features
    rest, _ = random_candidates(without=record)
    matched = source[record, rest.first[rest.left]] & source[record, rest.second[rest.left]]
    rules = np.flatnonzero(matched)
    is_rule, counted = evidence(
        rest, rules[np.argsort(rest.target[rules], stable=True)], LeftOutRecord()
    )
    assert is_rule.sum() > 3
    np.testing.assert_allclose(subtracted, counted.features[is_rule], atol=1e-5)


def test_the_slopes_are_those_of_the_log_loss():
    """Each network is replaced by fixed outputs, and the loss is differentiated numerically."""
    case = leave_one_out(random_candidates()[0], np.arange(4))
    generator = np.random.default_rng(0)

    class Fixed:
        def __init__(self, *shape):
            self.outputs = generator.normal(size=shape)

        def __call__(self, inputs):
            return self.outputs

        def learn(self, slope, *pace):
            self.slope = slope

    fitted = model.Model([])
    networks = Fixed(len(case.ballot_record), 1), Fixed(len(case.hit), 2), Fixed(len(case.hit), 2)
    fitted._weight_network, fitted._vote_network, fitted._prior_network = networks
    inputs = case.evidence.features

    def loss():
        weight, (strength, vote) = (
            fitted._weight(inputs),
            fitted._strength_and_vote(inputs, case.evidence),
        )
        voted = []
        for candidate, record in enumerate(case.candidate_record):
            own = case.candidate == candidate
            total = weight[case.ballot_record == record].sum() + 1
            voted.append(expit(strength[own].max() + weight[case.ballot[own]] @ vote[own] / total))
        alone = model._confidence(case.evidence, *fitted._prior(inputs, case.evidence))
        chance, truth = np.concatenate([voted, alone]), np.concatenate([case.right, case.hit])
        return -np.log(np.where(truth, chance, 1 - chance)).sum()

    fitted._improve_vote(case, inputs, 0, 0)
    fitted._improve_confidence(case, inputs, 0, 0)
    before = loss()
    for network in networks:
        for place in np.ndindex(network.outputs.shape):
            network.outputs[place] += 1e-6
            assert (loss() - before) / 1e-6 == pytest.approx(network.slope[place], abs=1e-4)
            network.outputs[place] -= 1e-6


def test_the_same_input_gives_the_same_bytes_in_any_process(tmp_path):
    options = [word for side, path in VOCABULARIES.items() for word in (f"--{side}", path)]
    varied = {"PYTHONHASHSEED": "7", "POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-m", "skosalign", "learn", EXAMPLE / "records.tsv", *options]
    subprocess.run([*command, "-o", tmp_path / "again.tsv"], env=os.environ | varied, check=True)
    sa.learn(EXAMPLE / "records.tsv", tmp_path / "rules.tsv", **VOCABULARIES)
    assert (tmp_path / "again.tsv").read_bytes() == (tmp_path / "rules.tsv").read_bytes()


def test_a_graph_teaches_the_same_as_the_table(alignment):
    assert sa.learn(as_graph(EXAMPLE / "records.tsv"), **VOCABULARIES).alignment == alignment


@pytest.mark.parametrize("subjects_only", [True, False])
def test_reach_is_what_translate_then_does(subjects_only):
    result = sa.learn(EXAMPLE / "records.tsv", **VOCABULARIES, subjects_only=subjects_only)
    translation = sa.translate(result.alignment, EXAMPLE / "records.tsv")
    assert (result.source_only, result.reached) == (60, len(translation.annotations))
    assert 40 < result.reached < 60


def test_deprecated_targets_get_no_rule_and_labels_follow_the_language(tmp_path, caplog):
    target = tmp_path / "target.ttl"
    target.write_text(
        f"""@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        <{T}x> a skos:Concept ; skos:prefLabel "house"@en, "Haus"@de .
        <{T}old> a skos:Concept ; <http://www.w3.org/2002/07/owl#deprecated> true ."""
    )
    records = write_records(tmp_path / "r.tsv", [("a", "x old")] * 5)
    alignment = sa.learn(records, target=target, language="de").alignment
    assert [r.words(alignment.labels) for r in alignment] == [f"{S}a → Haus"]
    assert "Deprecated target concepts" in caplog.text


def test_a_record_with_500_subjects_makes_no_pairs(tmp_path):
    many = " ".join(f"s{n}" for n in range(500))
    assert len(sa.learn(write_records(tmp_path / "r.tsv", [(many, "x")] * 2)).alignment) == 500


def test_choosing_a_cutoff():
    confidence = np.repeat([0.9, 0.6, 0.3, 0.1], 20)
    right = np.concatenate([np.arange(20) < n for n in (20, 14, 11, 1)])
    curve = Curve.measure(confidence, right, records=50, expected=50)

    def chosen(**aim):
        cutoff = curve.cutoff(sa.Aim(**aim))
        return cutoff and tuple(cutoff.quality)[:2]

    assert chosen() == (20, 20)  # 34 of 40 may be luck.
    assert chosen(min_precision=0.75) == (34, 40)
    assert chosen(min_precision=0.99) is None
    assert chosen(best_f1=True) == (45, 60)
    assert chosen(min_precision=0.5) == (34, 40)
    assert chosen(min_precision=0.2) == (45, 60)


@pytest.mark.parametrize("name", ["translated.tsv", "translated.ttl"])
def test_it_never_learns_from_its_own_output(tmp_path, alignment, name, caplog):
    sa.translate(alignment, EXAMPLE / "records.tsv", tmp_path / name)
    assert sa.learn(tmp_path / name, **VOCABULARIES, subjects_only=True).alignment == alignment
    assert "skosalign assigned, not used" in caplog.text
