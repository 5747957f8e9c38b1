"""The least that a well-known library does with the same files: it reads them, and may copy one.

python benchmarks/speed_baselines.py NAME FILE ... [-o COPY]
"""

import sys
from collections import deque
from pathlib import Path


def polars(path: str, copy: str | None) -> None:
    import polars as pl

    separator = "," if path.endswith(".csv") else "\t"
    table = pl.read_csv(
        path,
        separator=separator,
        comment_prefix="#",
        quote_char='"' if separator == "," else None,
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    if copy:
        table.write_csv(copy, separator=separator)


def pair_counts(path: str, _: None) -> None:
    """How often each source concept occurs with each target."""
    import polars as pl

    table = pl.read_csv(path, separator="\t", quote_char=None, columns=["source", "target"])
    pairs = table.select(pl.all().str.split(" ")).explode("source").explode("target")
    pairs.group_by("source", "target").len()


def pyoxigraph(path: str, copy: str | None) -> None:
    import pyoxigraph

    triples = pyoxigraph.parse(path=path, base_iri="file:///")
    if copy:
        pyoxigraph.serialize(triples, copy)
    else:
        deque(triples, 0)


def json(path: str, copy: str | None) -> None:
    import json

    with Path(path).open("rb") as file:
        items = map(json.loads, file)
        if copy:
            Path(copy).write_text("\n".join(map(json.dumps, items)))
        else:
            deque(items, 0)


def pymarc(path: str, copy: str | None) -> None:
    import pymarc

    with Path(path).open("rb") as file:
        records = pymarc.MARCReader(file)
        if copy:
            Path(copy).write_bytes(b"".join(record.as_marc() for record in records))
        else:
            deque(records, 0)


def openpyxl(path: str, copy: str) -> None:
    import openpyxl

    new = openpyxl.Workbook(write_only=True)
    sheet = new.create_sheet()
    for row in openpyxl.load_workbook(path, read_only=True).active.values:
        sheet.append(row)
    new.save(copy)


def element_tree(path: str, copy: str) -> None:
    from xml.etree import ElementTree

    ElementTree.parse(path).write(copy, "utf-8")


def tf_idf(path: str, other: str) -> None:
    """For each preferred label, the nearest in the other vocabulary by groups of three letters."""
    import pyoxigraph
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.neighbors import NearestNeighbors

    left, right = (
        [t.object.value for t in pyoxigraph.parse(path=one) if "prefLabel" in t.predicate.value]
        for one in (path, other)
    )
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit(left + right)
    nearest = NearestNeighbors(n_neighbors=1, metric="cosine").fit(vectors.transform(right))
    nearest.kneighbors(vectors.transform(left))


#: These take each file in turn, with the copy to write.
READERS = {
    "polars": polars,
    "pair-counts": pair_counts,
    "pyoxigraph": pyoxigraph,
    "json": json,
    "pymarc": pymarc,
    "openpyxl": openpyxl,
    "ElementTree": element_tree,
}
NAMES = *READERS, "TF-IDF"

if __name__ == "__main__":
    name, *paths = sys.argv[1:]
    output = None
    if "-o" in paths:
        *paths, _, output = paths
    if name == "TF-IDF":
        tf_idf(*paths)
    else:
        for number, one in enumerate(paths):
            READERS[name](one, None if number else output)
