"""Converts real MARC records, and scores the new fields.

The records are the 2,500 of gpo-lcsh-fast-2500.mrc.gz. A third is held out by a hash of its ids.
"""

import argparse
import gzip
import hashlib
import tempfile
from collections import Counter
from pathlib import Path

import pymarc
from harness import SHARED, run


def read(path: Path) -> list[pymarc.Record]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return list(pymarc.MARCReader(file))


def fast(record: pymarc.Record) -> list[pymarc.Field]:
    return [f for f in record.fields if f.tag[0] == "6" and "fast" in f.get_subfields("2")]


def split(export: Path, folder: Path) -> list[list[pymarc.Field]]:
    """Writes train.mrc, and test.mrc without FAST. Returns what each record of that has lost."""
    stripped = []
    with (folder / "train.mrc").open("wb") as train, (folder / "test.mrc").open("wb") as test:
        for record in read(export):
            if int(hashlib.sha256(record["001"].data.encode()).hexdigest(), 16) % 3:
                train.write(record.as_marc())
                continue
            stripped.append(fast(record))
            record.remove_field(*fast(record))
            test.write(record.as_marc())
    return stripped


def as_written(field: pymarc.Field) -> tuple:
    """All but the link to the 883."""
    return field.tag, *(tuple(subfield) for subfield in field.subfields if subfield.code != "8")


def as_meant(field: pymarc.Field) -> tuple:
    """The catalogue has one heading with and without a closing full stop, and a `$1`."""
    subfields = (s for s in field.subfields if s.code not in "18")
    return field.tag, *((code, value.rstrip(".")) for code, value in subfields)


def score(stripped: list[list[pymarc.Field]], converted: Path, form) -> tuple[float, float]:
    """The share of added fields that equal a stripped one, and of stripped ones that are back."""
    right = added = 0
    for lost, record in zip(stripped, read(converted), strict=True):
        new = Counter(map(form, fast(record)))
        right += (new & Counter(map(form, lost))).total()
        added += new.total()
    return right / added, right / sum(map(len, stripped))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rules, output = folder / "rules.tsv", folder / "out.mrc"
        stripped = split(options.shared / "records" / "gpo-lcsh-fast-2500.mrc.gz", folder)
        schemes = "--source-scheme", "lcsh", "--target-scheme", "fast"
        run("-m", "skosalign", "learn", folder / "train.mrc", *schemes, "-o", rules, "-q")
        run("-m", "skosalign", "translate", rules, folder / "test.mrc", "-o", output, "-q")
        print("| Fields compared | Added fields that are right | Stripped fields that are back |")
        print("| --- | --- | --- |")
        for title, form in (
            ("Without closing full stop and `$1`", as_meant),
            ("Exactly", as_written),
        ):
            print("| {} | {:.1%} | {:.1%} |".format(title, *score(stripped, output, form)))


if __name__ == "__main__":
    main()
