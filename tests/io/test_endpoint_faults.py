"""Servers that misbehave, logins, and bad addresses. A small server here plays each part."""

import base64
import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from urllib.error import HTTPError
from urllib.parse import parse_qs

import pyoxigraph as ox
import pytest
from helpers import EXAMPLE, R, S
from rdflib import DCTERMS, RDF, SKOS
from servers import free_address

import skosalign as sa
from skosalign.io import client
from skosalign.io.endpoint import Login
from skosalign.records.formats import endpoint as records_endpoint

SUBJECT = str(DCTERMS.subject)
USER, PASSWORD = "made-up-user", "made-up-pässword"
BASIC = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        [self.query] = parse_qs(self.form).get("query", ["SELECT * {}"])  # An update does nothing.
        self.server.requests.append(self)
        results = self.server.store.query(self.query).serialize(format=ox.QueryResultsFormat.JSON)
        results = json.loads(results)
        status, headers, body = self.server.fault(self, results["results"]["bindings"]) or OK
        body = json.dumps(results).encode() if body is None else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


OK = 200, {}, None


@pytest.fixture
def serve(monkeypatch):
    """`fault(request, rows)` may change the rows, or give a status, headers and a body."""
    monkeypatch.setattr(client, "PAUSES", (0, 0, 0))
    started = []

    def start(fault, triples=f"<{R}1> <{SUBJECT}> <{S}a> ."):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.fault, server.requests, server.store = fault, [], ox.Store()
        server.handle_error = lambda *_: None
        server.store.load(triples, ox.RdfFormat.TURTLE)
        server.url = f"http://127.0.0.1:{server.server_port}/sparql"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        started.append(server)
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


def read(server, **options):
    found = records_endpoint.read(sa.Endpoint(server.url, **options), SUBJECT, False)
    return {(s, o) for s, _, o, _ in found.statements}


def test_posting_a_query(serve):
    server, query = serve(lambda *_: None), 'SELECT ?o { ?s ?p ?o FILTER(?o != "é & +") }'
    with client.post(server.url, query, Login(USER, PASSWORD, eager=True), 5) as reply:
        assert json.load(reply)["results"]["bindings"][0]["o"]["value"] == S + "a"
    [sent] = server.requests
    assert (sent.path, parse_qs(sent.form)) == ("/sparql", {"query": [query]})
    assert sent.headers["Authorization"] == BASIC
    assert "application/sparql-results+json" in sent.headers["Accept"]
    assert sent.headers["User-Agent"] == "skosalign/" + version("skosalign")


@pytest.mark.parametrize(
    ("query", "update"),
    [
        ("/repositories/books", "/repositories/books/statements"),
        (
            "/rdf4j-server/repositories/query/?a=1",
            "/rdf4j-server/repositories/query/statements?a=1",
        ),
        ("/repositories/books/query", "/repositories/books/update"),
        ("/books/query", "/books/update"),
        ("/sparql", "/sparql"),
    ],
)
def test_updates_go_to_the_usual_address(serve, query, update):
    server = serve(lambda *_: None)
    client.Client(sa.Endpoint(server.url.replace("/sparql", query))).update("CLEAR DEFAULT")
    assert [request.path for request in server.requests] == [update]


def test_posting_follows_no_redirect(serve):
    server = serve(lambda *_: (302, {"Location": "/elsewhere"}, b""))
    with pytest.raises(HTTPError, match="302"):
        client.post(server.url, "SELECT * { ?s ?p ?o }", None, 5)


def cap(size, status=200, headers={}):  # noqa: B006
    def fault(request, rows):
        if len(rows) > size:
            del rows[size:]
            return status, headers, None
        return None

    return fault


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "fault",
    [
        cap(1),
        cap(7),
        cap(20, 206),
        cap(20, headers={"X-SQL-State": "S1TAT"}),
        cap(20, headers={"X-SPARQL-MaxRows": "20"}),
    ],
)
def test_a_short_page_does_not_prove_the_end(serve, fault, seed):
    draw = random.Random(seed)
    sizes = [1, 30, *draw.choices([1, 2, 7, 8], k=8)]
    pairs = {
        (f"{R}{draw.choice('aé長')}{n}", f"{S}{c}")
        for n, size in enumerate(sizes)
        for c in range(size)
    }
    assert read(serve(fault, "".join(f"<{r}> <{SUBJECT}> <{c}> .\n" for r, c in pairs))) == pairs


