"""Translation inside real servers."""

import gzip
import logging
import re
import time
import uuid
from collections import defaultdict
from dataclasses import replace
from itertools import count

import pytest
from helpers import EXAMPLE, HEADING, R, S, T, assigned, rows, rule, write_records
from rdflib import DC, DCTERMS, RDF, SKOS
from servers import Oxigraph, as_triples, clustered, only_on

import skosalign as sa
from skosalign.core import progress
from skosalign.io import client
from skosalign.translation.store.additions import Additions, Scratch

pytest_plugins = ["servers"]
pytestmark = pytest.mark.usefixtures("login")

RECORDS = EXAMPLE / "records.tsv"
SIMPLE = sa.Alignment.of([rule("a", "x", 0.9)])


@pytest.fixture
def into():
    return f"urn:test:{uuid.uuid4()}"


def holding(server, table):
    return sa.Endpoint(server.url, server.load(as_triples(table)))


def content(server, graph):
    return sorted(server.select("SELECT ?s ?p ?o { ?s ?p ?o }", graph))


def left_behind(server, into):
    return server.size(Scratch(None, into).graph)


def added(server, graph):
    """Each subject that has a note, as often as it has one."""
    triples, notes = set(content(server, graph)), defaultdict(dict)
    for node, predicate, value in triples:
        notes[node][predicate.rpartition("#")[2]] = value
    return sorted(
        (note["subject"], note["object"], float(note["confidence"]))
        for note in notes.values()
        if note.get("type") == str(RDF.Statement)
        and (note["subject"], note["predicate"], note["object"]) in triples
        and note["predicate"] == str(DCTERMS.subject)
    )


def check_like_process(server, into, rules, table, batch_size=25, **aim):
    records = holding(server, table)
    result = sa.translate_in_store(rules, records, into, batch_size=batch_size, **aim)
    expected = sorted(
        (r, c, round(p, 3)) for r, c, p in assigned(sa.translate(rules, table, **aim))
    )
    assert added(server, into) == expected
    assert server.size(into) == 6 * result.assigned == 6 * len(expected) > 0
    assert not left_behind(server, into)
    return expected


@pytest.mark.parametrize("aim", [{"cutoff": 0}, {"cutoff": 1}])
def test_a_vote_with_an_accepted_rule(server, into, alignment, aim):
    wanted = sa.Expression.of(HEADING + "accepted")
    pending = next(row for row in rows(RECORDS) if not row["target"])
    accepted = sa.Rule(
        sa.Expression.of(pending["source"].split()[0]), "<", wanted, 0.1, accepted=True
    )
    rules = alignment.with_rules([*alignment, accepted])
    found = check_like_process(server, into, rules, RECORDS, batch_size=40, **aim)
    assert {p for _, c, p in found if c.endswith("accepted")} == {1.0}


@pytest.mark.parametrize("firing", ["equal", "within", "all", "cascade"])
def test_the_firings_of_wang_et_al(server, into, firing):
    check_like_process(server, into, clustered(firing), RECORDS, batch_size=100, cutoff=0.3)


def test_plain_rules(server, into, tmp_path):
    rules = sa.Alignment.of(
        [
            rule("a AND b OR c", "x AND y", 0.8125),
            rule("a AND NOT b", "z", 0.6),
            rule("a AND NOT b AND NOT c", "z", 0.99),
            rule("b", "u OR v"),
            rule("b", "w", relation=">"),
            rule("c", "under", 0.4999),
            rule("d", "kept", 0.1, accepted=True),
        ]
    )
    records = [(s, "") for s in ("a", "a b", "a c", "b", "c", "d", "e")] + [("a", "unruled")]
    table = write_records(tmp_path / "r.tsv", records)
    assert len(check_like_process(server, into, rules, table, batch_size=3, cutoff=0.5)) == 9


@pytest.mark.parametrize("left", ["a AND é", "a AND NOT b OR é"])
def test_a_vote_with_the_largest_numbers(server, into, alignment, tmp_path, left):
    """Strength and vote share one number in the store. Two rules here give the same one."""

    def voting(left, right, strength, vote):
        return replace(rule(left, right), weight=10**5, strength=strength, vote=vote)

    rules = alignment.with_rules(
        [
            voting("a", "x", -(10**5), 10**5),
            voting("b", "ü", -300, 200),
            voting("b", "ü AND y", -300, 200),
            voting(left, "x", -(10**5), 10**5),
            voting(left, "ü", 10**5, 0),
        ]
    )
    table = write_records(tmp_path / "r.tsv", [(s, "") for s in ("a", "b", "a é", "a b é")])
    found = check_like_process(server, into, rules, table, cutoff=0)
    assert (R + "1", T + "ü", 0.729) in found
    assert sorted(assigned(sa.translate(rules, table, cutoff=0, engine="sparql"))) == found


