"""The default matcher. The little glossaries are made up."""

import json
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
import rdflib
from helpers import EXAMPLE, HEADING, KEYWORD, VOCABULARIES, S, T, assigned, rows, rule
from hypothesis import given, settings
from hypothesis import strategies as st

import skosalign as sa
from skosalign.core.provenance import LinkKind, link_kind
from skosalign.matching.default import embeddings

SKOS = f"@prefix s: <{rdflib.SKOS}> . @prefix : <{S}> .\n"


@pytest.fixture
def match(tmp_path):
    """Matches two tables, each given as its lines with "|" between the cells."""

    def match(source, target, **options):
        for name, lines in (("old.tsv", source), ("new.tsv", target)):
            (tmp_path / name).write_text("\n".join(lines).replace("|", "\t") + "\n", "utf-8")
        return sa.match(tmp_path / "old.tsv", tmp_path / "new.tsv", **options)

    return match


def words(alignment):
    return {r.words(alignment.labels): r for r in alignment}


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [
        ("en", "Rock shelter", "rock-shelters"),
        ("en", "Phalanx of the hand", "Hand phalanx"),
        ("en", "Palaeolithic", "Paleolithic"),
        ("en", "Archaic (Greece)", "Archaic"),
        ("en", "Ethnic/national minorities", "Ethnic minorities"),
        ("en", "Mice", "Mouse"),
        ("en", "Knee diseases", "Knee--Diseases"),
        ("en", "Shopping centres", "Shopping center"),
        ("en", "Fruits and vegetables", "Vegetables and fruits"),
        ("en", "Loop of Henle ascending limb", "Ascending limb of Henle's loop"),
        ("de", "Straßen", "STRASSE"),
        ("de", "Agrarsystem", "Agrarsysteme"),
        ("fr", "Économie", "economie"),
        ("zh", "图书馆", "图书馆"),
        ("ru", "Библиотеки", "Библиотека"),
    ],
)
def test_two_ways_to_write_one_label(match, language, source, target):
    head = f"term@{language}"
    links = match([head, source, "Opera"], [head, target, "Volcano"]).links
    assert list(words(links)) == [f"{source} = {target}"]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Phase 2 trials", "Phase 3 trials"),
        ("Imports", "Exports"),
        ("Non-alcoholic beverages", "Alcoholic beverages"),
        ("Inorganic chemistry", "Organic chemistry"),
        ("World War I", "World War II"),
        ("Mercury (planet)", "Mercury (element)"),
        ("C#", "C"),
        ("History of philosophy", "Philosophy of history"),
        ("Milk chocolate", "Chocolate milk"),
        ("Geowissenschaften", "Biowissenschaften"),
        ("Early Bronze Age", "Late Bronze Age"),
        ("Cheese", "Chess"),
        ("Planes", "Plans"),
        ("Linen", "Lines"),
        ("Clans", "Class"),
        ("Organ", "Organization"),
        ("Knee", "Knee--Diseases"),
        ("Fruit vegetable", "Fruit and vegetables"),
        ("Pithos", "Pit"),
        ("Psychology", "Communication psychology"),
        ("Wirtschaftsinformation", "Wissenschaftsinformation"),
    ],
)
def test_labels_that_only_look_alike(match, source, target):
    assert not [r for r in match(["term", source], ["term", target]).links if r.relation == "="]


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [
        ("en", "Lawrence (Mass.)", "Mass (Physics)"),
        ("en", "Lawrence (Mass.)", "Mass"),
        ("en", "Wood, Grant", "Grants"),
        ("en", "Products from third countries", "Third countries"),
        ("de", "Teller", "Tell"),
        ("de", "Sekundarstufe I", "I"),
        ("de", "Versuchstierkunde", "Kunde"),
        ("de", "Darlehen", "Ehe"),
        ("de", "Darlehen", "Lehen"),
        ("de", "Photosynthese", "Hessen"),
        ("de", "Wirtschaft", "Schaft"),
        ("de", "Verbrauch", "Rauch"),
        ("de", "Gleichgewicht rotierender Flüssigkeiten", "Flüssigkeit"),
    ],
)
def test_the_end_of_a_label_is_not_always_its_kind(match, language, source, target):
    head = f"term@{language}"
    assert not len(match([head, source], [head, target]).links)


