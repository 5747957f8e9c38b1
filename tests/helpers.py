"""Small builders, and readers that share no code with the product."""

import csv
import math
import re
from collections import Counter, defaultdict
from pathlib import Path

import rdflib

import skosalign as sa

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "vocabularies"
VOCABULARIES = {"source": EXAMPLE / "source.ttl", "target": EXAMPLE / "target.ttl"}
KEYWORD, HEADING = "https://example.org/keywords/", "https://example.org/headings/"
S, T, R = "https://example.org/s/", "https://example.org/t/", "https://example.org/r/"


def iris(base, names):
    return " ".join(base + name for name in names.split())


def write_records(path, records):
    """Writes pairs such as ("a b", "x") as the records R0, R1, ..."""
    lines = [f"{R}{n}\t{iris(S, s)}\t{iris(T, t)}\n" for n, (s, t) in enumerate(records)]
    path.write_text("record\tsource\ttarget\n" + "".join(lines), encoding="utf-8")
    return path


def rule(left, right, confidence=1.0, relation="<", **numbers):
    """For example rule("a AND NOT b", "x")."""

    def side(text, base):
        words = (word if word.isupper() else base + word for word in text.split())
        return sa.Expression.parse(" ".join(words))

    return sa.Rule(side(left, S), relation, side(right, T), confidence, **numbers)


def rows(path, **dialect):
    with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file, **{"delimiter": "\t"} | dialect))


def assigned(translation):
    return {
        (r, a.concept, a.confidence) for r, some in translation.annotations.items() for a in some
    }


def as_graph(path, property=rdflib.DCTERMS.subject):
    graph = rdflib.Graph()
    for row in rows(path):
        for concept in f"{row['source']} {row['target']}".split():
            graph.add((rdflib.URIRef(row["record"]), property, rdflib.URIRef(concept)))
    return graph


def check_short_explanation(path, translation):
    """The file of `--explain` has what decides, and its points add up to each confidence."""
    short, full = defaultdict(list), defaultdict(list)
    for table, some in (short, rows(path)), (full, translation.explanation().to_dicts()):
        for row in some:
            points = None if row["points"] in ("", None) else float(row["points"])
            key = row["record"], row["concept"], float(row["confidence"])
            table[key].append((row["rule"].lstrip("'"), points))  # which marks a cell as text
    assert set(short) == set(full) == assigned(translation)
    for key, reasons in short.items():
        assert reasons[0] == full[key][0] and len(reasons) <= 5
        if reasons[0][1] is not None:
            total = min(max(sum(points for _, points in reasons), -700), 700)
            assert abs(1 / (1 + math.exp(-total / 100)) - key[2]) < 0.004
        if not (rest := re.fullmatch(r"the rest: .*?(\d+) more reasons?", reasons[-1][0])):
            assert reasons == full[key]
            continue
        shown = reasons[:-1]
        hidden = Counter(one for one in full[key] if one[0] != "to begin with") - Counter(shown)
        assert not Counter(shown) - Counter(full[key]) and hidden.total() == int(rest[1])
        weights = [round(10 * abs(points or 0)) for _, points in shown]
        others = [round(10 * abs(points or 0)) for _, points in hidden.elements()]
        assert len(shown) == 4 or sum(weights) > sum(others) or not any(others)
        if len(shown) > 1:
            least = min(weights[1:])
            assert least >= max(others) and sum(weights) - least <= sum(others) + least