@only_on("virtuoso")
@pytest.mark.parametrize("is_closed", [False, True])
def test_rules_are_uploaded_or_else_sent_as_updates(server, into, monkeypatch, is_closed):
    sent, post = [], client.post

    def watched(url, text, *more):
        sent.append(text)
        return post(url.replace("crud", "closed") if is_closed else url, text, *more)

    monkeypatch.setattr(client, "post", watched)
    check_like_process(server, into, clustered("contains"), RECORDS, batch_size=500, cutoff=0.3)
    uploads = [text for text in sent if isinstance(text, bytes)]
    assert len(uploads) == (1 if is_closed else 3)
    assert any("INSERT DATA" in text for text in sent if text not in uploads) == is_closed


@only_on("oxigraph")
def test_a_slow_server_is_never_silent(server, into, tmp_path, monkeypatch, caplog):
    post = client.post

    def slow(url, text, *more):
        if "INSERT DATA" in text and "this:starts" in text:
            for _ in range(1000):
                if {"% sent", "still working"} <= set(heard()):
                    break
                time.sleep(0.01)
        return post(url, text, *more)

    def heard():
        since = caplog.text.partition("Sending 1 rule")[2]
        return re.findall("% sent|still working|Done with|Dropping", since)

    monkeypatch.setattr(client, "post", slow)
    monkeypatch.setattr(progress, "SECONDS", 0.05)
    caplog.set_level(logging.INFO, "skosalign")
    records = holding(server, write_records(tmp_path / "r.tsv", [("a", "")]))
    sa.translate_in_store(SIMPLE, records, into)
    assert set(heard()) == {"% sent", "still working", "Done with", "Dropping"}


@only_on("oxigraph")
def test_a_batch_that_the_server_silently_drops(server, into, tmp_path, monkeypatch):
    records = holding(server, write_records(tmp_path / "r.tsv", [("a", "")] * 5 + [("b", "")]))
    insert, calls = Additions.insert, count()
    monkeypatch.setattr(Additions, "insert", lambda *given: next(calls) == 1 or insert(*given))
    with pytest.raises(sa.SkosalignError, match=r"(?s)nothing to 2 of 5 sampled.*run it again"):
        sa.translate_in_store(SIMPLE, records, into, batch_size=2)
    assert not left_behind(server, into)
    assert sa.translate_in_store(SIMPLE, records, into, batch_size=2).assigned == 5


@pytest.fixture(scope="module")
def corpus(shared, tmp_path_factory):
    """Rules learned from some real records, and a table of others, most with hidden targets."""
    folder = tmp_path_factory.mktemp("corpus")
    packed = (shared / "corpora/gutenberg-small/records.tsv.gz").read_bytes()
    (folder / "all.tsv").write_bytes(gzip.decompress(packed))
    records = [(r["record"], r["source"], r["target"]) for r in rows(folder / "all.tsv", quoting=3)]
    hidden = [(record, source, "") for record, source, _ in records[::36]]
    for name, some in (("train.tsv", records[1::12]), ("r.tsv", hidden + records[2::120])):
        (folder / name).write_text(
            "\n".join(map("\t".join, [("record", "source", "target"), *some]))
        )
    return sa.learn(folder / "train.tsv").alignment, folder / "r.tsv"


def test_a_real_corpus(server, into, corpus):
    assert len(check_like_process(server, into, *corpus, batch_size=500)) > 50


@only_on("virtuoso")
def test_one_class_and_classes_never_seen(server, into, tmp_path):
    def table(name, pairs):
        dewey, bk = "http://dewey.info/class/{}/".format, "http://uri.gbv.de/terminology/bk/"
        lines = [
            f"{R}{n}\t{' '.join(map(dewey, source.split()))}\t{target and bk + target}\n"
            for n, (source, target) in enumerate(pairs)
        ]
        (tmp_path / name).write_text("record\tsource\ttarget\n" + "".join(lines))
        return tmp_path / name

    books = [("628.51", "58.50"), ("628.52", "58.50"), ("636", "48.60")] * 9
    rules = sa.learn(table("both.tsv", books)).alignment
    new = table("new.tsv", [("628.53", ""), ("628.51 636", ""), ("636.7", "")])
    found = check_like_process(server, into, rules, new, cutoff=0.1)
    assert [concept[-5:] for _, concept, _ in found] == ["58.50", "58.50", "48.60"]


