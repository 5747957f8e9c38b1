"""The published queries, on stores that run no code of ours."""

import random

import pytest
import rdflib
from helpers import EXAMPLE, R, S, assigned, rows, rule, write_records
from servers import as_triples, clustered

import skosalign as sa
from skosalign.engine import embedded
from skosalign.publishing import construct

pytest_plugins = ["servers"]

FIRINGS = ["equal", "contains", "within", "all", "cascade"]
#: Some of the example's records with source concepts only. On more, rdflib is slow.
PENDING = [row for row in rows(EXAMPLE / "records.tsv") if not row["target"]][:24]


def pending(property):
    """Those records as N-Triples."""
    return "".join(
        f"<{row['record']}> <{property}> <{concept}> .\n"
        for row in PENDING
        for concept in row["source"].split()
    )


@pytest.fixture(scope="module", params=["working", "published", *FIRINGS])
def case(request, alignment, tmp_path_factory):
    """The query, the Turtle to load, and what `translate` gives."""
    folder, aim = tmp_path_factory.mktemp("query"), {}
    rules = sa.publish(alignment).alignment if request.param == "published" else alignment
    if request.param in FIRINGS:
        rules, aim = clustered(request.param), {"cutoff": 0}
    query, triples = sa.publish(rules, folder / "rules.rq", property="dc:subject", **aim).files
    other = sa.publish(alignment.with_rules(list(alignment)[::2]), folder / "other.rq").files[1]
    records = pending(rdflib.DC.subject)
    foreign = "".join(
        f'{line.rsplit(maxsplit=2)[0]} <http://third.example/c>, "a keyword" .\n'
        for line in records.splitlines()
    )
    everything = assigned(sa.translate(rules, EXAMPLE / "records.tsv", **aim))
    expected = [found for found in everything if f"<{found[0]}>" in records]
    assert len(expected) > 5
    # Foreign subjects, loading the rules twice, and another alignment's rules must change nothing.
    texts = records, foreign, *(file.read_text() for file in (triples, triples, other))
    return query.read_text(), texts, sorted(expected)


def plain(found):
    return sorted((str(record), str(concept), float(sure)) for record, concept, sure in found)


def test_the_query_gives_on_a_server_what_translate_gives(server, case):
    query, texts, expected = case
    assert plain(server.select(query, server.load(*texts))) == expected


def test_the_query_gives_on_rdflib_what_translate_gives(case):
    query, texts, expected = case
    assert (
        plain(rdflib.Graph().parse(data="".join(texts), format="turtle").query(query)) == expected
    )


@pytest.mark.parametrize("firing", ["vote", *FIRINGS])
def test_the_embedded_engine_in_many_batches(alignment, firing, monkeypatch):
    monkeypatch.setattr(embedded, "BATCH", 7)
    rules = alignment if firing == "vote" else clustered(firing)
    process, sparql = (
        sa.translate(rules, EXAMPLE / "records.tsv", cutoff=0, engine=engine).assigned
        for engine in ("process", "sparql")
    )
    assert process["record"].n_unique() > 14
    assert sparql.equals(process)


def test_construct_queries_give_what_translate_gives(server, tmp_path):
    draw, names = random.Random(1), [f"c{n}" for n in range(200)]
    lefts = ["{}", "{} AND {}", "{} AND NOT {}", "{} AND NOT {} AND NOT {} OR {} AND {} AND {}"]
    rights = ["t{}", "t{} AND u", "t{} OR u", "t{0} AND u OR t{0} AND v"]
    rules = sa.Alignment.of(
        rule(
            draw.choice(lefts).format(*draw.sample(names, 6)),
            draw.choice(rights).format(n),
            relation=draw.choice("<<=>~"),
        )
        for n in range(2500)
    )
    records = [(" ".join(draw.sample(names, 5)), "") for _ in range(60)]
    table = write_records(tmp_path / "records.tsv", records)
    graph, queries = server.load(as_triples(table)), construct.files(rules, tmp_path / "q.rq")
    assert [path.name for path in queries][:2] == ["q.rq", "q.2.rq"]
    found = {
        (str(s), str(o))
        for [query] in queries.values()
        for s, _, o in server.construct(query, graph)
    }
    assert len(found) > 500
    assert found == {(r, c) for r, c, _ in assigned(sa.translate(rules, table))}


def test_a_construct_query_is_paged_as_its_comment_says(server, tmp_path):
    rules = sa.Alignment.of([rule("a AND NOT b", "x AND y")])
    [[query]] = construct.files(rules, tmp_path / "q.rq").values()
    graph = server.load("".join(f"<{R}{n}> <{rules.property}> <{S}a> .\n" for n in range(5500)))
    found, last = set(), None
    while last != (greatest := max((str(s) for s, _, _ in found), default="")):
        last = greatest
        paged = query.replace('>= ""', f'>= "{last}"') + "ORDER BY STR(?record) LIMIT 5000"
        found |= set(server.construct(paged, graph))
    assert len(found) == 11_000
