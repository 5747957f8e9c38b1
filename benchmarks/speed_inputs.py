"""Makes the files that the cases of speed.py name, in the current folder, unless they are there.

python benchmarks/speed_inputs.py SHARED FACTOR NAME ...
"""

import gzip
import logging
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path

import made_up_records
import made_up_vocabularies
import marc
import polars as pl
import pymarc
from harness import run
from speed_cases import (
    COMPARED,
    CONCEPTS,
    GPO_RECORDS,
    LINKS,
    MATCHED,
    RECORDS,
    RULES,
    VERDICTS,
)

import skosalign
from skosalign.core.alignment import tidy
from skosalign.core.expression import renamed

SHARED, FACTOR = Path(sys.argv[1]), int(sys.argv[2])
CORPUS = SHARED / "corpora" / "tib-gnd-bk"
#: So many made-up records teach the rules for the formats.
TRAINING = 2_000
SKOS = made_up_vocabularies.SKOS
REPLACED_BY = made_up_records.DCT + "isReplacedBy"
books = cache(lambda count, is_training: list(made_up_records.books(count, is_training)))


def need(name: str) -> Path:
    """A file gets its name only when it is complete."""
    if not (path := Path(name)).exists():
        print(f"Making {path.resolve()}", file=sys.stderr)
        MAKERS[name](draft := Path("drafts", path.name))
        path.parent.mkdir(exist_ok=True)
        draft.rename(path)
    return path


def part_of_corpus(name: str, path: Path) -> None:
    """At the factor 10, all records of the split; at 1, every tenth."""
    if FACTOR > 10:
        sys.exit("The corpus has no more records than at the factor 10; name other cases")
    if not (split := Path("drafts", "split")).exists():
        run(SHARED / "tools" / "score.py", "split", CORPUS, split)
    header, *rows = (split / name).read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([header, *(row for n, row in enumerate(rows) if n % 10 < FACTOR)]))


def learned_from_corpus(records: str, path: Path) -> None:
    skosalign.learn(need(records), path, source=need("gnd.ttl.gz"), target=need("bk.ttl.gz"))


def new_release(name: str, path: Path) -> None:
    """One concept in fifty is replaced by a new one."""
    concepts = list(skosalign.read_vocabulary(need(name)).concepts.values())[::50]
    changes = (
        f"<{one.iri}> <{REPLACED_BY}> <{one.iri}-new> .\n"
        f'<{one.iri}-new> a <{SKOS}Concept> ; <{SKOS}prefLabel> "New {number}"@de .\n'
        for number, one in enumerate(concepts)
    )
    path.write_bytes(gzip.decompress(need(name).read_bytes()) + "".join(changes).encode())


def filled_sheet(path: Path) -> None:
    skosalign.export_queue(need("rules.tsv"), path, limit=VERDICTS * FACTOR)
    sheet = pl.read_csv(path, separator="\t", infer_schema=False)
    sheet.with_columns(verdict=pl.lit("accept")).write_csv(path, separator="\t")


def decided(reviewer: str, path: Path) -> None:
    skosalign.import_queue(need("rules.tsv"), need("sheet.tsv"), decisions=path, reviewer=reviewer)


def gpo_part(name: str) -> Path:
    if not (path := Path("drafts", name)).exists():
        marc.split(SHARED / "records" / "gpo-lcsh-fast-2500.mrc.gz", path.parent)
    return path


def gpo_repeated(path: Path) -> None:
    """Under new ids. One in four gets a heading that no other has, as a real catalogue grows."""
    templates = []  # of fixed length, which are far quicker to fill in than records are to build
    for number, record in enumerate(marc.read(gpo_part("test.mrc"))):
        record["001"].data = "@" * 9
        if number % 4 == 0:
            heading = [pymarc.Subfield("a", "Topic " + "@" * 9)]
            record.add_ordered_field(pymarc.Field("650", pymarc.Indicators(" ", "0"), heading))
        templates.append(record.as_marc())
    with path.open("wb") as file:
        for number, template in enumerate(islice(cycle(templates), GPO_RECORDS * FACTOR)):
            file.write(template.replace(b"@" * 9, b"%09d" % number))


def gpo_as_xml(path: Path) -> None:
    with path.open("wb") as file:
        subprocess.run(["yaz-marcdump", "-o", "marcxml", need("gpo.mrc")], stdout=file, check=True)


def records(ending: str, is_training: bool, path: Path, count: int = RECORDS) -> None:
    made_up_records.write(path, ending, books(count * FACTOR, is_training))


