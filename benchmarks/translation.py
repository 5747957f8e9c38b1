"""Runs skosalign and the peer on every corpus, and prints F1, time and memory side by side.

    python benchmarks/translation.py [--shared FOLDER] [CORPUS ...]

FOLDER holds `corpora/` and `tools/`, whose `score.py` splits and scores, and whose `peer.py` runs
Omikuji Bonsai. Install the extra `benchmark` first, and keep the machine otherwise idle.
"""

import json
from statistics import mean

from harness import Split, run, show, splits


def measure(split: Split) -> tuple[float, list[str]]:
    """The ratio of the two F1 scores, and the corpus's row of the table."""
    learn = split.learn()
    translate = split.translate("--best-f1")
    peer = split.peer()
    times = json.loads(peer.output)
    ours, theirs = split.score("ours.tsv")["f1"], split.score("peer.tsv")["f1"]
    seconds = learn.seconds, times["fit_s"], translate.seconds, times["translate_s"]
    return ours / theirs, [
        split.corpus.name,
        *(f"{figure:.3f}" for figure in (ours, theirs, ours / theirs)),
        *(f"{figure:.1f}" for figure in seconds),
        *(f"{peak:.0f}" for peak in (max(learn.megabytes, translate.megabytes), peer.megabytes)),
        f"{(learn.seconds + translate.seconds) / peer.seconds:.2f}",
    ]


def main() -> None:
    titles = "Corpus,F1,Peer F1,Ratio,Learn s,Peer fit s,Translate s,Peer s,Peak MB,Peer MB"
    show([*titles.split(","), "Both commands / peer's run"], header=True)
    ratios = []
    for split in splits(__doc__):
        ratio, row = measure(split)
        ratios.append(ratio)
        show(row)
    print(f"\nF1 over the peer's: {mean(ratios):.3f} on average, {min(ratios):.3f} at least")
    print(f"--help: {min(run('-m', 'skosalign', '--help').seconds for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
