"""Times translation inside Virtuoso and Oxigraph, and beside it reading the records from them.

    python benchmarks/endpoint.py [--shared FOLDER] tib-gnd-bk

It starts the servers on this machine as the tests do, so it needs the extra `dev` and Virtuoso.
"""

import json
import os
import sys
from pathlib import Path

from harness import Split, run, show, splits

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from servers import LOGIN, Oxigraph, Virtuoso, as_triples

RULES = 134_000


def measure(split: Split, server: Oxigraph | Virtuoso) -> list[str]:
    os.environ.update(SKOSALIGN_SERVER=server.url, SKOSALIGN_USER=LOGIN, SKOSALIGN_PASSWORD=LOGIN)
    graph = server.load(as_triples(split.work / "test-input.tsv"))
    command = "-m", "skosalign", "translate", "-q", "--json", split.rules, server.url
    to_file = run(*command, "--graph", graph, "-o", split.work / "ours.ttl")
    inside = run(*command, "--graph", graph, "--into-graph", "urn:benchmark:translated")
    result = json.loads(inside.output)
    if result["assigned"] != json.loads(to_file.output)["assigned"]:
        sys.exit("The store and the file got different numbers of concepts")
    counts = (f"{result[name]:,}" for name in ("pending", "assigned"))
    return [*counts, f"{inside.seconds:.1f}", f"{to_file.seconds:.1f}"]


def main() -> None:
    show(["Corpus", "Server", "Records", "Assigned", "--into-graph s", "-o FILE s"], header=True)
    for split in splits(__doc__):
        split.learn("--max-rules", RULES)
        for kind in Virtuoso, Oxigraph:
            (folder := split.work / kind.__name__).mkdir()
            server = kind(folder).start()
            try:
                show([split.corpus.name, kind.__name__, *measure(split, server)])
            finally:
                server.kill()


if __name__ == "__main__":
    main()