@pytest.mark.parametrize("later", ["repeats a row", "takes too long"])
def test_pages_are_sorted_if_the_servers_own_order_fails(serve, later):
    first = []

    def fault(request, rows):
        del rows[4:]
        if "LIMIT" not in request.query or "ORDER BY" in request.query or not rows:
            return None
        if request.query.endswith("OFFSET 0"):
            first[:] = rows
        elif later == "repeats a row":
            rows[0] = first[0]
        else:
            return 206, {}, None
        return None

    pairs = {(f"{R}{n}", f"{S}{c}") for n in range(5) for c in range(2)}
    triples = "".join(f"<{r}> <{SUBJECT}> <{c}> .\n" for r, c in pairs)
    steady, unsteady = serve(cap(4), triples), serve(fault, triples)
    assert read(steady) == read(unsteady) == pairs
    sorted_by = [any("ORDER BY" in r.query for r in s.requests) for s in (steady, unsteady)]
    assert sorted_by == [False, True]


def test_many_iris_go_by_post_in_requests_of_bounded_size(serve):
    concepts = [f"<{S}{n}> <{RDF.type}> <{SKOS.Concept}> ." for n in range(2200)]
    server = serve(lambda *_: None, "\n".join(concepts))
    assert len(sa.read_vocabulary(sa.Endpoint(server.url)).concepts) == 2200
    assert {request.path for request in server.requests} == {"/sparql"}
    assert max(request.query.count(S) for request in server.requests) < 1100


def withhold(request, rows):
    rows[:] = [row for row in rows if row.get("s", {}).get("value") != R + "2"]


@pytest.mark.parametrize(
    ("fault", "message", "tries"),
    [
        (withhold, "counted 2 rows and gave 1", None),
        (lambda *_: (200, {"X-SQL-State": "S1TAT"}, None), "partial result", 1),
        (lambda *_: (400, {}, b"Bad\x1b[31m query\nmore"), r"status 400: Bad \[31m query$", 1),
        (lambda *_: (404, {"Content-Type": "text/html"}, b"<html>"), "404; check the address", 1),
        (lambda *_: (500, {}, b""), "status 500", 1),
        (lambda *_: (503, {}, b""), "status 503", 4),
        (lambda *_: (429, {"Retry-After": "3600"}, b""), "status 429", 1),
        (lambda *_: (200, {"Content-Length": 900}, b"{"), "stopped answering", 4),
        (lambda *_: (200, {}, b"<html>A form</html>"), "not whole SPARQL results", 1),
        (lambda *_: (200, {}, b'{"results": {"bindings": [{"s": 1}]}}'), "not whole SPARQL", 1),
        (lambda *_: (401, {"WWW-Authenticate": "Bearer"}, b""), "wants a login", 1),
        (lambda *_: (403, {}, b"No robots"), r"forbids this request \(status 403: No robots\)", 1),
        (lambda *_: time.sleep(3), "within 1 s", 1),
    ],
)
def test_reading_fails_clearly_and_retries_only_what_may_succeed(serve, fault, message, tries):
    server = serve(fault, f"<{R}1> <{SUBJECT}> <{S}a> . <{R}2> <{SUBJECT}> <{S}a> .")
    with pytest.raises(sa.SkosalignError, match=message):
        read(server, timeout=1 if "within" in message else 60)
    assert tries in (None, len(server.requests))


def test_blank_records_that_do_not_fit_into_a_reply_are_not_dropped(serve):
    with pytest.raises(sa.SkosalignError, match="counted 9 rows"):
        read(serve(cap(5), f"[] <{SUBJECT}> <{S}a> . " * 9))


def test_a_busy_server_is_asked_again(serve):
    server = serve(lambda request, _: (503, {}, b"") if len(request.server.requests) % 2 else None)
    assert read(server) == {(R + "1", S + "a")}