def test_a_heading_combines_its_main_term_with_its_subdivisions(match):
    source = ["term", "Knee--Diseases", "Knee--Surgery--History"]
    assert set(words(match(source, ["term", "Knee", "Diseases", "History"]).links)) == {
        "Knee--Diseases = Diseases AND Knee",
        "Knee--Surgery--History → Knee",
    }


def test_a_qualified_label_gives_way_to_the_plain_one(match):
    links = match(["term", "Russia (Motif)", "Russia"], ["term", "Russia"]).links
    assert list(words(links)) == ["Russia = Russia"]


def test_a_qualifier_that_often_makes_another_concept_always_does(match):
    places = ["Russia", "Egypt", "Italy"]
    source = ["term", *places, *(f"{place} (Motif)" for place in [*places, "China"]), "Peru (Land)"]
    links = match(source, ["term", "China", "Peru"]).links
    assert list(words(links)) == ["Peru (Land) = Peru"]


def test_a_notation_before_a_label_is_no_word_of_it(match):
    links = match(["term", "Space flight"], ["code|term", "W.12|W.12 Space flight"]).links
    assert [link.relation for link in links] == ["="]


@pytest.mark.parametrize(
    ("head", "source", "target", "expected"),
    [
        ("term|synonyms", "Machine guns|", ["Machines|", "Weapons|Guns"], "Weapons"),
        ("term@de|term@en", "Planspiel|Business game", ["Plan|Plan", "Spiel|Game"], "Game"),
        ("term@de", "Alte Geschichte", ["Alte", "Geschichte"], "Geschichte"),
        ("term", "Religion and science", ["Religion", "Science"], None),
    ],
)
def test_a_doubtful_compound_is_no_link(match, head, source, target, expected):
    links = match([head, source], [head, *target]).links
    assert [(r.relation, r.right.words(links.labels)) for r in links] == [("<", expected)] * bool(
        expected
    )


def test_synonyms_show_which_words_may_stand_in(match):
    def confidence(*others):
        target = ["term|synonyms", "Gastric mucosa|", *others]
        found = words(match(["term", "Stomach mucosa"], target).alignment)
        return found["Stomach mucosa = Gastric mucosa"].confidence

    parts = "wall", "gland", "ulcer", "artery"
    as_synonyms = confidence(*(f"Gastric {part}|Stomach {part}" for part in parts))
    as_concepts = confidence(*(f"{w} {part}|" for part in parts for w in ("Gastric", "Stomach")))
    assert as_synonyms > 2 * as_concepts


def test_equal_labels_in_two_thesauri_need_no_equal_wording():
    links = words(sa.match(*VOCABULARIES.values()).links)
    assert {"Bridges = bridges", "Transport = transportation", "Agriculture = farming"} <= {*links}


def test_untagged_german_is_read_as_german(match):
    head, text = "term|definition", "Der Teil der Physik, der die Bewegung von Gasen beschreibt"
    links = match([head, f"Gasmechanik|{text}"], [head, "Gase|", "Mechanik|"]).links
    assert list(words(links)) == ["Gasmechanik = Gase AND Mechanik"]


def test_an_equal_label_with_an_unlike_definition_has_no_counterpart(match):
    head = "term|definition"
    result = match(
        [head, "Crane|A crane is a tall machine for lifting loads", "Bees|Insects that make honey"],
        [
            head,
            "Crane|A crane is a wading bird with a long neck",
            "Bees|Insects that collect nectar",
        ],
    )
    assert list(words(result.links)) == ["Bees = Bees"]
    assert "no other word in common" in words(result.alignment)["Crane = Crane"].reason


def test_glossaries_of_different_fields_get_no_links(match):
    head = "term|definition"
    source = ["Tariff|A tax on goods that enter a country", "Invoice|A bill that lists goods sold"]
    target = [
        "Femur|The long bone of the upper leg",
        "Pupil|The opening where light enters the eye",
    ]
    assert not len(match([head, *source], [head, *target]).links)


