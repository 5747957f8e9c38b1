"""Checks on test records what `learn` promises, and how it does with few or unrepeated records.

python benchmarks/promises.py [--shared FOLDER] [CORPUS ...]
"""

import logging
import random
from statistics import mean

import numpy as np
from harness import Split, show, splits

import skosalign

FEW = 1_000


def lines(split: Split, name: str) -> list[list[str]]:
    return [line.split("\t") for line in (split.work / name).read_text("utf-8").splitlines()]


def write(split: Split, name: str, rows: list[list[str]]) -> None:
    (split.work / name).write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")


def calibration_error(translation: skosalign.Translation, split: Split) -> float:
    """The mean gap between confidence and share of right concepts, in bins a tenth wide."""
    real = {record: set(target.split()) for record, _, target in lines(split, "test.tsv")}
    found = translation.annotations.items()
    cases = [
        (each.confidence, each.concept in real[record]) for record, some in found for each in some
    ]
    confidence, right = np.array(cases).T
    gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)
    return np.abs(gaps).sum() / len(cases)


def promises(split: Split) -> list[str]:
    """Leaves the results for the best F1 in the folder."""
    split.learn()
    rules, given = skosalign.read_alignment(split.rules), split.work / "test-input.tsv"
    results, errors = [], []
    for aim in ({"min_precision": 0.9}, {}, {"best_f1": True}):
        translation = skosalign.translate(rules, given, split.work / "ours.tsv", **aim)
        results.append(split.score("ours.tsv") if translation.annotations else None)
        errors += [calibration_error(translation, split)] if translation.annotations else []
    split.peer(0.8)
    peer = split.score("peer.tsv")
    return [
        f"{translation.cutoff.quality.f1:.3f}",
        f"{results[2]['f1']:.3f}",
        *(f"{result['precision']:.3f}" if result else "not to be had" for result in results[:2]),
        f"{results[1]['recall']:.3f}" if results[1] else "",
        f"{peer['recall']:.3f} at {peer['precision']:.3f}",
        f"{max(errors):.3f}",
    ]


def unrepeated(split: Split) -> list[str]:
    """F1 without the test records whose annotations, on both sides, a training record has too."""

    def annotations(row: list[str]) -> tuple[frozenset[str], ...]:
        return tuple(frozenset(cell.split()) for cell in row[1:])

    split.peer()
    seen = set(map(annotations, lines(split, "train.tsv")[1:]))
    test = lines(split, "test.tsv")
    new = [row for row in test if annotations(row) not in seen]
    write(split, "new.tsv", new)
    scores = (split.score(found, "new.tsv")["f1"] for found in ("ours.tsv", "peer.tsv"))
    return [f"{1 - len(new) / len(test):.0%}", *(f"{f1:.3f}" for f1 in scores)]


def with_few(split: Split) -> tuple[float, float]:
    header, *rows = lines(split, "train.tsv")
    write(split, "train.tsv", [header, *random.Random(0).sample(rows, FEW)])
    split.learn()
    split.translate("--best-f1")
    split.peer()
    return split.score("ours.tsv")["f1"], split.score("peer.tsv")["f1"]


def main() -> None:
    logging.getLogger("skosalign").setLevel(logging.ERROR)
    titles = "Corpus,Promised F1,F1,Precision for 0.9,For 0.8,Recall there,Peer's,Calibration error"
    show(titles.split(","), header=True)
    harder, ratios = [], []
    for split in splits(__doc__):
        show([split.corpus.name, *promises(split)])
        new, (ours, theirs) = unrepeated(split), with_few(split)
        ratios.append(ours / theirs)
        harder.append([split.corpus.name, *new, *(f"{x:.3f}" for x in (ours, theirs, ratios[-1]))])
    print()
    titles = f"Corpus;Repeats;F1 without them;Peer's;F1 from {FEW:,} records;Peer's;Ratio"
    show(titles.split(";"), header=True)
    for row in harder:
        show(row)
    print(f"\nFrom {FEW:,} records, F1 over the peer's: {mean(ratios):.3f} on average")


if __name__ == "__main__":
    main()
