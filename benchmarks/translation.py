"""Runs skosalign and the peer on every corpus, and prints F1, time and memory side by side.

    python benchmarks/translation.py [--shared FOLDER] [CORPUS ...]

FOLDER holds `corpora/` and `tools/`, whose `score.py` splits and scores, and whose `peer.py` runs
Omikuji Bonsai. Install the extra `benchmark` first, and keep the machine otherwise idle.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

COLUMNS = [
    "Corpus",
    "F1",
    "Peer F1",
    "Ratio",
    "Learn s",
    "Peer fit s",
    "Translate s",
    "Peer s",
    "Peak MB",
    "Peer MB",
]


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def run(*arguments: object) -> Run:
    """Run Python in a process of its own, so that time and memory are those of a whole command."""
    start = time.perf_counter()
    command = [sys.executable, "-B", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(output, time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


def measure(corpus: Path, tools: Path, work: Path) -> tuple[float, list[str]]:
    """The ratio of the two F1 scores, and the corpus's row of the table."""
    score, rules = tools / "score.py", work / "rules.tsv"
    run(score, "split", corpus, work)
    vocabularies = "--source", corpus / "source.ttl.gz", "--target", corpus / "target.ttl.gz"
    learn = run("-m", "skosalign", "learn", "-q", work / "train.tsv", *vocabularies, "-o", rules)
    test = work / "test-input.tsv"
    translate = run(
        "-m", "skosalign", "translate", "-q", rules, test, "--best-f1", "-o", work / "ours.tsv"
    )
    peer = run(tools / "peer.py", work, work / "peer.tsv")
    times = json.loads(peer.output)
    ours, theirs = (
        json.loads(run(score, "records", work / "test.tsv", work / found).output)["f1"]
        for found in ("ours.tsv", "peer.tsv")
    )
    seconds = learn.seconds, times["fit_s"], translate.seconds, times["translate_s"]
    return ours / theirs, [
        corpus.name,
        *(f"{figure:.3f}" for figure in (ours, theirs, ours / theirs)),
        *(f"{figure:.1f}" for figure in seconds),
        *(
            f"{figure:.0f}"
            for figure in (max(learn.megabytes, translate.megabytes), peer.megabytes)
        ),
    ]


def show(cells: list[str]) -> None:
    padded = (
        cell.rjust(max(len(title), 5)) for cell, title in zip(cells[1:], COLUMNS[1:], strict=True)
    )
    print("|", " | ".join([cells[0].ljust(18), *padded]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--shared", type=Path, default=Path(__file__).resolve().parents[2] / "shared"
    )
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help="by default, all")
    options = parser.parse_args()
    folder = options.shared / "corpora"
    if not folder.is_dir():
        sys.exit(f"{folder} does not exist; name the folder with the corpora by --shared")

    show(COLUMNS)
    show(["---"] + ["---:"] * (len(COLUMNS) - 1))
    ratios = []
    for corpus in [folder / name for name in options.corpora] or sorted(folder.glob("*/")):
        with tempfile.TemporaryDirectory() as work:
            ratio, row = measure(corpus, options.shared / "tools", Path(work))
        ratios.append(ratio)
        show(row)
    print(f"\nF1 over the peer's: {mean(ratios):.3f} on average, {min(ratios):.3f} at least")


if __name__ == "__main__":
    main()