@pytest.mark.parametrize(("accepted", "lower"), [(3, True), (0, False)])
def test_verdicts_teach_what_synonyms_are_worth(match, tmp_path, accepted, lower):
    """Rejections alone teach nothing: some reviewers mark only the mistakes."""
    source = ["id|term", *(f"{n}|thing {n}" for n in range(20))]
    target = ["id|term|synonyms", *(f"{n}|thing {n}|" for n in range(5))]
    target += (f"{n}|other|thing {n}" for n in range(5, 20))
    before = {
        r.left.words(a.labels): r
        for a in [match(source, target).alignment]
        for r in a
        if r.confidence > 0.3
    }
    verdicts = [("accept", n) for n in range(accepted)] + [("reject", n) for n in range(5, 15)]
    (decisions := tmp_path / "decisions.tsv").write_text(
        "# skosalign-decisions\t1\nverdict\tleft\trelation\tright\tid\n"
        + "".join(
            f"{verdict}\t{(r := before[f'thing {n}']).left}\t=\t{r.right}\td{n}\n"
            for verdict, n in verdicts
        )
    )
    after = {r: r.confidence for r in match(source, target, decisions=decisions).alignment}
    change = after[unjudged := before["thing 19"]] - unjudged.confidence
    assert change < -0.15 if lower else change == 0


def test_stronger_evidence_ranks_higher_and_is_named(match):
    head = "term@en|term@de|synonyms@en"
    links = words(
        match(
            [head, "Bridges|Brücken|", "Bees|Bienen|", "Trains|Züge|"],
            [head, "Bridges|Brücken|", "Bees|Immen|", "Rolling stock||Trains"],
        ).links
    )
    both, one, synonym = (
        links[w] for w in ("Bridges = Bridges", "Bees = Bees", "Trains = Rolling stock")
    )
    assert both.confidence > max(one.confidence, synonym.confidence)
    assert "labels agree in 2 languages" in both.reason
    assert synonym.reason == "“Trains” (preferred, en) = “Trains” (synonym, en)"


def test_the_stored_link_tells_its_kind(match, tmp_path):
    head = "term|synonyms|definition"
    source = ["Bridges||", "Trains||", "Neolitic||", "Gas mechanics||", "Chamber opera||"]
    target = ["Bridges||", "Rolling stock|Trains|", "Neolithic||", "Gases||", "Mechanics||"]
    match(
        [head, *source, "Apiarist||Keeps colonies of bees for honey"],
        [head, *target, "Opera||", "Honey farmer||Keeps bees in colonies for their honey"],
        output=tmp_path / "m.tsv",
    )
    stored = sa.read_alignment(tmp_path / "m.tsv")
    assert {r.left.words(stored.labels): link_kind(r) for r in sa.publish(stored).alignment} == {
        "Bridges": LinkKind.EQUAL_LABELS,
        "Trains": LinkKind.EQUAL_SYNONYM,
        "Neolitic": LinkKind.SIMILAR_LABELS,
        "Gas mechanics": LinkKind.COMPOUND,
        "Chamber opera": LinkKind.NARROWER_LABEL,
        "Apiarist": LinkKind.DESCRIPTIONS,
    }
    assert link_kind(rule("a", "x")) is LinkKind.OTHER


def test_definitions_tell_homonyms_apart_and_the_rivals_stay(match):
    head = "id|term|definition"
    result = match(
        [head, "1|Mercury|A liquid metal", "2|Mercury|The planet nearest the sun"],
        [
            head,
            "a|mercury|Small planet that orbits the sun",
            "b|mercury|Toxic metal, liquid when cold",
        ],
    )
    assert [(str(r.left)[-1], str(r.right)[-1]) for r in result.links] == [("1", "b"), ("2", "a")]
    assert "descriptions share" in next(iter(result.links)).reason
    assert len(result.alignment) == 4


def test_the_hierarchy_tells_homonyms_apart(match):
    source = ["id|term|broader", "1|Animals|", "2|Machines|", "3|Cranes|2", "4|Cranes|1"]
    target = ["id|term|broader", "a|Animals|", "b|Machines|", "c|Cranes|a", "d|Cranes|b"]
    assert [
        "".join(str(side)[-1] for side in (r.left, r.right)) for r in match(source, target).links
    ] == ["1a", "2b", "3d", "4c"]


