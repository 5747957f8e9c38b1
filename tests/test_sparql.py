"""The published query, on stores that run no code of ours."""

import json
import socket
import subprocess
import sysconfig
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import rdflib
from helpers import EXAMPLE, assigned, rows

import skosalign as sa

OXIGRAPH = Path(sysconfig.get_path("scripts")) / "oxigraph"


def pending(folder, property):
    """The example's records with source concepts only, as N-Triples."""
    triples = (
        f"<{row['record']}> <{property}> <{concept}> .\n"
        for row in rows(EXAMPLE / "records.tsv")
        if not row["target"]
        for concept in row["source"].split()
    )
    (folder / "records.nt").write_text("".join(triples))
    return folder / "records.nt"


def ask_server(folder, files, query):
    for file in files:
        subprocess.run([OXIGRAPH, "load", "--location", folder, "--file", file], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    request = urllib.request.Request(
        f"http://{address}/query",
        urllib.parse.urlencode({"query": query}).encode(),
        {"Accept": "application/sparql-results+json"},
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([OXIGRAPH, "serve", "--location", folder, "--bind", address]) as server:
        try:
            for _ in range(100):
                try:
                    found = json.load(opener.open(request, timeout=60))["results"]["bindings"]
                except urllib.error.URLError as error:
                    if not isinstance(error.reason, ConnectionRefusedError):
                        raise
                    time.sleep(0.1)
                else:
                    return [
                        [b[v]["value"] for v in ("record", "concept", "confidence")] for b in found
                    ]
            pytest.fail("the server did not start")
        finally:
            server.terminate()


def ask_rdflib(folder, files, query):
    graph = rdflib.Graph()
    for file in files:
        graph.parse(file)
    return graph.query(query)


@pytest.mark.parametrize("ask", [ask_server, ask_rdflib])
@pytest.mark.parametrize("form", ["working", "published"])
def test_the_query_gives_what_translate_gives(tmp_path, alignment, ask, form):
    rules = alignment if form == "working" else sa.publish(alignment).alignment
    query, triples = sa.publish(rules, tmp_path / "rules.rq", property="dc:subject").files
    other = sa.publish(sa.learn(EXAMPLE / "test.tsv").alignment, tmp_path / "other.rq").files[1]
    # Neither loading the rules twice nor another alignment's rules may change anything.
    files = [pending(tmp_path, rdflib.DC.subject), triples, triples, other]
    found = ask(tmp_path / "store", files, query.read_text())
    expected = assigned(sa.translate(rules, EXAMPLE / "records.tsv"))
    assert len(expected) > 50
    assert sorted((str(r), str(c), float(p)) for r, c, p in found) == sorted(expected)


@pytest.mark.parametrize("ask", [ask_server, ask_rdflib])
@pytest.mark.parametrize("firing", ["equal", "contains", "within", "all", "cascade"])
def test_subjects_of_other_vocabularies_do_not_disturb_a_firing(tmp_path, ask, firing):
    rules = sa.learn(EXAMPLE / "records.tsv", grouping="clustering", firing=firing).alignment
    query, triples = sa.publish(rules, tmp_path / "rules.rq", cutoff=0).files
    records = pending(tmp_path, rdflib.DCTERMS.subject)
    lines = records.read_text().splitlines()
    others = (
        f'{line.rsplit(maxsplit=2)[0]} <http://third.example/c>, "a keyword" .' for line in lines
    )
    (tmp_path / "others.ttl").write_text("\n".join(others))
    found = ask(tmp_path / "store", [records, tmp_path / "others.ttl", triples], query.read_text())
    expected = assigned(sa.translate(rules, EXAMPLE / "records.tsv", cutoff=0))
    assert len(expected) > 5
    assert sorted((str(r), str(c), float(p)) for r, c, p in found) == sorted(expected)