def test_one_batch_adds_more_than_the_cap_and_goes_in_bounded_requests(server, into, tmp_path):
    """Virtuoso limits a list to 4,094 values, and a result to 10,000 rows."""
    records = holding(server, write_records(tmp_path / "r.tsv", [("a", "")] * 5100))
    rules = sa.Alignment.of([rule("a", "x AND y")])
    assert sa.translate_in_store(rules, records, into, batch_size=10**6).assigned == 10_200
    assert server.size(into) == 61_200


def test_a_server_stopped_mid_run(server, into, alignment, monkeypatch, caplog):
    class Stopper(logging.Handler):
        def emit(self, record):
            if record.getMessage().startswith("Done with 20 "):
                server.kill()

    records = holding(server, RECORDS)
    expected = sorted(assigned(sa.translate(alignment, RECORDS)))
    caplog.set_level(logging.INFO, "skosalign")
    with monkeypatch.context() as patch:
        patch.setattr(client, "PAUSES", (0.01,))
        patch.setattr(logging.getLogger("skosalign"), "handlers", [Stopper()])
        try:
            with pytest.raises(sa.SkosalignError, match=r"(?s)stopped answering.*run it again"):
                sa.translate_in_store(alignment, records, into, batch_size=10)
        finally:
            server.kill()
            server.start()
    assert 0 < len(added(server, into)) < len(expected)
    assert left_behind(server, into)
    sa.translate_in_store(alignment, records, into, batch_size=30)
    assert added(server, into) == expected
    assert server.size(into) == 6 * len(expected)
    assert not left_behind(server, into)


def test_dry_run_revision_and_undo_keep_other_data(server, into, cli, tmp_path):
    records = holding(server, write_records(tmp_path / "r.tsv", [("a", "")] * 3 + [("b", "")]))
    theirs = f"""<{R}0> <{DCTERMS.subject}> <{T}x> . <{R}1> <{DCTERMS.title}> "Theirs" .
        <urn:x:note> a <{RDF.Statement}> ; <{RDF.subject}> <{R}0> ;
            <{RDF.predicate}> <{DCTERMS.subject}> ;
            <{RDF.object}> <{T}x> ; <urn:skosalign:terms#confidence> 0.5 ."""
    server.load(theirs, graph=into)
    before, catalogue = content(server, into), content(server, records.graph)
    sa.convert(SIMPLE, "first.tsv")
    sa.convert(sa.Alignment.of([rule("b", "y", 0.7)]), "revised.tsv")

    def run(rules, *more):
        result = cli(
            "translate", rules, server.url, "--graph", records.graph, "--into-graph", into, *more
        )
        assert result.error is None
        return result.out

    assert "Would assign 2 concepts to 2 of 3 records" in run("first.tsv", "--dry-run")
    assert (content(server, into), left_behind(server, into)) == (before, 0)
    assert "Assigned 2 concepts to 2 of 3 records" in run("first.tsv")
    assert "Replaced 2 concepts" in run("revised.tsv")
    assert added(server, into) == [(R + "0", T + "x", 0.5), (R + "3", T + "y", 0.7)]
    assert "Would take 1 assigned concept" in run("revised.tsv", "--undo", "--dry-run")
    assert "Took 1 assigned concept" in run("revised.tsv", "--undo")
    assert (content(server, into), left_behind(server, into)) == (before, 0)
    assert content(server, records.graph) == catalogue


