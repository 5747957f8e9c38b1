import math
from collections import defaultdict
from dataclasses import replace

import pytest
import rdflib
from helpers import (
    EXAMPLE,
    HEADING,
    KEYWORD,
    R,
    S,
    T,
    as_graph,
    assigned,
    rows,
    rule,
    write_records,
)

import skosalign as sa
from skosalign.engine import in_process, program

LOGIC = sa.Alignment.of(
    [
        rule("mercury AND NOT planets", "metal", 0.9),
        rule("fruits OR vegetables", "produce AND farming", 0.8),
        rule("boats", "vessels AND ships OR vessels AND canoes", 0.7),
        rule("history", "wars", relation=">"),
        rule("stars", "celebrities", relation="notvalid"),
    ]
)


@pytest.mark.parametrize("engine", ["process", "sparql"])
def test_plain_logic(tmp_path, engine):
    sources = "mercury", "mercury planets", "fruits vegetables", "boats", "history", "stars", ""
    records = write_records(tmp_path / "in.tsv", [(source, "") for source in sources])
    result = sa.translate(LOGIC, records, tmp_path / "out.tsv", engine=engine)
    columns = "target", "target_confidence", "target_suggestions"
    assert [
        tuple(row[c].replace(T, "") for c in columns) for row in rows(tmp_path / "out.tsv")
    ] == [
        ("metal", "0.9", ""),
        ("", "", ""),
        ("farming produce", "0.8 0.8", ""),
        ("vessels", "0.7", "canoes ships"),
        ("", "", "wars"),
        ("", "", ""),
        ("", "", ""),
    ]
    assert list(result.untranslated) == [R + n for n in "1456"]
    assert (result.untranslated[R + "1"], result.untranslated[R + "6"]) == (
        "no rule matches",
        "no source concept",
    )


