"""Runs `match` on every benchmark, and prints its F1 beside other matchers'.

    python benchmarks/matching.py [--shared FOLDER] [--embeddings] [--scale] [BENCHMARK ...]

FOLDER holds `benchmarks/`, and `tools/score.py`, which scores. `--scale` also matches 200,000
made-up concepts against 40,000.
"""

import argparse
import itertools
import json
import random
import tempfile
from pathlib import Path
from statistics import mean

from harness import SHARED, run

#: The F1 of LogMap 4.0 and AML 3.2 with their defaults, on nearly identical copies of the data.
PEERS = {
    "oaei-dh": (0.48, 0.59),
    "oaei-arch": (0.24, 0.25),
    "etiras-stw": (0.69, 0.64),
    "anatomy": (0.88, 0.86),
    "naics-isic": (0.14, 0.04),
    "mwsa-en": (0.34, 0.15),
}


def measure(case: Path, scorer: Path, work: Path, options: list[str]) -> tuple[float, float, float]:
    """F1, seconds and megabytes of one pair of vocabularies."""
    source, target = (next(case.glob(f"{side}.*")) for side in ("source", "target"))
    matched = run("-m", "skosalign", "match", "-q", source, target, "-o", work / "m.tsv", *options)
    run(
        "-m",
        "skosalign",
        "publish",
        "-q",
        work / "m.tsv",
        "--format",
        "level0",
        "-o",
        work / "m.rdf",
    )
    relation = ["any"] if case.name == "naics-isic" else []
    scored = run(scorer, "links", case / "reference.tsv", work / "m.rdf", *relation)
    return json.loads(scored.output)["f1"], matched.seconds, matched.megabytes


def conjunctions(case: Path, alignment: Path) -> str:
    """How the compounds fare against sources that fall under several targets."""
    import skosalign

    def ands(rules: skosalign.Alignment) -> dict[str, set[str]]:
        branches = ((str(r.left), r.right.branches) for r in rules)
        return {left: set(b[0].needs) for left, b in branches if len(b) == 1 < len(b[0].needs)}

    ours = ands(skosalign.publish(alignment).alignment)
    real = ands(skosalign.read_alignment(case / "conjunctions.tsv"))
    both = [source for source in real if source in ours]
    return (
        f"Of {len(real)} sources with a conjunction in the reference, {len(both)} get an AND: "
        f"{sum(ours[s] == real[s] for s in both)} the same one, "
        f"{sum(bool(ours[s] & real[s]) for s in both)} with a part in common. "
        f"{len(ours)} sources get an AND in all."
    )


def made_up(work: Path) -> None:
    """Two vocabularies of invented words, skewed as real ones are; half the target is shared."""
    chance = random.Random(0)
    syllables = [c + v + e for c in "bdfghklmnprstvz" for v in "aeiou" for e in ("", "n", "r", "l")]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(60_000)]
    weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(words))))

    def phrase(low: int, high: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(low, high)))

    labels = [phrase(1, 4) for _ in range(220_000)]
    for side, chosen in (("source", labels[:200_000]), ("target", labels[180_000:])):
        with (work / f"{side}.ttl").open("w", encoding="utf-8") as file:
            file.write("@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n")
            file.write(f"@prefix : <https://example.org/{side}/> .\n")
            for number, label in enumerate(chosen):
                file.write(
                    f':{number} a s:Concept; s:prefLabel "{label}"@en;'
                    f' s:altLabel "{phrase(2, 4)}"@en;'
                    f' s:definition "{phrase(8, 25)}"@en; s:broader :{number // 8} .\n'
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help="by default, all")
    given = parser.parse_args()
    options, scorer, notes = (
        ["--embeddings"] * given.embeddings,
        given.shared / "tools/score.py",
        [],
    )

    print("| Benchmark | LogMap | AML | F1 | Seconds | Peak MB |")
    print("| --- |" + " ---: |" * 5)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in given.names or PEERS:
            root = given.shared / "benchmarks" / name
            cases = sorted(file.parent for file in root.rglob("reference.tsv"))
            f1, seconds, memory = zip(
                *(measure(case, scorer, work, options) for case in cases), strict=True
            )
            peers = " | ".join(f"{score:.2f}" for score in PEERS[name])
            print(
                f"| {name} | {peers} | {mean(f1):.3f} | {max(seconds):.1f} | {max(memory):.0f} |",
                flush=True,
            )
            if (root / "conjunctions.tsv").exists():
                notes.append(conjunctions(root, work / "m.tsv"))
        if given.scale:
            made_up(work)
            pair = work / "source.ttl", work / "target.ttl"
            _, seconds, memory = run("-m", "skosalign", "match", *pair, "-o", work / "m.tsv")
            notes.append(
                f"200,000 made-up concepts against 40,000: {seconds:.0f} s, {memory:.0f} MB."
            )
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
