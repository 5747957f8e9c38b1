"""What is promised of a conversion is what it reaches. The catalogues here are made up."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from itertools import islice

import polars as pl
import pytest
from helpers import EXAMPLE, ROOT, VOCABULARIES, S, T, assigned, iris, rows, rule, write_records

import skosalign as sa
from skosalign.core.curve import Curve, Quality


def catalogue(folder, drift, *, dated=True, size=4500, seed=0):
    """The oldest third waits. `drift(age)` is the chance that a subject had another target then.

    Gives the export, the training records alone, the waiting ones, and those with their targets.
    """
    chance, lines = random.Random(seed), []
    for n in range(size):
        age = 1 - n / size
        # Topics come and go, so the subjects tell a record's age too.
        topics = {int(chance.gauss(60 * age + 30, 14)) for _ in range(chance.choice((1, 1, 2)))}
        targets = {
            f"x{chance.randrange(999)}" if chance.random() < 0.02 + topic % 5 * 0.06 + drift(age)
            else f"t{topic}"
            for topic in topics
        }  # fmt: skip
        sides = iris(S, " ".join(f"s{topic}" for topic in topics)), iris(T, " ".join(targets))
        lines.append([f"r{n}", *sides, str(2025 - int(60 * age)) * dated])
    old, new = lines[: size // 3], lines[size // 3 :]
    waiting = [[record, source, "", year] for record, source, _, year in old]
    paths = []
    for name, some in ("all", waiting + new), ("new", new), ("waiting", waiting), ("old", old):
        text = "".join("\t".join(line) + "\n" for line in some)
        paths.append(folder / f"{name}.tsv")
        paths[-1].write_text("record\tsource\ttarget\tyear\n" + text)
    return paths


def precision(translation, truth):
    real = {row["record"]: row["target"].split() for row in rows(truth)}
    cases = {(r, concept) for r, concept, _ in assigned(translation)}
    return sum(concept in real[record] for record, concept in cases) / len(cases)


def accept(path, chosen):
    lines = "".join(f"accept\t{r.left}\t{r.relation}\t{r.right}\n" for r in chosen)
    path.write_text("# skosalign-decisions\t1\nverdict\tleft\trelation\tright\n" + lines)
    return path


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    """A catalogue whose practice never changed, with its rules."""
    folder = tmp_path_factory.mktemp("steady")
    export, _, waiting, truth = catalogue(folder, lambda age: 0)
    sa.learn(export, folder / "rules.tsv")
    return folder / "rules.tsv", waiting, truth


def test_nothing_under_a_half_is_assigned_by_default(alignment):
    def least(**aim):
        return min(c for *_, c in assigned(sa.translate(alignment, EXAMPLE / "records.tsv", **aim)))

    assert least() >= 0.5
    assert least(min_precision=0.6) >= 0.5
    assert max(least(best_f1=True), least(min_precision=0.3), least(cutoff=0.2)) < 0.5


def test_a_few_lucky_cases_promise_nothing():
    def cutoff(right, assigned):
        return Curve(assigned, (Quality(right, assigned, assigned),) * 100).cutoff(sa.Aim())

    assert cutoff(17, 20) is None
    assert cutoff(170, 200).confidence == 0.5


def test_the_promise_holds_where_practice_has_drifted(tmp_path):
    export, new, waiting, truth = catalogue(tmp_path, lambda age: 0.12 * age, size=24_000)
    unaware = sa.learn(new).alignment
    usual = unaware.cutoff(sa.Aim())
    real = precision(sa.translate(unaware, waiting, cutoff=usual.confidence), truth)
    assert real < 0.77 < 0.8 < usual.quality.precision

    learning = sa.learn(export)
    assert [block.by for block in learning.blocks] == ["year", "subjects"]
    found = sa.translate(learning.alignment, waiting)
    assert precision(found, truth) >= found.expected_precision >= 0.8
    assert len(found.assigned) > 1000


@pytest.mark.parametrize(("dated", "onset"), [(True, 0.4), (False, 0.4), (True, 0.55)])
def test_nothing_is_assigned_where_quality_collapses(tmp_path, cli, dated, onset):
    """With the later onset, only the very oldest training records give a sign of it."""
    export, *_ = catalogue(tmp_path, lambda age: 3 * max(age - onset, 0), dated=dated)
    assert "break down" in " ".join(cli("learn", export, "-o", "rules.tsv").out.split())
    done = cli("translate", "rules.tsv", export, "-o", "out.tsv", "--json")
    assert json.loads(done.out)["assigned"] == 0
    assert "spot check" in done.err
    assert "break down" in cli("publish", "rules.tsv", "-o", "out.rdf").error
    forced = sa.translate_file("rules.tsv", export, cutoff=0.2)
    assert (forced.unmeasured, forced.expected_precision) == (forced.assigned, None)
    assert forced.assigned


def test_learn_says_which_records_it_held_out(tmp_path, cli):
    export, new, *_ = catalogue(tmp_path, lambda age: 0)
    said = " ".join(cli("learn", export, "-o", "rules.tsv").out.split())
    assert "most like them by year and by subjects" in said
    assert "No record here waits" in cli("learn", new, "-o", "rules.tsv").out


@pytest.mark.parametrize(("dated", "why"), [(True, "published before"), (False, "less often")])
def test_unlike_records_get_a_stricter_cutoff_and_no_promise(tmp_path, cli, dated, why):
    _, new, waiting, _ = catalogue(tmp_path, lambda age: 0, dated=dated)
    rules = sa.learn(new, "rules.tsv").alignment
    usual = rules.cutoff(sa.Aim()).confidence
    done = cli("translate", "rules.tsv", waiting, "-o", "out.tsv")
    assert why in done.err
    assert "expect" not in done.out
    confidences = [float(c) for row in rows("out.tsv") for c in row["target_confidence"].split()]
    assert min(confidences) >= round((1 + usual) / 2, 2)
    summary = sa.translate_file(rules, waiting, dry_run=(shown := []).append)
    assert (summary.unmeasured, summary.expected_precision) == (len(confidences), None)
    assert len(shown) == summary.translated
    assert sa.translate_file(rules, waiting, cutoff=usual).assigned > summary.assigned


def test_unlike_records_may_come_through_a_pipe(tmp_path):
    _, new, waiting, _ = catalogue(tmp_path, lambda age: 0)
    sa.learn(new, rules := tmp_path / "rules.tsv")
    command = "translate", rules, "/dev/stdin", "-o", tmp_path / "out.tsv", "--json"
    done = subprocess.run(
        [sys.executable, "-m", "skosalign", *command],
        input=waiting.read_bytes(),
        capture_output=True,
        cwd=ROOT,
    )
    assert json.loads(done.stdout)["assigned"] == sa.translate_file(rules, waiting).assigned > 0


def test_the_calibration_survives_every_lossless_format(steady, tmp_path):
    rules = sa.read_alignment(steady[0])
    assert rules.calibration.waiting == 1500
    for name in ("rules.csv", "rules.rdf"):
        sa.convert(rules, tmp_path / name)
        assert sa.read_alignment(tmp_path / name).calibration == rules.calibration


def test_the_promise_follows_a_review(steady, tmp_path):
    path, waiting, truth = steady
    rules = sa.read_alignment(path)
    weak = [r for r in rules if r.confidence < 0.3 and not r.compound]
    decisions = accept(tmp_path / "verdicts.tsv", sorted(weak, key=lambda r: -r.support)[:40])
    before, after = (sa.translate(rules, waiting, decisions=d) for d in ("none", decisions))
    real = precision(after, truth)
    assert real < precision(before, truth) - 0.05
    assert (after.unmeasured, after.expected_precision) == (0, pytest.approx(real, abs=0.03))

    query = sa.publish(rules, format="sparql", decisions=decisions)
    assert query.cutoff.quality.precision == pytest.approx(after.expected_precision, abs=0.015)
    for records in (None, path.with_name("all.tsv")):
        plain = sa.publish(rules, tmp_path / "out.rdf", decisions=decisions, records=records)
        applied = sa.translate(tmp_path / "out.rdf", waiting, decisions="none")
        assert applied.expected_precision == pytest.approx(plain.cutoff.quality.precision, abs=1e-4)
        assert applied.expected_precision == pytest.approx(precision(applied, truth), abs=0.04)


def test_published_rules_lose_their_promise_when_they_change(steady):
    path, waiting, _ = steady
    published = sa.publish(path).alignment
    assert sa.translate(published, waiting).expected_precision > 0.78
    fewer = published.with_rules(islice(published, 1, None))
    assert sa.translate(fewer, waiting).expected_precision is None


def test_a_merged_concordance_is_counted_apart(steady, tmp_path, cli):
    path, waiting, truth = steady
    wrong = [rule(f"s{n}", f"t{n + 1}") for n in range(60, 100)]
    known = [rule(f"s{n}", f"t{n}") for n in range(60, 100, 2)]
    sa.merge([path, sa.Alignment.of(wrong + known)], "merged.tsv")
    alone, merged = (sa.translate(rules, waiting) for rules in (path, "merged.tsv"))
    assert precision(merged, truth) < 0.6
    assert merged.unmeasured == len(merged.assigned) - len(alone.assigned)
    assert merged.expected_precision == pytest.approx(alone.expected_precision, abs=0.002)
    said = cli("translate", "merged.tsv", waiting, "-o", "out.tsv").out
    assert f"Not measured: {merged.unmeasured:,}" in said
    assert "Not measured: 60 rules" in cli("publish", "merged.tsv", "-o", "out.rdf").out


def test_additions_to_indexed_records_are_not_measured(steady):
    summary = sa.translate_file(steady[0], steady[2], also_indexed=True)
    assert summary.unmeasured == summary.assigned > 0


def test_links_of_match_are_suggested_until_someone_takes_them(alignment, tmp_path, cli):
    matching = sa.match(*VOCABULARIES.values(), "matches.tsv")
    records = EXAMPLE / "records.tsv"
    done = cli("translate", "matches.tsv", records, "-o", "out.tsv", "--json")
    assert json.loads(done.out)["assigned"] == 0
    assert all(way in done.err for way in ("skosalign review", "skosalign learn", "--cutoff"))
    taken = sa.translate("matches.tsv", records, cutoff=0.5)
    assert (taken.unmeasured, taken.expected_precision) == (len(taken.assigned), None)
    suggested = sa.translate("matches.tsv", records).suggestions
    assert all(set(some) <= set(suggested[r]) for r, some in taken.annotations.items())
    assert sa.evaluate("matches.tsv", EXAMPLE / "test.tsv").assigned > 0

    for name in ("links.rdf", "links.sssom.tsv", "links.json"):
        assert len(sa.publish("matches.tsv", name).alignment)
        assert not sa.translate(name, records).annotations
    merged = sa.merge([alignment, "matches.tsv"]).alignment
    assert assigned(sa.translate(merged, records)) == assigned(sa.translate(alignment, records))

    concept = taken.assigned["concept"][0]
    links = [link for link in matching.links if str(link.right) == concept]
    decisions = accept(tmp_path / "verdicts.tsv", links)
    reviewed = sa.translate("matches.tsv", records, decisions=decisions)
    assert set(reviewed.assigned["concept"]) == {concept}
    sa.publish("matches.tsv", "checked.json", decisions=decisions, accepted_only=True)
    assert set(sa.translate("checked.json", records, decisions="none").assigned["concept"]) == {
        concept
    }

    sa.match(*VOCABULARIES.values(), "again.tsv", decisions=decisions)
    assert not sa.translate("again.tsv", records, decisions="none").annotations  # as after an undo


def test_a_confidence_changed_in_python_takes_effect(alignment):
    weak = next(r for r in alignment if not r.compound and r.support > 20 and r.confidence < 0.1)
    edited = alignment.with_rules(replace(r, confidence=0.9) if r == weak else r for r in alignment)
    assert sa.translate(edited, EXAMPLE / "records.tsv").unmeasured > 0
    assert alignment.with_rules(alignment) == alignment


@pytest.mark.parametrize("name", ["links.tsv", "links.sssom.tsv", "links.rdf", "merged"])
def test_other_peoples_mappings_fire_from_a_half_and_a_blank_is_no_certainty(
    tmp_path, name, steady
):
    links = [("a", "x", "0.9"), ("b", "y", "0.4"), ("c", "z", "")]
    path = tmp_path / name.replace("merged", "links.tsv")
    if name == "links.sssom.tsv":
        head = f"# curie_map:\n#   s: {S}\n#   t: {T}\nsubject_id\tpredicate_id\tobject_id"
        body = "".join(f"s:{s}\tskos:exactMatch\tt:{t}\t{c}\n" for s, t, c in links)
        path.write_text(f"{head}\tconfidence\n{body}")
    elif name == "links.rdf":
        cells = "".join(
            f'<map><Cell><entity1 rdf:resource="{S}{s}"/><entity2 rdf:resource="{T}{t}"/>'
            f"<relation>=</relation>{c and f'<measure>{c}</measure>'}</Cell></map>"
            for s, t, c in links
        )
        path.write_text(
            '<rdf:RDF xmlns="http://knowledgeweb.semanticweb.org/heterogeneity/alignment#" '
            f'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Alignment>{cells}'
            "</Alignment></rdf:RDF>"
        )
    else:
        body = "".join(f"{S}{s}\t=\t{T}{t}\t{c}\n" for s, t, c in links)
        path.write_text(f"source\trelation\ttarget\tconfidence\n{body}")
    rules = sa.merge([steady[0], path]).alignment if name == "merged" else path
    records = write_records(tmp_path / "records.tsv", [("a b c", "")])
    found = sa.translate(rules, records)
    assert {(concept, c) for _, concept, c in assigned(found)} == {(T + "x", 0.9), (T + "z", 0.5)}
    assert found.suggested["concept"].to_list() == [T + "y"]
    assert (found.unmeasured, found.expected_precision) == (2, None)
    assert len(sa.translate(rules, records, cutoff=0.3).assigned) == 3


def test_a_stored_blank_counts_as_a_half(tmp_path):
    blank = replace(rule("c", "z"), reason="no confidence given")
    sa.convert(sa.Alignment.of([rule("a", "x", 0.9), blank]), tmp_path / "old.tsv")
    assert sorted(r.confidence for r in sa.read_alignment(tmp_path / "old.tsv")) == [0.5, 0.9]


@pytest.mark.parametrize(
    ("corpus", "recall"),
    [
        ("gutenberg-small", 0.5),
        ("gpo-lcsh-fast", 0.75),
    ],
)
def test_the_oldest_records_of_real_catalogues(shared, tmp_path, corpus, recall):
    """The larger corpora take too long for a test, and are in benchmarks/conversion.py."""
    folder = shared / "corpora" / corpus
    split = shared / "tools" / "score.py", "split-old", folder, tmp_path
    subprocess.run([sys.executable, *split], check=True)
    train, waiting, truth = (tmp_path / f"{n}.tsv" for n in ("train", "test-input", "test"))
    tables = (
        pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)
        for path in (train, waiting)
    )
    export = tmp_path / "export.tsv"
    pl.concat(tables, how="diagonal").write_csv(export, separator="\t", quote_style="never")
    vocabularies = {side: folder / f"{side}.ttl.gz" for side in ("source", "target")}
    rules = sa.learn(export, **vocabularies).alignment
    found = sa.translate(rules, export)
    real = precision(found, truth)
    assert real >= 0.78
    assert real * len(found.assigned) / sum(len(r["target"].split()) for r in rows(truth)) >= recall
    assert found.expected_precision == pytest.approx(real, abs=0.03)

    doubtful = rules.table.sort(
        -pl.col("support") * pl.col("confidence") ** 2 * (1 - pl.col("confidence"))
    )
    decisions = accept(tmp_path / "verdicts.tsv", sa.Alignment(doubtful.head(300)))
    reviewed = sa.translate(rules, export, decisions=decisions)
    assert reviewed.expected_precision == pytest.approx(precision(reviewed, truth), abs=0.03)