def learned_from(ending: str, source: str, target: str, path: Path) -> None:
    """The same rules at each factor, so that only the file of records grows."""
    training = path.with_name(f"training.{ending}")
    made_up_records.write(training, ending, books(TRAINING, True))
    skosalign.learn(training, path, source_scheme=source, target_scheme=target)


def vocabulary(name: str, path: Path) -> None:
    made_up_vocabularies.write(path, name, made_up_vocabularies.terms(CONCEPTS * FACTOR))


def to_match(change: Callable, path: Path) -> None:
    terms = made_up_vocabularies.terms(MATCHED * FACTOR)
    made_up_vocabularies.write(path, "skos.ttl", map(change, terms))


def many_rules(path: Path) -> None:
    """Copies of a working alignment, each for other source concepts."""
    rules = skosalign.read_alignment(need("table-rules.tsv")).without_clues()
    labels = {
        iri: label for _, iri, label in (s for b in books(TRAINING, True) for s in b.subjects)
    }
    tables = []
    for copy in range(RULES * FACTOR // len(rules) + 1):
        names = {iri: f"{iri}-{copy}" for iri in rules.source_concepts}
        tables.append(rules.table.with_columns(renamed(rules.table["left"], names)))
        labels |= {new: f"{labels.get(iri, 'Topic')} {copy}" for iri, new in names.items()}
    table = tidy(pl.concat(tables).head(RULES * FACTOR))
    skosalign.convert(replace(rules, labels=labels).with_table(table), path)


def links(path: Path) -> None:
    terms = made_up_vocabularies.terms(LINKS * FACTOR)
    pairs = [(term, made_up_vocabularies.reworded(term)) for term in terms]
    of = skosalign.Expression.of
    rules = (
        skosalign.Rule(of(left.iri), "=<>"[n % 3], of(right.iri), 0.5 + n % 50 / 100)
        for n, (left, right) in enumerate(pairs)
    )
    labels = {term.iri: term.label for pair in pairs for term in pair}
    skosalign.convert(replace(skosalign.Alignment.of(rules), labels=labels), path)


def published(name: str, path: Path, **options) -> None:
    skosalign.publish(need(name), path, **options)


#: How to write each file, given its path.
MAKERS: dict[str, Callable[[Path], object]] = {
    **{name: partial(part_of_corpus, name) for name in ("train.tsv", "test.tsv", "test-input.tsv")},
    "gnd.ttl.gz": partial(shutil.copyfile, CORPUS / "source.ttl.gz"),
    "bk.ttl.gz": partial(shutil.copyfile, CORPUS / "target.ttl.gz"),
    "new-gnd.ttl": partial(new_release, "gnd.ttl.gz"),
    "new-bk.ttl": partial(new_release, "bk.ttl.gz"),
    "rules.tsv": partial(learned_from_corpus, "train.tsv"),
    "rules.rdf": lambda path: skosalign.convert(need("rules.tsv"), path),
    "other-rules.tsv": partial(learned_from_corpus, "test.tsv"),
    "concordance.sssom.tsv": partial(published, "other-rules.tsv", cutoff=0.3),
    "sheet.tsv": filled_sheet,
    **{f"reviews/{name}.tsv": partial(decided, name) for name in ("first", "second")},
    "gpo.mrc": gpo_repeated,
    "gpo.xml": gpo_as_xml,
    "gpo-rules.tsv": lambda path: skosalign.learn(
        gpo_part("train.mrc"), path, source_scheme="lcsh", target_scheme="fast"
    ),
    "training.tsv": partial(records, "tsv", True),
    "few.tsv": partial(records, "tsv", True, count=COMPARED),
    **{f"books.{ending}": partial(records, ending, False) for ending in made_up_records.ENDINGS},
    "table-rules.tsv": partial(learned_from, "tsv", "", ""),
    "dspace-rules.tsv": partial(learned_from, "dspace.csv", "kw", "sth"),
    "marc-rules.tsv": partial(learned_from, "mrc", "kw", "sth"),
    "pica-rules.tsv": partial(learned_from, "pica", "gnd", "stw"),
    **{name: partial(vocabulary, name) for name in made_up_vocabularies.FILES},
    "left.ttl": partial(to_match, lambda term: term),
    "right.ttl": partial(to_match, made_up_vocabularies.reworded),
    "many-rules.tsv": many_rules,
    "links.tsv": links,
    "links.level0.rdf": partial(published, "links.tsv", format="level0"),
    **{f"links.{e}": partial(published, "links.tsv") for e in ("ttl", "sssom.tsv", "ndjson")},
}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    shutil.rmtree("drafts", ignore_errors=True)
    Path("drafts").mkdir()
    for word in sys.argv[3:]:
        if word in MAKERS:
            need(word)
    shutil.rmtree("drafts")
