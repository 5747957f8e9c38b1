import json
import subprocess
import sys

import pytest
from helpers import EXAMPLE, ROOT, VOCABULARIES, write_records

from skosalign.alignments.formats import table

RECORDS = EXAMPLE / "records.tsv"
SOURCE, TARGET = VOCABULARIES.values()


def test_learn_shows_progress_quality_rules_and_reach(cli):
    run = cli("learn", RECORDS, "--source", SOURCE, "--target", TARGET, "-o", "rules.tsv")
    assert run.error is None
    assert "Counting the concepts in 600 records" in run.err
    for shown in (
        "held-out records",
        "Gases AND Mechanics → gas mechanics",
        "60 records with source",
    ):
        assert shown in run.out


def test_translate_counts_what_it_leaves(cli, rules_file):
    run = cli("translate", rules_file, RECORDS, "-o", "out.tsv", "--quiet")
    assert "Left untranslated: 14 records." in run.out
    assert "no rule matches: 4 (https://example.org/books/" in run.out
    assert "already have target subjects: 600" in run.out
    assert run.err.startswith("Note: Source concepts that no rule mentions: 2")


def test_json_is_all_that_standard_output_holds(cli, rules_file, alignment):
    scores = json.loads(
        cli("evaluate", rules_file, "--records", EXAMPLE / "test.tsv", "--json").out
    )
    assert {"precision", "recall", "f1", "Pb", "Rb", "Pa", "Ra", "Cr"} <= set(scores)
    assert json.loads(cli("inspect", SOURCE, "--json").out)["concepts"] == 34
    assert json.loads(cli("inspect", RECORDS, "--json").out)["records"] == 660
    assert json.loads(cli("inspect", rules_file, "--json").out)["cells"] == len(alignment)


FAILURES = [
    ("learn missing.tsv -o out.tsv", "missing.tsv: cannot be read: No such file"),
    ("learn empty -o out.tsv", "the folder has no file of records"),
    ("learn one-sided.tsv -o out.tsv", "Of 2 records read, 1 had source concepts and 1 had target"),
    ("learn header.tsv -o out.tsv", "Of 0 records read"),
    ("learn {records} --source {target} --target {source} -o out.tsv", "seem to be swapped"),
    ("learn {records} --source {target} -o out.tsv", "seem to be swapped"),
    ("learn {records} --source {records} -o out.tsv", "that of records, not of a glossary"),
    ("learn {records} -o nowhere/out.tsv", "the folder nowhere does not exist"),
    ("learn {records} -o out.xlsx", "name an alignment .tsv"),
    ("learn out.tsv -o out.tsv", "is an input"),
    ("learn {records} --property subject -o out.tsv", "needs a full IRI"),
    ("learn {records} --similarity cosine -o out.tsv", "choose jaccard or lsa"),
    ("learn {records} --method vote --k 3 -o out.tsv", "--k belongs to --method wang"),
    ("learn {records} --training rich -o out.tsv", "no record has the 8 concepts"),
    ("match {source} {records} -o out.tsv", "not of a glossary"),
    ("match {source} {target} -o out.tsv --source-scheme urn:none", "no concept is in the scheme"),
    ("match {source} {target} -o out.tsv --embeddings --lemmas", "belongs to the default method"),
    ("match {source} {target} -o out.tsv --train-source {source}", "go together"),
    ("evaluate {rules}", "give either --records, or --reference"),
    ("compare --source {source}", "give RECORDS"),
    ("compare {records} --k 0", "--k runs from 1 to 100"),
    ("compare {records} --report nowhere/r.html", "does not exist"),
    ("translate {rules} swapped.tsv -o out.tsv", "seem to be swapped"),
    ("translate {records} {rules} -o out.tsv", "that of records, not of an alignment"),
    ("translate {rules} header.tsv -o out.tsv", "none has a source concept"),
    ("translate {rules} {records} -o out.tsv --explain out.tsv", "another output"),
    ("translate {rules} {records} -o out.tsv --engine fast", "choose process or sparql"),
    ("translate {rules} {records} -o out.tsv --min-precision 80", "runs from 0 to 1"),
    ("translate {rules} {records} -o out.tsv --best-f1 --cutoff 0.5", "choose one of"),
    ("translate {rules} plain-ids.tsv -o out.ttl --explain out.tsv", "ids that are IRIs"),
    ("evaluate {rules} --records one-sided.tsv", "no record has concepts of both"),
    ("publish {rules} -o out.rdf --min-precision 1", "No cut-off gave 100% precision"),
    ("publish {rules} -o out.rdf --cutoff 1", "no rule is left to publish"),
    ("publish {rules} -o out.tsv", "give edoal the ending .rdf"),
    ("publish {rules} -o out.rdf --format marc", "choose edoal, level0, jskos"),
    ("convert {source} -o out.tsv", "this RDF is no alignment"),
]


@pytest.mark.parametrize(("command", "message"), FAILURES)
def test_a_failure_is_one_message_and_touches_no_file(cli, tmp_path, rules_file, command, message):
    text = RECORDS.read_text(encoding="utf-8")
    write_records(tmp_path / "one-sided.tsv", [("a", ""), ("", "x")])
    write_records(tmp_path / "header.tsv", [])
    (tmp_path / "swapped.tsv").write_text(text.replace("source\ttarget", "target\tsource"))
    (tmp_path / "plain-ids.tsv").write_text(text.replace("https://example.org/books/", ""))
    (tmp_path / "out.tsv").write_text("an earlier result")
    (tmp_path / "empty").mkdir()
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    paths = {"records": RECORDS, "rules": rules_file, **VOCABULARIES}
    run = cli(*(word.format(**paths) for word in command.split()))
    assert run.error.startswith("Error: ")
    assert message in run.error
    assert "\n" not in run.error
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_write_that_stops_halfway_leaves_the_old_file(
    cli, tmp_path, rules_file, monkeypatch, failure
):
    def stop_halfway(*_):
        yield "half"
        raise failure

    monkeypatch.setattr(table, "write", stop_halfway)
    (tmp_path / "out.tsv").write_text("an earlier result")
    assert cli("convert", rules_file, "-o", "out.tsv").error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["an earlier result"]


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", ROOT / "cli.py", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "translate" in run.stdout
    assert not {"numpy", "polars", "rdflib"} & set(run.stderr.split())
