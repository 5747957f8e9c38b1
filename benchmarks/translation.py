"""Runs skosalign and the peer on every corpus, and prints F1, time and memory side by side.

    python benchmarks/translation.py [--shared FOLDER] [CORPUS ...]

FOLDER holds `corpora/` and `tools/`, whose `score.py` splits and scores, and whose `peer.py` runs
Omikuji Bonsai. Install the extra `benchmark` first, and keep the machine otherwise idle.
"""

import json
import tempfile
from pathlib import Path
from statistics import mean

from harness import corpora, run, vocabularies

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


def measure(corpus: Path, tools: Path, work: Path) -> tuple[float, list[str]]:
    """The ratio of the two F1 scores, and the corpus's row of the table."""
    score, rules = tools / "score.py", work / "rules.tsv"
    run(score, "split", corpus, work)
    learn = run(
        "-m", "skosalign", "learn", "-q", work / "train.tsv", *vocabularies(corpus), "-o", rules
    )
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
    chosen = corpora(__doc__.splitlines()[0])
    show(COLUMNS)
    show(["---"] + ["---:"] * (len(COLUMNS) - 1))
    ratios = []
    for corpus in chosen:
        with tempfile.TemporaryDirectory() as work:
            ratio, row = measure(corpus, corpus.parents[1] / "tools", Path(work))
        ratios.append(ratio)
        show(row)
    print(f"\nF1 over the peer's: {mean(ratios):.3f} on average, {min(ratios):.3f} at least")


if __name__ == "__main__":
    main()