@pytest.mark.parametrize(
    ("language", "whole", "parts", "expected"),
    [
        ("en", "gas mechanics", ["Gases", "Mechanics"], "gas mechanics = Gases AND Mechanics"),
        (
            "en",
            "Fruits and vegetables",
            ["Fruits", "Vegetables"],
            "Fruits and vegetables = Fruits OR Vegetables",
        ),
        (
            "en",
            "Wage and price controls",
            ["Price control", "Wage control", "Wages"],
            "Wage and price controls = Price control OR Wage control",
        ),
        ("de", "Gasmechanik", ["Gase", "Mechanik"], "Gasmechanik = Gase AND Mechanik"),
        ("fr", "mécanique des gaz", ["Gaz", "Mécanique"], "mécanique des gaz = Gaz AND Mécanique"),
        ("en", "Quantum fluid mechanics", ["Mechanics"], "Quantum fluid mechanics → Mechanics"),
        (
            "en",
            "History of celestial navigation",
            ["History", "Opera"],
            "History of celestial navigation → History",
        ),
    ],
)
def test_compounds_and_kinds_in_both_directions(match, language, whole, parts, expected):
    head = f"term@{language}"
    (link,) = (links := match([head, whole], [head, *parts]).links)
    assert link.words(links.labels) == expected
    (back,) = match([head, *parts], [head, whole]).links
    assert (back.relation, back.compound) == ({"=": "=", "<": ">"}[link.relation], link.compound)


def test_definitions_alone_give_parts_and_wholes(match):
    source = [
        "term|definition",
        "Soy farms|Growing soybeans for seed",
        "Wheat farms|Growing wheat and barley",
        "Shipyards|Building boats",
    ]
    target = [
        "term|definition",
        "Field crops|Growing wheat, barley and soybeans for seed",
        "Opera|Singing on stage",
    ]
    assert set(words(match(source, target).links)) == {
        "Soy farms → Field crops",
        "Wheat farms → Field crops",
    }
    assert set(words(match(target, source).links)) == {
        "Field crops > Soy farms",
        "Field crops > Wheat farms",
    }


def test_no_language_in_common_matches_by_spelling_with_a_hint(match, caplog):
    links = match(["term@de", "Kromleche", "Haus"], ["term@en", "cromlech", "building"]).links
    assert list(words(links)) == ["Kromleche = cromlech"]
    assert "--embeddings" in caplog.text


def test_a_vocabulary_with_itself_gives_its_near_duplicates(tmp_path):
    (tmp_path / "v.csv").write_text("term\nRock shelter\nrock-shelters\nCaves\n")
    links = sa.match(tmp_path / "v.csv", tmp_path / "v.csv").links
    assert list(words(links)) == ["Rock shelter = rock-shelters"]


@pytest.mark.parametrize("copy", ["w.csv", "copy/v.csv"])
def test_a_copy_is_another_vocabulary(tmp_path, copy):
    (tmp_path / "copy").mkdir()
    for name in "v.csv", copy:
        (tmp_path / name).write_text("term\nCaves\nHuts\n")
    links = sa.match(tmp_path / "v.csv", tmp_path / copy).links
    assert list(words(links)) == ["Caves = Caves", "Huts = Huts"]
    assert all(link.left != link.right for link in links)


def test_a_copy_with_the_same_iris_is_matched_too(tmp_path):
    for name in "a.ttl", "b.ttl":
        (tmp_path / name).write_text(SKOS + ':a a s:Concept; s:prefLabel "Caves" .')
    assert list(words(sa.match(tmp_path / "a.ttl", tmp_path / "b.ttl").links)) == ["Caves = Caves"]