def test_the_default_graph_and_records_that_people_index_later(server, into, caplog):
    """On Virtuoso the default graph shows our own additions too."""
    has = f"urn:test:{uuid.uuid4()}"
    graph = "default" if isinstance(server, Oxigraph) else None
    odd = f'[] <{has}> <{S}a> . <{R}1> <{has}> "words" .'
    server.load(f"<{R}1> <{has}> <{S}a> . <{R}é> <{has}> <{S}a> . {odd}", graph=graph)

    def run(**options):
        return sa.translate_in_store(SIMPLE, sa.Endpoint(server.url), into, property=has, **options)

    assert [run().assigned, run(dry_run=True).assigned, run().assigned] == [2, 2, 2]
    assert "Records that are blank nodes, skipped" in caplog.text
    assert "Concepts of neither vocabulary, skipped: 1 (words)" in caplog.text
    server.load(f"<{R}1> <{has}> <{T}x> .", graph=graph)
    assert (run().indexed, server.size(into)) == (1, 6)
    assert server.select(f"SELECT ?r {{ ?r <{has}> ?c }}", into) == [(R + "é",)]


def test_subjects_that_are_no_iris_count_as_in_a_file(server, into, tmp_path, caplog):
    text = f"""@prefix dct: <{DCTERMS}> . @prefix rdf: <{RDF}> . @prefix skos: <{SKOS}> .
    @prefix r: <{R}> . @prefix s: <{S}> .
    r:literal dct:subject s:a, "Öfen"@de . r:node dct:subject s:a, [ rdf:value "Öfen" ] .
    r:older dct:subject s:a ; <{DC.subject}> "öfen" .
    r:typed dct:subject s:a, "No rule has this"^^dct:LCSH .
    r:member dct:subject s:a, [ skos:prefLabel "Nor this" ; skos:inScheme dct:LCSH ] .
    r:keyword dct:subject s:a, "Free words", [ rdf:value "Öfen" ; skos:inScheme dct:MESH ] .
    r:worded dct:subject "Wärme", [] . r:excepted dct:subject s:a, [ rdf:value "Bees" ] .
    r:respelled dct:subject <{S.replace("https", "http")}a> ."""
    (tmp_path / "r.ttl").write_text(text, encoding="utf-8")
    labels = {S + "a": "Wärme", S + "b": "Bees", T + "x": "Öfen"}
    rules = replace(sa.Alignment.of([rule("a AND NOT b", "x", 0.9)]), labels=labels)
    records = sa.Endpoint(server.url, server.load(text))
    result = sa.translate_in_store(rules, records, into, target_scheme="lcsh")
    assert "blank nodes with no label, skipped: 1" in caplog.text
    expected = sorted(assigned(sa.translate(rules, tmp_path / "r.ttl", target_scheme="lcsh")))
    assert added(server, into) == expected
    # A free keyword does not make a record count as indexed, even if it is a target's label.
    translated = "keyword", "literal", "node", "older", "respelled", "worded"
    assert [record for record, _, _ in expected] == [R + name for name in translated]
    assert result.indexed == 2


def test_an_unrelated_translation_is_not_replaced(server, into, tmp_path):
    table = write_records(tmp_path / "r.tsv", [("a", "")])
    records = holding(server, table)
    sa.translate_in_store(SIMPLE, records, into)
    elsewhere = sa.Rule(sa.Expression.of(S + "a"), "<", sa.Expression.of("http://third.example/c"))
    for rules, given in ((sa.Alignment.of([elsewhere]), records), (SIMPLE, holding(server, table))):
        with pytest.raises(sa.SkosalignError, match="holds a translation of another"):
            sa.translate_in_store(rules, given, into)
    assert added(server, into) == [(R + "0", T + "x", 0.9)]


@only_on("virtuoso")
def test_a_missing_or_wrong_login(server, into, tmp_path, monkeypatch):
    records = holding(server, write_records(tmp_path / "r.tsv", [("a", "")]))
    monkeypatch.setenv("SKOSALIGN_PASSWORD", "made-up")
    with pytest.raises(sa.SkosalignError, match="refused the login"):
        sa.translate_in_store(SIMPLE, records, into)
    monkeypatch.delenv("SKOSALIGN_SERVER")
    with pytest.raises(sa.SkosalignError, match=r"wants a login\. Set SKOSALIGN_SERVER=http://127"):
        sa.translate_in_store(SIMPLE, records, into)


@only_on("oxigraph")
def test_a_second_server_with_all_graphs_as_its_default(into, alignment, tmp_path):
    union = Oxigraph(tmp_path)
    union.command.append("--union-default-graph")
    union.start()
    try:
        union.load(as_triples(RECORDS))
        for _ in range(2):
            sa.translate_in_store(alignment, sa.Endpoint(union.url), into)
            assert added(union, into) == sorted(assigned(sa.translate(alignment, RECORDS)))
    finally:
        union.kill()
