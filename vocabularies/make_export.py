"""Writes export.mrc: the made-up books of records.tsv, as a library system would export them.

The keywords are headings with no identifiers under `$2 kw`, some with a subdivision.
The target headings stand under `$2 sth`, and most have a `$0`. Both codes are made up.
"""

import csv
from pathlib import Path

import rdflib
from pymarc import Field, Indicators, Record, Subfield

FOLDER = Path(__file__).parent
SUBDIVISIONS = {"History": "x", "Handbooks": "v"}


def labels() -> dict[str, str]:
    graph = rdflib.Graph().parse(FOLDER / "source.ttl").parse(FOLDER / "target.ttl")
    found = graph.subject_objects(rdflib.SKOS.prefLabel)
    return {str(iri): label.capitalize() for iri, label in found if label.language == "en"}


def field(tag: str, indicators: str, *subfields: tuple[str, str]) -> Field:
    return Field(tag, Indicators(*indicators), [Subfield(*subfield) for subfield in subfields])


def book(number: int, row: dict[str, str], names: dict[str, str]) -> Record:
    record = Record(leader="00000nam a2200000 i 4500")
    record.add_field(Field("001", data=f"ex{number:04}"), field("245", "00", ("a", row["title"])))
    keywords = [names[iri] for iri in row["source"].split()]
    topics = [word for word in keywords if word not in SUBDIVISIONS] or keywords
    subdivisions = [(SUBDIVISIONS[word], word) for word in keywords if word not in topics]
    for topic in topics:
        record.add_field(field("650", " 7", ("a", topic), *subdivisions, ("2", "kw")))
    for iri in row["target"].split():
        link = [("0", iri)] if number % 5 else []
        record.add_field(field("650", " 7", ("a", names[iri] + "."), ("2", "sth"), *link))
    return record


def export() -> bytes:
    names = labels()
    with (FOLDER / "records.tsv").open(encoding="utf-8", newline="") as file:
        rows = enumerate(csv.DictReader(file, delimiter="\t"), 1)
        return b"".join(book(number, row, names).as_marc() for number, row in rows)


if __name__ == "__main__":
    (FOLDER / "export.mrc").write_bytes(export())