def test_schemes_leaves_context_and_deprecated_concepts(tmp_path):
    (tmp_path / "a.ttl").write_text(
        SKOS + ':a a s:Concept; s:prefLabel "Cranes"; s:inScheme :one . :mute a s:Concept .'
        ':b a s:Concept; s:prefLabel "Birds"; s:inScheme :one .'
        ':c a s:Concept; s:prefLabel "Opera" .'
    )
    (tmp_path / "up.ttl").write_text(
        SKOS + ':a s:broader :b . :b s:broader :top . :top a s:Concept; s:prefLabel "Animals" .'
    )
    labels = "Cranes", "Birds", "Opera", "Animals"
    target = rdflib.Graph().parse(
        data=SKOS + "".join(f'<{T}{n}> a s:Concept; s:prefLabel "{n}" .' for n in labels)
    )

    def matched(**options):
        return {
            str(r.right).removeprefix(T)
            for r in sa.match(tmp_path / "a.ttl", target, **options).links
        }

    context = [tmp_path / "up.ttl"]
    assert matched() == matched(source_context=context) == {"Cranes", "Birds", "Opera"}
    assert matched(source_scheme=S + "one") == {"Cranes", "Birds"}
    assert matched(source_context=context, leaves=True) == {"Cranes", "Opera"}
    target.add((rdflib.URIRef(T + "Opera"), rdflib.OWL.deprecated, rdflib.Literal(True)))
    assert matched() == {"Cranes", "Birds"}


@pytest.mark.parametrize("read", [str, sa.read_vocabulary], ids=["file", "object"])
def test_an_accepted_link_may_name_a_concept_of_the_context(tmp_path, read):
    def vocabulary(name, base, *labels):
        concepts = (f'<{base}{n}> a s:Concept; s:prefLabel "{n}" .' for n in labels)
        (tmp_path / name).write_text(SKOS + "".join(concepts))
        return tmp_path / name

    source, target = vocabulary("a.ttl", S, "Cranes"), vocabulary("b.ttl", T, "Cranes")
    (decisions := tmp_path / "decisions.tsv").write_text(
        "# skosalign-decisions\t1\n"
        "verdict\tleft\trelation\tright\tid\n"
        f"accept\t{S}Birds\t=\t{T}Cranes\td1\naccept\t{S}Cranes\t=\t{T}Aves\td2\n"
    )
    result = sa.match(
        source,
        target,
        source_context=[read(vocabulary("above-a.ttl", S, "Birds"))],
        target_context=[read(vocabulary("above-b.ttl", T, "Aves"))],
        decisions=decisions,
    )
    links = words(result.links)
    assert links["Birds = Cranes"].confidence == links["Cranes = Aves"].confidence == 1


def test_a_vocabulary_with_no_text_is_an_error(tmp_path):
    (tmp_path / "a.ttl").write_text(SKOS + ":a a s:Concept .")
    with pytest.raises(sa.InputError, match=r"a.ttl: no concept has a label"):
        sa.match(tmp_path / "a.ttl", VOCABULARIES["target"])


def test_owl_classes_are_concepts():
    graph = rdflib.Graph().parse(
        data=f"""@prefix : <{S}> . @prefix owl: <{rdflib.OWL}> . @prefix rdfs: <{rdflib.RDFS}> .
        :HeartValve a owl:Class ; rdfs:subClassOf :c2, [ owl:someValuesFrom :c2 ] .
        :c2 a owl:Class ; rdfs:label "Body_Part" ;
            <http://www.geneontology.org/formats/oboInOwl#hasRelatedSynonym>
                [ rdfs:label "organ" ] ."""
    )
    valve, part = sa.read_vocabulary(graph).concepts.values()
    assert (valve.label(), valve.broader, valve.related) == (
        "Heart Valve",
        (part.iri,),
        (part.iri,),
    )
    assert (part.label(), part.synonyms) == ("Body Part", (("organ", ""),))


def test_a_glossary_reads_the_same_from_csv_and_xlsx(tmp_path):
    table = [
        ["Our terms"],
        [],
        ["Code", "Term (en)", "prefLabel@de", "Synonyms", "Definition", "Broader", "Owner"],
        ["004", "Computing", "Informatik", "IT, ICT", "On two\nlines", "", "x"],
        ["17.10", "Software", "", "Programs | Apps", "", "Computing", ""],
    ]
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.create_sheet("Notes").append(["Nothing here"])
    book.save(tmp_path / "terms.xlsx")
    (tmp_path / "terms.csv").write_text(
        "".join(";".join(f'"{c}"' for c in row) + "\r\n" for row in table), "utf-8-sig"
    )
    vocabulary = sa.read_vocabulary(tmp_path / "terms.xlsx")
    assert vocabulary == sa.read_vocabulary(tmp_path / "terms.csv")
    computing, software = vocabulary.concepts.values()
    assert (computing.notations, computing.label("de"), software.broader) == (
        ("004",),
        "Informatik",
        (computing.iri,),
    )
    assert [text.value for text in software.synonyms] == ["Apps", "Programs"]
    assert [notice.examples for notice in vocabulary.notices] == [("Owner",)]


