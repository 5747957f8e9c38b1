"""Real Oxigraph and Virtuoso servers on loopback, and a client that shares no code with ours.

Tests load this as a plugin, to share one server of each kind. PYTEST_DONT_REWRITE
"""

import json
import shutil
import socket
import subprocess
import sysconfig
import time
import urllib.parse
import urllib.request
import uuid
from functools import cache

import pytest
import rdflib
from helpers import EXAMPLE, rows
from rdflib import DCTERMS

import skosalign as sa

#: The login of a new Virtuoso database.
LOGIN = "dba"


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def program(name):
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    return found or pytest.skip(f"needs the program {name}")


def post(url, data, headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, data, headers), timeout=60) as reply:
        return reply.read()


class Server:
    def start(self):
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, stdout=output, stderr=output
            )
        for _ in range(900):
            try:
                self.select("SELECT ?o { <urn:x:none> ?p ?o }")
            except OSError:
                if self.process.poll() is not None:
                    break
                time.sleep(0.1)
            else:
                return self
        self.kill()
        pytest.fail("the server did not start: " + (self.folder / "output").read_text())

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, query, accept, graphs):
        form = urllib.parse.urlencode({"query": query, "default-graph-uri": graphs}, doseq=True)
        return post(self.url, form.encode(), {"Accept": accept})

    def select(self, query, *graphs):
        found = json.loads(self.ask(query, "application/sparql-results+json", graphs))
        names = found["head"]["vars"]
        return [tuple(row[name]["value"] for name in names) for row in found["results"]["bindings"]]

    def construct(self, query, *graphs):
        return rdflib.Graph().parse(data=self.ask(query, "text/turtle", graphs), format="turtle")

    def size(self, graph):
        return int(
            self.select(f"SELECT (COUNT(*) AS ?n) {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}")[0][0]
        )

    def load(self, *turtles, graph=None):
        """Puts the texts into a graph, by default a new one, and gives its name."""
        graph = graph or f"urn:test:{uuid.uuid4()}"
        for turtle in turtles:
            self.put(turtle, graph)
        return graph


class Oxigraph(Server):
    def __init__(self, folder):
        self.folder, address = folder, free_address()
        self.command = [program("oxigraph"), "serve", "--location", "store", "--bind", address]
        self.base = f"http://{address}"
        self.url = self.base + "/query"

    def put(self, turtle, graph):
        where = "default" if graph == "default" else urllib.parse.urlencode({"graph": graph})
        post(f"{self.base}/store?{where}", turtle.encode(), {"Content-Type": "text/turtle"})


class Virtuoso(Server):
    def __init__(self, folder):
        self.folder, self.sql_address, address = folder, free_address(), free_address()
        self.command = [program("virtuoso-t"), "+foreground", "+configfile", "virtuoso.ini"]
        self.isql = program("isql-vt")
        self.url = f"http://{address}/sparql"
        (folder / "virtuoso.ini").write_text(
            "[Database]\nDatabaseFile = v.db\nTransactionFile = v.trx\nErrorLogFile = v.log\n"
            f"[Parameters]\nServerPort = {self.sql_address}\nDisableUnixSocket = 1\n"
            "DirsAllowed = .\nNumberOfBuffers = 10000\n"
            f"[HTTPServer]\nServerPort = {address}\nServerThreads = 4\n"
            "[SPARQL]\nResultSetMaxRows = 10000\n"
        )

    def put(self, turtle, graph):
        (self.folder / "data.ttl").write_text(turtle, encoding="utf-8")
        load = f"DB.DBA.TTLP(file_to_string_output('data.ttl'), '', '{graph}');"
        command = [self.isql, self.sql_address, LOGIN, LOGIN, f"exec={load}"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "Error" not in done.stdout + done.stderr, done.stdout + done.stderr


def running(kind, folders):
    server = kind(folders.mktemp("server")).start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
def oxigraph(tmp_path_factory):
    yield from running(Oxigraph, tmp_path_factory)


@pytest.fixture(scope="session")
def virtuoso(tmp_path_factory):
    yield from running(Virtuoso, tmp_path_factory)


@pytest.fixture(params=["oxigraph", "virtuoso"])
def server(request):
    """Each server starts once, in whatever order the tests run."""
    return request.getfixturevalue(request.param)


def only_on(name):
    return pytest.mark.parametrize("server", [name], indirect=True)


@pytest.fixture
def login(server, monkeypatch):
    """Virtuoso asks for this, by Digest, before it takes an update."""
    monkeypatch.setenv("SKOSALIGN_SERVER", server.url)
    monkeypatch.setenv("SKOSALIGN_USER", LOGIN)
    monkeypatch.setenv("SKOSALIGN_PASSWORD", LOGIN)


def as_triples(table, property=DCTERMS.subject):
    """The records of a TSV file, as N-Triples."""
    return "".join(
        f"<{row['record']}> <{property}> <{concept}> .\n"
        for row in rows(table)
        for concept in f"{row['source']} {row.get('target', '')}".split()
    )


@cache
def clustered(firing):
    """The example's rules by Wang et al."""
    return sa.learn(EXAMPLE / "records.tsv", grouping="clustering", firing=firing).alignment
