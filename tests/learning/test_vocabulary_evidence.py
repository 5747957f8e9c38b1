"""What `learn` draws from vocabularies, its size option, and its shards, on made-up data."""

import random

import pytest
from helpers import EXAMPLE, VOCABULARIES, S, T, write_records

import skosalign as sa
from skosalign.core.vocabulary import Text
from skosalign.learning.voting import counts, rules

pick = random.Random(0)
WORDS = ["".join(pick.choices("bcdfghklmnprtvwz", k=9)) for _ in range(1_200)]


def vocabulary(base, labels, broader=lambda name: ()):
    return sa.Vocabulary(
        {
            base + name: sa.Concept(base + name, (Text(label, "en"),), broader=broader(name))
            for name, label in labels.items()
        }
    )


def unseen(tmp_path, records, sources, targets, asked):
    """What records with the `asked` subjects, which training never saw, are given."""
    path = write_records(tmp_path / "train.tsv", records)
    alignment = sa.learn(path, source=sources, target=targets).alignment
    new = write_records(tmp_path / "new.tsv", [(subjects, "") for subjects in asked])
    if not any(each.support == 0 for each in alignment):
        return [], alignment
    found = sa.translate(alignment, new, cutoff=0.5).annotations
    return [each.concept.removeprefix(T) for some in found.values() for each in some], alignment


@pytest.mark.parametrize("labels_are_right", [True, False])
def test_the_records_show_whether_equal_labels_can_be_trusted(tmp_path, labels_are_right):
    labels = {str(n): word for n, word in enumerate(WORDS[:600])}
    records = [(str(n), str(n if labels_are_right else (n + 1) % 500)) for n in range(500)]
    found, alignment = unseen(
        tmp_path, records, vocabulary(S, labels), vocabulary(T, labels), ["550", "551"]
    )
    assert found == ["550", "551"] * labels_are_right
    assert {r.reason for r in alignment if r.confidence > 0.5 and not r.hits} <= {
        "The labels are alike"
    }


def test_vocabularies_made_from_the_records_promise_nothing_for_new_concepts(tmp_path):
    labels = {str(n): word for n, word in enumerate(WORDS[:500])}
    records = [(name, name) for name in labels] + [("0", "0")] * 500
    path = write_records(tmp_path / "r.tsv", records)
    learned = sa.learn(path, source=vocabulary(S, labels), target=vocabulary(T, labels))
    assert learned.alignment.cutoff(sa.Aim()).quality.recall == pytest.approx(0.5, abs=0.01)


def test_two_labels_spell_out_a_target(tmp_path):
    sources = {str(n): word for n, word in enumerate(WORDS[:60])}
    pairs = [(a, b) for a in range(30) for b in range(30, 60)]
    random.Random(0).shuffle(pairs)
    targets = {f"{a}-{b}": f"{WORDS[b]}--{WORDS[a]}" for a, b in pairs}
    *records, _, (asked, wanted) = [(f"{a} {b}", f"{a}-{b}") for a, b in pairs[:500]]
    found, alignment = unseen(
        tmp_path, records, vocabulary(S, sources), vocabulary(T, targets), [asked]
    )
    assert found == [wanted]
    assert "The two labels make up that of the target" in {each.reason for each in alignment}


@pytest.mark.parametrize("by", ["label", "hierarchy"])
def test_a_concept_borrows_from_similar_ones(tmp_path, by):
    names = [str(n) for n in range(600)]
    labels = {n: WORDS[int(n)] + f" {WORDS[1_000 + int(n) % 40]}" * (by == "label") for n in names}
    labels |= {f"top{n}": WORDS[700 + n] for n in range(40)}

    def broader(name):
        return (f"{S}top{int(name) % 40}",) if by == "hierarchy" and name.isdigit() else ()

    targets = vocabulary(T, {str(n): WORDS[800 + n] for n in range(40)})
    # With one source concept on every record, the vocabulary would count as a classification.
    labels["common"] = WORDS[900]
    records = [(n + " common" * (int(n) % 7 == 0), str(int(n) % 40)) for n in names[:500]]
    found, alignment = unseen(tmp_path, records, vocabulary(S, labels, broader), targets, ["567"])
    assert found == ["7"]
    [reason] = (r.reason for r in alignment if str(r.left) == S + "567" and r.confidence > 0.5)
    assert reason in {
        f"Records on the similar concept “{labels[n]}” have the target" for n in names[7:500:40]
    }


def test_a_size_trades_rules_for_accuracy(alignment):
    sizes = [
        sa.learn(EXAMPLE / "records.tsv", max_rules=n, **VOCABULARIES, subjects_only=True).alignment
        for n in (10, 60)
    ]
    few, more = (sa.evaluate(each, EXAMPLE / "test.tsv", best_f1=True).f1 for each in sizes)
    assert 5 < len(sizes[0]) <= 10 and 50 < len(sizes[1]) <= 60 < len(alignment)
    assert few + 0.1 < more > 0.8
    assert few == pytest.approx(sizes[0].cutoff(sa.Aim(best_f1=True)).quality.f1, abs=0.08)


def test_the_default_spares_only_pairs_that_one_record_bears_out(alignment, monkeypatch):
    monkeypatch.setattr(rules, "SPARED", 0)
    every = sa.learn(EXAMPLE / "records.tsv", **VOCABULARIES, subjects_only=True).alignment
    spared = set(every) - set(alignment)
    # The fit differs a little, and so do the rules at the usual bar.
    flukes = [rule for rule in spared if rule.compound and rule.hits == 1]
    assert len(flukes) > 0.9 * len(spared) > 20
    few, all_ = (sa.evaluate(a, EXAMPLE / "test.tsv", best_f1=True).f1 for a in (alignment, every))
    assert few > all_ - 0.02


def test_a_large_catalogue_needs_more_records_for_a_pair(monkeypatch):
    options = VOCABULARIES | {"subjects_only": True, "max_rules": 1_000}
    alignment = sa.learn(EXAMPLE / "records.tsv", **options).alignment
    monkeypatch.setattr(counts, "MANY_RECORDS", 100)
    large = sa.learn(EXAMPLE / "records.tsv", **options).alignment
    fewest = [min(r.support for r in some if r.compound and r.hits) for some in (alignment, large)]
    assert fewest == [1, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_rules": 0}, "1 or more"),
        ({"max_rules": 5, "method": "wang"}, "belong to --method vote"),
        ({"cluster": "nonsense://127.0.0.1"}, "the Dask cluster at nonsense://127.0.0.1 failed"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(sa.SkosalignError, match=message):
        sa.learn(EXAMPLE / "records.tsv", **options)