def test_a_negation_names_no_kind(match):
    assert not len(match(["term", "Schools without walls"], ["term", "Walls"]).links)


def test_two_glossaries_with_one_file_name_are_kept_apart(tmp_path):
    for year, term in (("2025", "Cats"), ("2026", "Cat")):
        (tmp_path / year).mkdir()
        (tmp_path / year / "terms.csv").write_text(f"code,description\n1,{term}\n")
    rules = sa.match(tmp_path / "2025/terms.csv", tmp_path / "2026/terms.csv").alignment
    assert [rules.labels[c] for c in rules.source_concepts + rules.target_concepts] == [
        "Cats",
        "Cat",
    ]


def test_only_the_choice_is_published_and_translates(tmp_path):
    result = sa.match(*VOCABULARIES.values(), tmp_path / "m.tsv")
    assert 0 < len(result.links) < len(result.alignment)
    sa.convert(tmp_path / "m.tsv", tmp_path / "m.rdf")
    assert sa.read_alignment(tmp_path / "m.rdf") == result.alignment
    simple = [link for link in result.links if not link.compound]
    assert (tmp_path / "m.rdf").read_text("utf-8").count("<Cell ") == len(simple)
    assert sa.publish(tmp_path / "m.rdf").alignment == result.links
    translated = assigned(sa.translate(tmp_path / "m.tsv", EXAMPLE / "records.tsv", cutoff=0.5))
    assert translated == assigned(
        sa.translate(result.links, EXAMPLE / "records.tsv", engine="sparql", cutoff=0.5)
    )
    assert HEADING + "gas-mechanics" in {concept for _, concept, _ in translated}
    assert words(result.links)["Mechanics > celestial mechanics"].left == sa.Expression.of(
        KEYWORD + "mechanics"
    )


def test_embeddings_find_what_spelling_cannot(match):
    pytest.importorskip("sentence_transformers", reason="needs the extra `embeddings`")
    source, target = (
        ["term", "Physicians", "Automobiles", "Volcanoes", "Boats"],
        ["term", "Doctors", "Cars", "Opera", "Sailing boats"],
    )
    assert set(words(match(source, target).links)) == {"Boats > Sailing boats"}
    links = words(match(source, target, embeddings=True).links)
    assert set(links) == {"Physicians = Doctors", "Automobiles = Cars", "Boats > Sailing boats"}
    assert "close in meaning" in links["Automobiles = Cars"].reason