def guarded(request, rows):
    if request.headers["Authorization"] != BASIC:
        return 401, {"WWW-Authenticate": 'Basic realm="store"'}, b""
    return None


@pytest.fixture
def log_in(monkeypatch):
    def at(server, suffix="", **more):
        for name, value in {
            "SERVER": server.url,
            "USER": USER,
            "PASSWORD": PASSWORD,
            **more,
        }.items():
            monkeypatch.setenv(f"SKOSALIGN_{name}{suffix}", value)

    return at


def test_a_login_goes_only_to_its_own_server(serve, log_in):
    ours, other = serve(guarded), serve(guarded)
    moved = serve(lambda *_: (302, {"Location": other.url + "?key=hidden"}, b""))
    log_in(ours)
    log_in(moved, "_2", AUTH="basic")
    assert read(ours)
    with pytest.raises(sa.SkosalignError, match=f"redirects to {other.url};"):
        read(moved)
    assert [request.headers["Authorization"] for request in moved.requests] == [BASIC]
    with pytest.raises(sa.SkosalignError, match="wants a login"):
        read(other)
    assert [request.headers["Authorization"] for request in other.requests] == [None]


def test_a_wrong_password_is_tried_once(serve, log_in):
    challenge = {"WWW-Authenticate": 'Digest realm="store", nonce="1", qop="auth"'}
    for server in serve(guarded), serve(lambda *_: (401, challenge, b"")):
        log_in(server, PASSWORD="wrong")
        with pytest.raises(sa.SkosalignError, match="refused the login"):
            read(server)
        assert len(server.requests) == 2


def test_no_output_holds_a_secret(serve, log_in, cli, tmp_path):
    echo = 503, {}, f"No entry for {USER}:{PASSWORD} ({BASIC})".encode()
    vocabulary = (EXAMPLE / "source.ttl").read_text("utf-8")
    good, bad = serve(guarded, vocabulary), serve(lambda *asked: guarded(*asked) or echo)
    log_in(good)
    log_in(bad, "_BAD")
    url, target = good.url + "?key=made-up-key", EXAMPLE / "target.ttl"
    runs = [
        cli("learn", EXAMPLE / "records.tsv", "--source", url, "--target", target, "-o", "r.tsv"),
        cli("inspect", bad.url),
        cli("inspect", good.url.replace("//", f"//{USER}:{PASSWORD}@")),
        cli("inspect", good.url.replace("//", f"//{USER}:made-up/slash@")),
        cli("evaluate", good.url.replace("//", f"//{USER}:{PASSWORD}@"), "--records", url),
    ]
    assert runs[0].error is None
    assert "No entry for ***:*** (Basic ***)" in runs[1].error
    assert all("must not hold a user or a password" in run.error for run in runs[2:4])
    assert "a file is expected" in runs[4].error
    assert (
        "made-up-" not in f"{runs} {sa.Endpoint(url)!r} {(tmp_path / 'r.tsv').read_text('utf-8')}"
    )


def test_bad_arguments(cli, rules_file):
    url, records = f"http://{free_address()}/sparql", EXAMPLE / "records.tsv"
    into = "translate", rules_file, url, "--into-graph"
    for message, *arguments in [
        ("cannot be reached", "inspect", url),
        ("must look like", "inspect", "http://"),
        ("named by a full IRI", "inspect", url, "--graph", "urn:a> <urn:b"),
        ("timeout must be over 0", "inspect", url, "--timeout", "nan"),
        ("no URL goes with it", "inspect", records, "--graph", "urn:g"),
        ("named by a full IRI", *into, "new graph"),
        ("must not be that of the records", *into, "urn:g", "--graph", "urn:g"),
        ("at least one record", *into, "urn:g", "--batch-size", "0"),
        ("--output does not go with", *into, "urn:g", "-o", "out.ttl"),
        ("give its Endpoint", "translate", rules_file, records, "--into-graph", "urn:g"),
        ("go with --into-graph", "translate", rules_file, url, "--batch-size", "5"),
    ]:
        assert message in cli(*arguments).error
    with pytest.raises(sa.SkosalignError, match=r"skosalign\.Endpoint\(url\)"):
        sa.read_vocabulary(url)
