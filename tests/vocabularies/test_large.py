"""What is done for large files, with the limits lowered so that small ones count as large."""

import json
import pickle

import pytest
import rdflib
from helpers import EXAMPLE, KEYWORD, VOCABULARIES, S, T, write_records

import skosalign as sa
from skosalign.io import dumps, files
from skosalign.records.options import RecordOptions
from skosalign.records.training import read_training
from skosalign.vocabularies import columns, read

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def enlarge(monkeypatch):
    def enlarge():
        monkeypatch.setattr(read, "STREAMED", 0)
        monkeypatch.setattr(columns, "LARGE", 3)
        monkeypatch.setattr(columns, "_BATCH", 7)
        monkeypatch.setattr(dumps, "_BATCH", 50)
        monkeypatch.setattr(dumps, "_LONG", 2000)
        monkeypatch.setattr(files, "BLOCK", 333)

    return enlarge


@pytest.mark.parametrize("syntax", ["turtle", "pretty-xml", "json-ld", "compact", "nt"])
def test_a_streamed_file_gives_the_same_concepts(tmp_path, enlarge, monkeypatch, syntax):
    expected, graph = sa.read_vocabulary(VOCABULARIES["source"]), rdflib.Graph()
    graph.parse(VOCABULARIES["source"])
    if syntax == "compact":
        text = graph.serialize(format="json-ld", context={"s": str(rdflib.SKOS)})
    else:
        text = graph.serialize(format=syntax)
    text = text.replace("<skos:prefLabel", "<!-- <a> is no element --><skos:prefLabel")
    (path := tmp_path / "dump").write_text(text, encoding="utf-8")
    enlarge()
    monkeypatch.setattr(files, "MAX_BYTES", 7000)
    assert path.stat().st_size > 7000
    found = sa.read_vocabulary(path)
    assert isinstance(found.concepts, columns.Concepts)
    assert (found, found.languages) == (expected, expected.languages)
    assert found.concepts[KEYWORD + "gases"] == expected.concepts[KEYWORD + "gases"]
    assert KEYWORD not in found.concepts
    assert pickle.loads(pickle.dumps(found)) == expected


XML = '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n' + "<r:Description/>\n" * 50
NODES = json.dumps([{"@id": f"a:{n}"} for n in range(50)], indent=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<a:a> <a:b> <a:c> .\n" * 50 + "<a:a> <a:b", "line 51"),
        ("<a:a> <a:b> <<( <a:a> <a:b> <a:c> )>> .".replace("<a:b>", "a", 1), "triple terms"),
        (XML, "line 52: .*truncated"),
        (XML + "text\n</r:RDF>", "line 5[12]: .*not valid RDF/XML"),
        (NODES[:-1], "line 152: .*truncated"),
    ],
    ids=range(5),
)
def test_a_damaged_dump_is_refused_with_its_line(tmp_path, enlarge, text, message):
    (tmp_path / "dump").write_text(text)
    enlarge()
    with pytest.raises(sa.InputError, match=message):
        sa.read_vocabulary(tmp_path / "dump")


def test_a_large_vocabulary_translates_and_converts_like_a_small_one(tmp_path, enlarge):
    records = EXAMPLE / "records.tsv"
    rules = sa.learn(records, **VOCABULARIES).alignment

    def results(name):
        sa.translate(rules, records, tmp_path / f"{name}.tsv", **VOCABULARIES)
        sa.convert(sa.read_vocabulary(VOCABULARIES["target"]), tmp_path / f"{name}.ttl")
        graph = rdflib.Graph().parse(tmp_path / f"{name}.ttl")
        return (tmp_path / f"{name}.tsv").read_bytes(), set(graph)

    expected = results("small")
    enlarge()
    assert results("large") == expected


def test_learning_keeps_the_targets_whose_labels_are_like_the_sources(tmp_path, enlarge):
    def vocabulary(name, base, labels):
        lines = (f"<{base}{key}>\t{label}\n" for key, label in labels.items())
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    words = [f"{a}{b}land {b}{a}shire" for a in "bcdfgh" for b in "aeiou"]
    source = vocabulary("s.tsv", S, dict(enumerate(words)))
    target = vocabulary("t.tsv", T, {**dict(enumerate(words)), "far": "Unrelated"})
    records = write_records(tmp_path / "r.tsv", [(str(n), str(n) * (n > 0)) for n in range(30)])
    enlarge()
    kept = read_training(records, source, target, RecordOptions()).target.concepts
    assert kept.keys() == {f"{T}{n}" for n in range(30)}


@pytest.mark.parametrize("name", ["rules.ndjson", "rules.json", "rules.sssom.tsv", "rules.rdf"])
def test_large_mappings_with_labels_are_no_vocabulary(name, alignment, tmp_path, monkeypatch):
    sa.publish(alignment, path := tmp_path / name)
    small = sa.inspect(path)
    monkeypatch.setattr("skosalign.api.inspect._WHOLE", 0)
    assert sa.inspect(path) == small and small.kind == "alignment"