def test_verdicts_on_translations_do_not_link_the_rest(match, monkeypatch, tmp_path):
    """The made-up model knows 30 pairs of words, and nothing of the others."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    names = [a + b for a in letters[:5] for b in letters[:8]]
    source, target = [f"quell{name}" for name in names], [f"tar{name}get" for name in names]
    axes = {text: n for n, text in enumerate(source + target)} | dict(zip(target, range(30)))  # noqa: B905
    monkeypatch.setattr(
        embeddings, "load_model", lambda _: lambda texts: np.eye(80)[[axes[t] for t in texts]]
    )
    tables = ["term@de", *source], ["term@en", *target]
    before = list(match(*tables, embeddings=True).links)
    (decisions := tmp_path / "decisions.tsv").write_text(
        "# skosalign-decisions\t1\nverdict\tleft\trelation\tright\tid\n"
        + "".join(
            f"{'reject' if n < 3 else 'accept'}\t{r.left}\t=\t{r.right}\td{n}\n"
            for n, r in enumerate(before[:25])
        )
    )
    assert len(before) == 30
    assert set(match(*tables, embeddings=True, decisions=decisions).links) == set(before[3:])


def test_the_model_follows_the_languages(match, monkeypatch):
    asked = []
    monkeypatch.setattr(
        embeddings,
        "load_model",
        lambda name: asked.append(name) or (lambda texts: np.eye(len(texts))),
    )
    match(["term@en", "House"], ["term", "Home"], embeddings=True)
    match(["term@en", "House"], ["term@de", "Haus"], embeddings=True)
    match(["term@en", "House"], ["term@de", "Haus"], model="my/folder")
    assert asked == [embeddings.ENGLISH, embeddings.MULTILINGUAL, "my/folder"]


labels = st.lists(
    st.sampled_from(["gas", "Gases", "and", "of", "mechanics", "(", ")", "/", "é", "2", "-", "水"]),
    min_size=1,
    max_size=4,
).map(" ".join)
glossaries = st.lists(st.tuples(labels, st.just("") | labels), min_size=1, max_size=5)


@settings(max_examples=40)
@given(glossaries, glossaries)
def test_any_two_glossaries_give_an_alignment_that_can_be_stored(tmp_path_factory, source, target):
    folder = tmp_path_factory.mktemp("glossaries")
    for name, terms in (("a.tsv", [*source, ("opera", "")]), ("b.tsv", [*target, ("lava", "")])):
        (folder / name).write_text(
            "term\tdefinition\n" + "".join(f"{t}\t{d}\n" for t, d in terms), "utf-8"
        )
    alignment = sa.match(folder / "a.tsv", folder / "b.tsv", folder / "m.tsv").alignment
    assert sa.read_alignment(folder / "m.tsv") == alignment
    assert all(r.reason and 0 <= r.confidence < 1 for r in alignment)


def test_link_scores_worked_out_by_hand(tmp_path):
    found = [
        rule("a", "x", relation="="),
        rule("b", "y", relation="="),
        rule("c", "z", relation="="),
        rule("d", "x"),
        rule("e", "x AND y"),
    ]
    links = ("a", "=", "x"), ("b", "<", "y"), ("d", "skos:broadMatch", "x"), ("f", "=", "y")
    (tmp_path / "ref.tsv").write_text(
        "source\trelation\ttarget\n" + "".join(f"{S}{a}\t{r}\t{T}{b}\n" for a, r, b in links)
    )
    scores = sa.evaluate_links(
        sa.Alignment.of(found), tmp_path / "ref.tsv", errors=tmp_path / "e.tsv"
    )
    assert (scores.precision, scores.recall, scores.f1, scores.unscored) == (1 / 3, 1 / 2, 2 / 5, 1)
    assert scores.relation_accuracy == 2 / 3
    assert (scores.by_relation["<"], scores.by_relation["any"]) == ((1, 1, 2), (3, 4, 4))
    assert [(e["kind"], e["left"][-1], e["expected"]) for e in rows(tmp_path / "e.tsv")] == [
        ("other relation", "b", "<"),
        ("wrong", "c", ""),
        ("missed", "f", "="),
    ]


def test_a_reversed_reference_is_named():
    link = rule("a", "x", relation="=")
    with pytest.raises(sa.SkosalignError, match="the other way round"):
        sa.evaluate_links(
            sa.Alignment.of([link]), sa.Alignment.of([sa.Rule(link.right, "=", link.left)])
        )


@pytest.mark.parametrize(
    ("name", "relation", "least"),
    [
        ("anatomy", "=", 0.86),
        ("etiras-stw", "=", 0.73),
        ("mwsa-en", "=", 0.6),
        ("naics-isic", "any", 0.54),
    ],
)
def test_real_benchmarks_by_the_independent_scorer(cli, shared, name, relation, least):
    case = shared / "benchmarks" / name
    cli("match", next(case.glob("source.*")), next(case.glob("target.*")), "-o", "m.tsv")
    cli("publish", "m.tsv", "--format", "level0", "-o", "m.rdf")
    command = [
        sys.executable,
        "-B",
        shared / "tools/score.py",
        "links",
        case / "reference.tsv",
        "m.rdf",
        relation,
    ]
    theirs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = json.loads(cli("evaluate", "m.tsv", "--reference", case / "reference.tsv", "--json").out)
    assert ours["by_relation"][relation]["f1"] == pytest.approx(theirs["f1"], abs=1e-4)
    assert theirs["f1"] >= least
