"""Runs `match` on every benchmark, and prints its time and memory.

    python benchmarks/matching.py [--shared FOLDER] [--embeddings] [--scale] [BENCHMARK ...]

FOLDER holds `benchmarks/`, and `tools/score.py`, which scores. The weights were fitted on these
benchmarks, so that F1 is only a check: fit_matcher.py has the one to report. `--scale` also
matches 200,000 made-up concepts against 40,000.
"""

import argparse
import itertools
import json
import random
import tempfile
from pathlib import Path
from statistics import mean

from harness import SHARED, run

NAMES = "ccl-wco", "mwsa-en", "oaei-dh", "oaei-arch", "etiras-stw", "anatomy", "naics-isic"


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
        f"{len(ours)} sources get an AND in all. {within_reach(case, real)}"
    )


def within_reach(case: Path, real: dict[str, set[str]]) -> str:
    """How many conjunctions labels could give at best, by any label of a target in any language."""
    import skosalign
    from skosalign.text.languages import content_words, plain, stem

    source, target = (skosalign.read_vocabulary(case / f"{s}.ttl.gz") for s in ("source", "target"))

    def found(iri: str, part: str, how_many) -> bool:
        text = plain(" ".join(label.value for label in source.concepts[iri].labels).lower())
        concept = target.concepts[part]
        return any(
            how_many(stem(word, t.language) in text for word in content_words(t.value, t.language))
            for t in concept.labels + concept.synonyms
        )

    whole, partly = (
        sum(all(found(iri, part, how_many) for part in parts) for iri, parts in real.items())
        for how_many in (all, any)
    )
    return (
        f"In {whole} of the reference's, the source's labels hold a label of each target; "
        f"in {partly}, at least one word of each."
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

    print("| Benchmark | F1, fitted | Seconds | Peak MB |")
    print("| --- |" + " ---: |" * 3)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in given.names or NAMES:
            root = given.shared / "benchmarks" / name
            cases = sorted(file.parent for file in root.rglob("reference.tsv"))
            f1, seconds, memory = zip(
                *(measure(case, scorer, work, options) for case in cases), strict=True
            )
            print(
                f"| {name} | {mean(f1):.3f} | {max(seconds):.1f} | {max(memory):.0f} |",
                flush=True,
            )
            if (root / "conjunctions.tsv").exists():
                notes.append(conjunctions(root, work / "m.tsv"))
        if given.scale:
            made_up(work)
            pair = work / "source.ttl", work / "target.ttl"
            _, seconds, memory, _ = run("-m", "skosalign", "match", *pair, "-o", work / "m.tsv")
            notes.append(
                f"200,000 made-up concepts against 40,000: {seconds:.0f} s, {memory:.0f} MB."
            )
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
