"""Runs `compare` on every corpus, and checks the findings of Wang et al. against the result.

    python benchmarks/wang.py [--shared FOLDER] [CORPUS ...]

The tables and the report of each corpus are left in `out/`.
"""

import json
from collections.abc import Callable
from pathlib import Path

from harness import corpora, run, vocabularies

OUT = Path(__file__).resolve().parents[1] / "out"
SIMILARITIES, GROUPINGS = ("jaccard", "lsa"), ("ranking", "clustering")
METHODS = [f"{similarity} {grouping}" for similarity in SIMILARITIES for grouping in GROUPINGS]
BY_GROUPING = [(f"{similarity} ranking", f"{similarity} clustering") for similarity in SIMILARITIES]
BY_SIMILARITY = [(f"jaccard {grouping}", f"lsa {grouping}") for grouping in GROUPINGS]


def findings(get: Callable[..., float]) -> dict[str, list[bool]]:
    """Whether each finding holds, in each of the cases that it speaks of."""

    def rich_harm(method: str) -> float:
        return 1 - get(method, "Pb", training="rich") / get(method, "Pb")

    def higher(pairs: list[tuple[str, str]], *figures: str) -> list[bool]:
        return [get(a, figure) > get(b, figure) for a, b in pairs for figure in figures]

    return {
        "Rules have more source than target concepts": [
            get(m, "left") > get(m, "right") for m in METHODS
        ],
        "Ranking beats clustering on Pb, Rb and Ra": higher(BY_GROUPING, "Pb", "Rb", "Ra"),
        "Clustering beats ranking on Pa": higher([pair[::-1] for pair in BY_GROUPING], "Pa"),
        "LSA beats Jaccard on Pb, Rb and Ra": higher(
            [p[::-1] for p in BY_SIMILARITY], "Pb", "Rb", "Ra"
        ),
        "Jaccard beats LSA on Pa": higher(BY_SIMILARITY, "Pa"),
        "Rich training lowers Pb": [rich_harm(method) > 0 for method in METHODS],
        "It harms Jaccard more than LSA": [rich_harm(a) > rich_harm(b) for a, b in BY_SIMILARITY],
        "In clustering, `equal` gives the best Pa": [
            get(m, "Pa", firing="equal")
            > max(get(m, "Pa", firing=f) for f in ("contains", "within"))
            for _, m in BY_GROUPING
        ],
        "LSA ranking fires almost only by `within` (95% of Rb)": [
            get("lsa ranking", "Rb", firing="within") > 0.95 * get("lsa ranking", "Rb")
        ],
        "No method has both Pa and Ra above 50%": [
            min(get(m, "Pa"), get(m, "Ra")) < 0.5 for m in METHODS
        ],
    }


def figures(tables: list[dict]) -> Callable[..., float]:
    """Looks a figure up in Tables 1 to 4."""
    rows = [{"training": "random", "firing": "all"} | row for t in tables[:4] for row in t["rows"]]

    def get(method: str, figure: str, training: str = "random", firing: str = "all") -> float:
        key = {"method": method, "training": training, "firing": firing}
        return next(row[figure] for row in rows if figure in row and key.items() <= row.items())

    return get


def main() -> None:
    chosen = corpora(__doc__.splitlines()[0])
    OUT.mkdir(exist_ok=True)
    print("| Corpus | Compare s | Compare MB | Ranking s | Ranking MB | Converged |")
    print("| --- | ---: | ---: | ---: | ---: | --- |")
    verdicts = []
    for corpus in chosen:
        given = "-q", corpus / "records.tsv.gz", *vocabularies(corpus)
        report = "--report", OUT / f"{corpus.name}.html"
        compared = run("-m", "skosalign", "compare", *given, *report, "--format", "json")
        ranked = run("-m", "skosalign", "learn", *given, "--method", "wang", "-o", OUT / "wang.tsv")
        (OUT / f"{corpus.name}.json").write_text(compared.output, encoding="utf-8")
        result = json.loads(compared.output)
        costs = (
            f"{cost:.0f}" for each in (compared, ranked) for cost in (each.seconds, each.megabytes)
        )
        converged = "yes" if result["converged"] else "no"
        print("|", " | ".join([corpus.name, *costs, converged]), "|", flush=True)
        verdicts.append(findings(figures(result["tables"])))

    print("\n| Finding |", " | ".join(corpus.name for corpus in chosen), "|")
    print("| --- |" + " :-: |" * len(chosen))
    for finding in verdicts[0]:
        cells = (f"{sum(each[finding])}/{len(each[finding])}" for each in verdicts)
        print(f"| {finding} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
