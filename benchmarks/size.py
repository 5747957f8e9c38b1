"""Learns with ever fewer rules, and draws F1 beside the peer's as docs/size.svg.

python benchmarks/size.py [--shared FOLDER] [CORPUS ...]
"""

import re
from pathlib import Path

from harness import show, splits
from matplotlib import pyplot

SIZES = 3_000, 10_000, 30_000, 100_000
CHART = Path(__file__).parents[1] / "docs" / "size.svg"
#: Okabe and Ito's, which people with any colour vision can tell apart.
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"


def draw(lines: dict[str, list[tuple[int, float]]]) -> None:
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "size"}
    figure, axes = pyplot.subplots(figsize=(8, 4.2), layout="constrained")
    axes.axhline(1, color="black", linestyle="--", linewidth=1, label="Omikuji Bonsai")
    for (name, points), colour in zip(lines.items(), COLOURS, strict=False):
        axes.plot(*zip(*points, strict=True), ".-", color=colour, label=name)
        axes.plot(*points[-1], "o", color=colour, markersize=8)
    axes.set(xscale="log", xlabel="Rules kept (the large dot is the default)")
    axes.set_ylabel("Micro-F1, as a multiple of Omikuji's")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def main() -> None:
    show(["Corpus", "Rules", "F1 over the peer's"], header=True)
    lines = {}
    for split in splits(__doc__):
        split.peer()
        peer, points = split.score("peer.tsv")["f1"], []
        for options in ((), *(("--max-rules", size) for size in SIZES)):
            if options and options[1] >= points[0][0]:
                break
            rules = re.search(r"Learned (\S+)", split.learn(*options).output)[1]
            split.translate("--best-f1")
            points.append((int(rules.replace(",", "")), split.score("ours.tsv")["f1"] / peer))
            show([split.corpus.name, rules, f"{points[-1][1]:.3f}"])
        lines[split.corpus.name] = sorted(points)
    draw(lines)


if __name__ == "__main__":
    main()
