"""`convert` on vocabularies, and the IRIs of terms that have none."""

from dataclasses import replace

import openpyxl
import pytest
import rdflib
from helpers import EXAMPLE, KEYWORD, T, rule
from rdflib import DCTERMS, RDF, SKOS, Literal, URIRef
from rdflib.compare import isomorphic

import skosalign as sa

BASE = "https://example.org/terms/"
ROWS = [
    ["id", "term", "synonyms", "broader", "Definition (de)"],
    ["1", "Ships", "Vessels; Ships", "", "Große Boote"],
    ["2 a", "Tankers", "", "Ships", ""],
]
AWKWARD = r"""
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <https://example.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:a a skos:Concept ; skos:prefLabel "  <a> & ]]> \"b\"\n\t"@en-GB, "e\u0301"@fr ;
   skos:note "", " ", "line\r\nend", [ :by [ :name "x" ] ], ( 1 2.50 true ) ;
   skos:notation "007"^^xsd:integer, "1.0"^^:code ; :unknown :b .
"""


def graph(path):
    syntax = {"jsonld": "json-ld", "rdf": "xml", "nq": "nquads"}.get(path.suffix[1:])
    merged = rdflib.Graph()
    for *triple, _ in rdflib.Dataset().parse(path, format=syntax).quads():
        merged.add(tuple(triple))
    return merged


@pytest.mark.parametrize("ending", ["ttl", "nt", "nq", "trig", "rdf", "jsonld"])
def test_rdf_syntaxes_lose_nothing(tmp_path, ending):
    (tmp_path / "in.ttl").write_text(AWKWARD)
    sa.convert(tmp_path / "in.ttl", tmp_path / f"out.{ending}")
    sa.convert(tmp_path / f"out.{ending}", tmp_path / "back.nt")
    original = graph(tmp_path / "in.ttl")
    assert isomorphic(graph(tmp_path / f"out.{ending}"), original)
    assert isomorphic(graph(tmp_path / "back.nt"), original)


@pytest.mark.parametrize(
    ("name", "ending"),
    [("ysa-latin1.rdf", "jsonld"), ("cultural-places.jsonld", "rdf"), ("xl-and-plain.ttl", "nt")],
)
def test_real_thesauri_lose_nothing(shared, tmp_path, name, ending):
    sa.convert(shared / "skos" / name, tmp_path / f"out.{ending}")
    assert isomorphic(graph(tmp_path / f"out.{ending}"), graph(shared / "skos" / name))


@pytest.mark.parametrize("triple", [r':a :p "\u0001" .', ":a <https://example.org/1/> :b ."])
def test_what_xml_cannot_hold_is_refused(tmp_path, triple):
    (tmp_path / "in.ttl").write_text(AWKWARD + triple)
    with pytest.raises(sa.SkosalignError, match="cannot be written as RDF/XML"):
        sa.convert(tmp_path / "in.ttl", tmp_path / "out.rdf")


def test_named_graphs_are_merged_only_on_request(cli, tmp_path):
    (tmp_path / "in.trig").write_text(f"<{BASE}> {{ <{BASE}a> a <{SKOS.Concept}> }}")
    assert "cannot hold named graphs" in cli("convert", "in.trig", "-o", "out.ttl").error
    assert "1 concept" in cli("convert", "in.trig", "-o", "out.ttl", "--merge-graphs").out


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.csv").write_text("".join(",".join(row) + "\n" for row in ROWS), "utf-8")
    return tmp_path / "terms.csv"


def test_a_term_list_becomes_skos(cli, tmp_path, terms):
    assert "--base-iri IRI" in cli("convert", terms, "-o", "a.ttl").error
    options = ["--base-iri", BASE[:-1], "--language", "en", "--title", "Shipping"]
    assert "2 concepts" in cli("convert", terms, "-o", "a.ttl", *options).out
    skos, ships, tankers = graph(tmp_path / "a.ttl"), URIRef(BASE + "1"), URIRef(BASE + "2%20a")
    assert set(skos.subjects(RDF.type, SKOS.Concept)) == {ships, tankers}
    assert {
        (ships, SKOS.prefLabel, Literal("Ships", "en")),
        (ships, SKOS.definition, Literal("Große Boote", "de")),
        (ships, SKOS.narrower, tankers),
        (tankers, SKOS.broader, ships),
        (URIRef(BASE), SKOS.hasTopConcept, ships),
        (URIRef(BASE), DCTERMS.title, Literal("Shipping")),
    } <= set(skos)
    assert list(skos.objects(ships, SKOS.altLabel)) == [Literal("Vessels", "en")]

    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert cli("convert", "list.xlsx", "-o", "b.ttl", *options).error is None
    assert isomorphic(graph(tmp_path / "b.ttl"), skos)


def link(left, right):
    return sa.Rule(sa.Expression.of(left), "=", sa.Expression.of(right))