def test_other_columns_and_existing_targets_stay_and_a_second_run_changes_nothing(tmp_path):
    (tmp_path / "in.csv").write_text(
        f'Shelf;Record;Source;Target\n004;r1;{S}mercury;\n"a;""b""\nc";r2;{S}mercury;Own heading\n'
        f"17.10;;{S}mercury;\n"
    )
    sa.translate(LOGIC, tmp_path / "in.csv", tmp_path / "out.csv")
    assert [list(row.values()) for row in rows(tmp_path / "out.csv", delimiter=";")] == [
        ["004", "r1", S + "mercury", T + "metal", "0.9", "", "c2bc09a"],
        ['a;"b"\nc', "r2", S + "mercury", "Own heading", "", "", ""],
        ["17.10", "", S + "mercury", "", "", "", ""],
    ]
    sa.translate(LOGIC, tmp_path / "out.csv", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()


def test_the_explanation_adds_up_to_the_confidence(tmp_path, alignment):
    result = sa.translate(alignment, EXAMPLE / "records.tsv", explain=tmp_path / "why.tsv")
    subjects = {row["record"]: set(row["source"].split()) for row in rows(EXAMPLE / "records.tsv")}
    points = defaultdict(float)
    for row in rows(tmp_path / "why.tsv"):
        if not row["rule"].startswith("the rest: "):
            assert set(row["left"].split(" AND ")) <= subjects[row["record"]]
            assert row["rule"].endswith("→ " + alignment.labels[row["concept"]])
        points[row["record"], row["concept"], float(row["confidence"])] += float(row["points"])
    assert set(points) == assigned(result)
    for (_, _, confidence), total in points.items():
        assert 1 / (1 + math.exp(-total / 100)) == pytest.approx(confidence, abs=0.004)


def test_untranslated_records_are_listed_with_reasons(tmp_path, alignment):
    sa.translate(
        alignment, EXAMPLE / "records.tsv", tmp_path / "out.tsv", untranslated=tmp_path / "left.tsv"
    )
    listed = rows(tmp_path / "left.tsv")
    assert [row["record"] for row in listed if "partly" not in row["reason"]] == [
        row["record"] for row in rows(tmp_path / "out.tsv") if not row["target"]
    ]
    reasons = {row["subjects"]: row["reason"] for row in listed}
    assert (reasons["History"], reasons[KEYWORD + "clocks"]) == (
        "not sure enough",
        "no rule matches",
    )


def test_a_rule_added_by_hand_stands_on_its_confidence(tmp_path, rules_file):
    text = rules_file.read_text(encoding="utf-8")
    cells = {
        "left": "keywords:clocks",
        "relation": "<",
        "right": "headings:time",
        "confidence": 0.9,
    }
    header = next(line for line in text.splitlines() if not line.startswith("#"))
    row = "\t".join(str(cells.get(title, "")) for title in header.split("\t"))
    text = text.replace("# end", row + "\n# end")
    (tmp_path / "edited.tsv").write_text(text, encoding="utf-8")
    result = sa.translate(tmp_path / "edited.tsv", EXAMPLE / "records.tsv")
    assert {c for _, concept, c in assigned(result) if concept == HEADING + "time"} == {0.9}


def test_an_unreachable_precision_assigns_nothing_and_says_so(alignment, caplog):
    result = sa.translate(alignment, EXAMPLE / "records.tsv", min_precision=1)
    assert not result.annotations
    assert result.suggestions
    assert "No cut-off gave 100% precision" in caplog.text


@pytest.mark.parametrize("name", ["out.ttl", "out.rdf", "out.nt", "out.jsonld"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_rdf_records_keep_their_triples_and_gain_subjects(tmp_path, alignment, name):
    graph = as_graph(EXAMPLE / "records.tsv")
    graph.add((rdflib.URIRef(R + "1"), rdflib.DCTERMS.title, rdflib.Literal('"A" <b>', lang="en")))
    graph.serialize(tmp_path / "in.ttl")
    sa.translate(alignment, tmp_path / "in.ttl", tmp_path / name)
    result = rdflib.Graph().parse(tmp_path / name)
    expected = assigned(sa.translate(alignment, EXAMPLE / "records.tsv"))
    assert not graph - result
    assert {
        (str(s), str(o)) for s, o in (result - graph).subject_objects(rdflib.DCTERMS.subject)
    } == {e[:2] for e in expected}
    described = result.query(
        "SELECT ?r ?c ?p { [] rdf:subject ?r; rdf:object ?c; <urn:skosalign:terms#confidence> ?p }"
    )
    assert {(str(r), str(c), float(p)) for r, c, p in described} == expected


def test_graph_in_and_graph_out():
    graph, record = rdflib.Graph(), rdflib.BNode()
    graph.add((record, rdflib.DCTERMS.subject, rdflib.URIRef(S + "mercury")))
    added = sa.annotations_graph(sa.translate(sa.to_graph(LOGIC), graph))
    assert list(added.objects(record, rdflib.DCTERMS.subject)) == [rdflib.URIRef(T + "metal")]
    assert len(graph) == 1


def test_named_graphs_are_kept_or_the_output_is_refused(tmp_path):
    (tmp_path / "in.nq").write_text(
        f"<{R}1> <{rdflib.DCTERMS.subject}> <{S}mercury> <{R}g> .\n"
        f"<{R}1> <{rdflib.DCTERMS.subject}> <http://third.example/c> <{R}other> .\n"
    )
    sa.translate(LOGIC, tmp_path / "in.nq", tmp_path / "out.nq")
    assert (
        f"<{R}1> <{rdflib.DCTERMS.subject}> <{T}metal> <{R}g> ."
        in (tmp_path / "out.nq").read_text()
    )
    with pytest.raises(sa.SkosalignError, match="cannot hold named graphs"):
        sa.translate(LOGIC, tmp_path / "in.nq", tmp_path / "out.ttl")


def test_scores_worked_out_by_hand(tmp_path, caplog):
    records = [
        ("mercury", "metal"),  # 1 right of 1 assigned, 1 real
        ("fruits", "produce soil water"),  # 1 of 2, 3 real
        ("mercury", "poison"),  # 0 of 1, 1 real
        ("history", "wars"),  # not fired, 1 real
        ("boats", ""),  # cannot be scored
    ]
    scores = sa.evaluate(LOGIC, write_records(tmp_path / "test.tsv", records))
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((2 / 4, 2 / 6, 4 / 10))
    assert (scores.Pb, scores.Rb, scores.Cr) == pytest.approx((2 / 3, 2 / 4, 2 / 5))
    assert (scores.Pa, scores.Ra) == pytest.approx(((1 + 1 / 2) / 3, (1 + 1 / 3) / 4))
    assert "not scored: 1" in caplog.text


def test_rdf_targets_that_no_rule_knows_still_count_as_missed(tmp_path):
    table = write_records(tmp_path / "test.tsv", [("mercury", "metal unheard")])
    assert sa.evaluate(LOGIC, as_graph(table)).recall == 0.5


def test_scoring_the_training_records_is_flagged(alignment, caplog):
    sa.evaluate(alignment, EXAMPLE / "test.tsv")
    assert "these very records" not in caplog.text
    sa.evaluate(alignment, EXAMPLE / "records.tsv")
    assert "these very records" in caplog.text


def test_rules_for_concepts_that_have_gone_do_not_fire(tmp_path, alignment, caplog):
    release = rdflib.Graph().parse(EXAMPLE / "target.ttl")
    release.remove((rdflib.URIRef(HEADING + "gas-mechanics"), None, None))

    def concepts(**options):
        return {
            c for _, c, _ in assigned(sa.translate(alignment, EXAMPLE / "records.tsv", **options))
        }

    assert concepts() - concepts(target=release) == {HEADING + "gas-mechanics"}
    assert f"whose rules do not fire: 1 ({HEADING}gas-mechanics)" in caplog.text


def test_an_earlier_translation_cannot_lose_its_marks(tmp_path, alignment):
    sa.translate(alignment, EXAMPLE / "records.tsv", tmp_path / "once.tsv")
    with pytest.raises(sa.InputError, match="earlier translation"):
        sa.translate(alignment, tmp_path / "once.tsv", tmp_path / "twice.ttl")


def test_the_alignment_remembers_how_to_tell_concepts_apart(tmp_path):
    def graph(*records):
        data = (
            f"<{R}{n}> <{rdflib.DCTERMS.subject}> <{S}{c}> ."
            for n, names in enumerate(records)
            for c in names.split()
        )
        return rdflib.Graph().parse(data="\n".join(data), format="nt")

    schemes = {"source_scheme": S + "old", "target_scheme": S + "new"}
    sa.learn(graph(*["old1 new1"] * 9), tmp_path / "rules.tsv", **schemes)
    result = sa.translate(tmp_path / "rules.tsv", graph("old1", "old1 new2", "old2"))
    assert (list(result.annotations), result.untranslated) == (
        [R + "0"],
        {R + "2": "no rule matches"},
    )


@pytest.mark.parametrize("firing", ["vote", "cascade"])
def test_records_are_matched_in_batches_that_change_nothing(alignment, monkeypatch, firing):
    alignment = replace(alignment, firing=firing)
    whole = sa.translate(alignment, EXAMPLE / "records.tsv")
    monkeypatch.setattr(program, "BATCH", 50)
    monkeypatch.setattr(in_process, "_BATCH", 200)
    assert len(list(in_process.matches(whole.program, whole.records.source))) > 5
    assert sa.translate(alignment, EXAMPLE / "records.tsv").annotations == whole.annotations