def test_links_and_the_list_get_the_same_iris(tmp_path, terms):
    private = max(sa.read_vocabulary(terms).concepts)
    rules = replace(sa.Alignment.of([link(private, T + "x")]), labels={private: "Tankers"})
    public = sa.publish(rules, tmp_path / "a.rdf", base_iri=BASE).alignment
    assert "urn:skosalign:terms:" not in (tmp_path / "a.rdf").read_text("utf-8")
    assert public.labels == {BASE + "2%20a": "Tankers"}
    sa.convert_vocabulary(terms, tmp_path / "a.ttl", alignment=rules, base_iri=BASE)
    skos = graph(tmp_path / "a.ttl")
    assert skos.value(URIRef(BASE + "2%20a"), SKOS.exactMatch) == URIRef(T + "x")
    assert skos.value(URIRef(BASE + "2%20a"), SKOS.prefLabel) == Literal("Tankers")


def test_each_list_needs_a_base_of_its_own(cli, tmp_path):
    old, new = "urn:skosalign:terms:old:1", "urn:skosalign:terms:new%20list:1"
    rules = replace(sa.Alignment.of([link(old, new), rule("a", "x")]), fields={new: "$a One"})
    sa.convert(rules, tmp_path / "a.tsv")

    def publish(*options):
        return cli("publish", "a.tsv", "-o", "a.rdf", *options)

    assert "1 of the 2 rules" in publish().error
    assert "--base-iri new%20list=IRI --base-iri old=IRI" in publish("--base-iri", BASE).error
    assert "the same base" in publish("--base-iri", BASE, "--base-iri", f"old={BASE}").error
    assert "needs an IRI" in publish("--base-iri", "terms").error
    assert not (tmp_path / "a.rdf").exists()
    assert "known only by its label: 1" in publish("--without-iri", "omit").out
    assert list(sa.read_alignment(tmp_path / "a.rdf")) == [rule("a", "x")]
    assert publish("--without-iri", "keep").error is None
    assert new in sa.read_alignment(tmp_path / "a.rdf").target_concepts
    assert publish("--base-iri", "urn:x:old", "--base-iri", f"new list={BASE}").error is None
    back = sa.read_alignment(tmp_path / "a.rdf")
    assert link("urn:x:old:1", BASE + "1") in set(back)
    assert back.fields == {BASE + "1": "$a One"}


def test_a_thesaurus_gets_its_links_and_is_then_both(cli, tmp_path, rules_file):
    source = EXAMPLE / "source.ttl"
    run = cli("convert", source, "--alignment", rules_file, "-o", "a.ttl")
    assert run.error is None
    assert "Left out" in run.err
    before, after = graph(source), graph(tmp_path / "a.ttl")
    assert set(before) < set(after)
    assert set((after - before).predicates()) <= {SKOS.relatedMatch, SKOS.closeMatch}
    assert sa.inspect(tmp_path / "a.ttl").facts == sa.inspect(source).facts
    links = sa.convert(tmp_path / "a.ttl", tmp_path / "a.sssom.tsv")
    assert len(links) == len(after - before)
    assert links.labels[KEYWORD + "bees"] == "Bees"
    # Its own links stand, so that no pair gets a second relation.
    exact = sa.Alignment.of(replace(r, relation="=") for r in links)
    sa.convert_vocabulary(tmp_path / "a.ttl", tmp_path / "b.ttl", alignment=exact)
    assert isomorphic(graph(tmp_path / "b.ttl"), after)
    run = cli("convert", EXAMPLE / "target.ttl", "--alignment", rules_file, "-o", "c.ttl")
    assert "skosalign reverse" in run.error


RETIRED = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <https://example.org/> .
@prefix dct: <http://purl.org/dc/terms/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
:one a skos:ConceptScheme ; dct:title "One" .
:a a skos:Concept, :Place ; skos:prefLabel "A"@en ; skos:inScheme :one ; skos:related :b ;
   skos:broader <https://example.net/outside> .
:b a skos:Concept ; skos:broader :a ; skos:inScheme :other ; owl:deprecated true .
:gone dct:isReplacedBy :a .
"""


def test_a_vocabulary_in_hand_is_written_with_all_that_it_holds(tmp_path):
    (tmp_path / "in.ttl").write_text(RETIRED)
    for path in (tmp_path / "in.ttl", EXAMPLE / "target.ttl"):
        vocabulary = sa.read_vocabulary(path)
        for convert in (sa.convert, sa.convert_vocabulary):
            convert(vocabulary, tmp_path / "out.ttl")
            assert sa.read_vocabulary(tmp_path / "out.ttl") == vocabulary
    with pytest.raises(sa.SkosalignError, match="give a vocabulary one of the endings"):
        sa.convert(vocabulary, tmp_path / "out.tsv")


def test_a_term_list_in_hand_is_written_as_its_file_is(tmp_path):
    (tmp_path / "terms.tsv").write_text("".join("\t".join(row) + "\n" for row in ROWS), "utf-8")
    terms = sa.read_vocabulary(tmp_path / "terms.tsv")
    with pytest.raises(sa.SkosalignError, match="--base-iri"):
        sa.convert(terms, tmp_path / "a.ttl")
    sa.convert(terms, tmp_path / "a.ttl", base_iri=BASE)
    sa.convert(tmp_path / "terms.tsv", tmp_path / "b.ttl", base_iri=BASE)
    assert (tmp_path / "a.ttl").read_bytes() == (tmp_path / "b.ttl").read_bytes()
