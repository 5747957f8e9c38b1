"""Fits the default matcher's weights, and scores it with each family of benchmarks left out.

    python benchmarks/fit_matcher.py [--shared FOLDER] [--embeddings] [--write] [--cache FOLDER]

`--write` stores the weights that are fitted on all families in the package. `--cache` keeps the
evidence between runs, which saves most of the time. Empty it after a change to the evidence.
"""

import argparse
import json
import logging
import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from statistics import mean

import numpy as np
import polars as pl
from harness import SHARED, show
from matching_cases import GROUPS, Case, cases
from scipy.optimize import minimize
from scipy.special import expit

from skosalign.matching import default, run
from skosalign.matching.default import embeddings, model
from skosalign.matching.default.choice import THRESHOLD
from skosalign.matching.default.evidence import Evidence
from skosalign.matching.default.features import MEANING, OVERLAP, PAIR, RIVALS, Features
from skosalign.matching.default.model import Model
from skosalign.matching.links import ReviewedPairs

WEIGHTS = Path(model.__file__).with_name("weights.json")
#: A group of weight 1 counts as so many links, against this penalty on the squared weights.
LINKS, PENALTY = 300, 0.3
#: The most pairs that are drawn from a case, of each degree of likeness.
SAMPLE = 1_500
VERDICTS, DRAWS = 100, 4
SCORED = list(GROUPS)[:11]
WAYS = [way + some for way in ("AND", "OR", "KIND") for some in ("", " in some languages")]
load_model = cache(embeddings.load_model)


class Example:
    """A case with its evidence."""

    def __init__(self, case: Case, evidence: Evidence) -> None:
        self.case, self.evidence = case, evidence
        self.family, *self.importance = GROUPS[case.group]

    @cached_property
    def pairs(self) -> pl.DataFrame:
        source, target = self.case.source.position, self.case.target.position
        rows = [(source[a], target[b], relation) for (a, b), relation in self.case.links.items()]
        truth = pl.DataFrame(rows, {"a": pl.UInt32, "b": pl.UInt32, "truth": str}, orient="row")
        return self.evidence.pairs.join(truth, on=["a", "b"], how="left", maintain_order="left")

    def ranked(self, weights: model.Weights) -> pl.DataFrame:
        return model.ranked(self.pairs, self.evidence.sizes, weights)

    def sample(self, pairs: pl.DataFrame, features: Features, overlap: bool) -> tuple:
        """Some pairs' features, whether each is a link, and for how many pairs each stands."""
        right = (
            pairs["truth"].is_not_null() if overlap else pairs["truth"].eq_missing("=")
        ).to_numpy()
        likeness = pairs["likeness", "text", "spelling", "meaning"].max_horizontal().to_numpy()
        kind = np.where(right, 0, 1 + np.digitize(likeness, [0.4, 0.6, 0.8, 0.9]))
        rate = np.minimum(1, SAMPLE / np.bincount(kind).clip(1))[kind]
        drawn = np.random.default_rng(0).random(len(kind)) < rate
        if self.case.group == "ccl-wco":  # Its reference says nothing about most source concepts.
            drawn &= pairs.select(pl.col("truth").is_not_null().any().over("a")).to_numpy().ravel()
        return model.matrix(pairs, features)[drawn], right[drawn], 1 / rate[drawn]


def regression(samples: dict[Example, tuple], features: Features, overlap: bool) -> model.Weights:
    """A logistic regression in which each group counts as `GROUPS` says, whatever its size."""
    links = Counter()
    for example, (_, right, counts) in samples.items():
        links[example.case.group] += counts[right].sum()
    rows, right, counts = (np.concatenate(part) for part in zip(*samples.values(), strict=True))
    scales = [LINKS * each.importance[overlap] / links[each.case.group] for each in samples]
    counts = counts * np.repeat(scales, [len(sample[1]) for sample in samples.values()])
    # Features of one size make the search quick.
    size = np.sqrt(counts * np.where(right, 1, 0.05) @ rows**2 / 4 + PENALTY)
    rows = rows / size

    def loss(weights):
        scores, penalty = rows @ weights, PENALTY * weights / size**2
        value = counts @ (np.logaddexp(0, scores) - right * scores) + weights @ penalty / 2
        return value, rows.T @ (counts * (expit(scores) - right)) + penalty

    bounds = [{"+": (0, None), "-": (None, 0)}.get(name[0], (None, None)) for name in features]
    found = minimize(loss, np.zeros(len(size)), jac=True, bounds=bounds, options={"maxcor": 50})
    return dict(zip(features, (found.x / size).round(3).tolist(), strict=True))


def fit(examples: list[Example], readings: dict[str, float], by_words: Model | None) -> Model:
    embedded = by_words is not None
    first = PAIR | MEANING if embedded else PAIR
    same, overlapping = ([e for e in examples if e.importance[which]] for which in (0, 1))
    pair = regression({e: _unranked(e, embedded) for e in same}, first, False)
    ranked = {e: e.ranked(pair) for e in examples}
    second = {e: e.sample(ranked[e], first | RIVALS, False) for e in same}
    third = {e: e.sample(ranked[e].filter("defined"), OVERLAP, True) for e in overlapping}
    weights = regression(second, first | RIVALS, False), regression(third, OVERLAP, True)
    return Model(pair, *weights, readings, by_words)


@cache
def _unranked(example: Example, embedded: bool) -> tuple:
    features = PAIR | MEANING if embedded else PAIR
    return example.sample(example.ranked({"any pair": 0}), features, False)


def hit_rates(example: Example) -> dict[str, float]:
    """How often the reference confirms each way to read a label, where it links that concept.

    It confirms a reading if it links the concept to one of the parts, or to something under one.
    """
    source, target = example.case.source, example.case.target
    linked = defaultdict(set)
    for a, b in example.case.links:
        above, level = {b}, {b}
        while level := {c.iri for iri in level for c in target.parents(target.known[iri])} - above:
            above |= level
        linked[a] |= above
    blank = Model({}, {}, {}, dict.fromkeys(WAYS, 0.0))
    tried, right = Counter(), Counter()
    for link in default.readings(example.evidence, example.evidence.pairs, blank)["a"]:
        if known := linked.get(source.concepts[link.whole].iri):
            tried[link.way] += 1
            right[link.way] += any(target.concepts[part].iri in known for part in link.parts)
    print("Readings confirmed:", ", ".join(f"{way} {right[way]} of {tried[way]}" for way in WAYS))
    return {way: round((right[way] + 1) / (tried[way] + 2), 2) for way in WAYS}


def judged(example: Example, links: pl.DataFrame, least: float = THRESHOLD) -> pl.DataFrame:
    """The links between two concepts from the confidence `least`, with the reference's relation."""
    single = ~pl.concat_str("left", "right").str.contains(" ")
    links = links.filter(single, pl.col("confidence") >= least)
    truth = [example.case.links.get(pair) for pair in links["left", "right"].iter_rows()]
    return links.with_columns(truth=pl.Series(truth, dtype=pl.String))


def scored(example: Example, links: pl.DataFrame) -> pl.DataFrame:
    """The links that count, which on naics-isic are all, and whether each is `right`."""
    if example.case.group == "naics-isic":
        return links.with_columns(right=pl.col("truth").is_not_null())
    return links.filter(relation="=").with_columns(right=pl.col("truth").eq_missing("="))


def f1(example: Example, links: pl.DataFrame, without: Iterable[tuple[str, str]] = ()) -> float:
    """The F1, without the source concepts of some pairs."""
    hidden = {source for source, _ in without}
    links = scored(example, links.filter(~pl.col("left").is_in(list(hidden))))
    every = example.case.group == "naics-isic"
    real = [
        a for (a, _), r in example.case.links.items() if (every or r == "=") and a not in hidden
    ]
    return 2 * links["right"].sum() / (len(links) + len(real))


def calibration_error(links: pl.DataFrame) -> float:
    """The mean gap between confidence and precision, over ten bands of confidence.

    An "=" is right if the reference has "=", and any other link if the reference has the pair.
    """
    truth = pl.col("truth")
    right = pl.when(relation="=").then(truth.eq_missing("=")).otherwise(truth.is_not_null())
    bands = links.group_by((pl.col("confidence") * 10).floor().alias("band"))
    return bands.agg(gap=(pl.col("confidence") - right).sum().abs())["gap"].sum() / len(links)


def reviewed(example: Example, weights: Model, links: pl.DataFrame) -> list[str]:
    """F1 and calibration error on the other concepts, before and after some random verdicts."""
    equal, figures = links.filter(relation="=")["left", "right"].rows(), []
    for seed in range(DRAWS):
        asked = frozenset(random.Random(seed).sample(equal, min(VERDICTS, len(equal) // 3)))
        yes = frozenset(pair for pair in asked if example.case.links.get(pair) == "=")
        after = default.choose(example.evidence, weights, ReviewedPairs(yes, yes, asked - yes))
        both, other = (links, judged(example, after)), ~pl.col("left").is_in([a for a, _ in asked])
        errors = [calibration_error(scored(example, each.filter(other))) for each in both]
        figures.append([*(f1(example, each, asked) for each in both), *errors])
    means = np.mean(figures, axis=0)
    return ["{:.3f} → {:.3f}".format(*means[:2]), "{:.2f} → {:.2f}".format(*means[2:])]


def report(group: str, examples: list[Example], weights: Model) -> None:
    stored = {e: judged(e, default.choose(e.evidence, weights), 0) for e in examples}
    found = {e: links.filter(pl.col("confidence") >= THRESHOLD) for e, links in stored.items()}
    counted = pl.concat(scored(e, links) for e, links in found.items())
    known = pl.concat(found.values()).drop_nulls("truth")
    typed = any(relation != "=" for e in examples for relation in e.case.links.values())
    cells = [
        f"{mean(f1(e, links) for e, links in found.items()):.3f}",
        f"{len(counted):,}",
        f"{counted['right'].mean():.2f}",
        f"{calibration_error(counted):.2f}",
        f"{calibration_error(pl.concat(scored(*each) for each in stored.items())):.2f}",
        f"{(known['relation'] == known['truth']).mean():.2f}" if typed else "",
        *(reviewed(examples[0], weights, found[examples[0]]) if len(examples) == 1 else ["", ""]),
    ]
    show([group, *cells])


def gathered(shared: Path, embedded: bool, folder: Path | None) -> list[Example]:
    stored = folder and folder / f"{'embeddings' if embedded else 'words'}.pickle"
    if stored and stored.exists():
        return [Example(*each) for each in pickle.loads(stored.read_bytes())]
    found = []
    for case in cases(shared):
        if embedded and case.group == "etiras-stw, German":  # it would double the time
            continue
        embed = load_model(run.model_for(case.source, case.target)) if embedded else None
        found.append((case, Evidence.gather(case.source, case.target, embed)))
    if stored:
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(pickle.dumps(found))
    return [Example(*each) for each in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    plain = gathered(given.shared, False, given.cache)
    examples = gathered(given.shared, True, given.cache) if given.embeddings else plain
    readings = hit_rates(next(e for e in plain if e.case.group == "etiras-stw"))

    @cache
    def without(family: str | None) -> Model:
        words = fit([e for e in plain if e.family != family], readings, None)
        others = [e for e in examples if e.family != family]
        return fit(others, readings, words) if given.embeddings else words

    columns = "F1", "Links", "Precision", "Calibration error", "With runners-up"
    show(
        ["Left out", *columns, "Right relation", "F1 by verdicts", "Error by verdicts"], header=True
    )
    for group in SCORED:
        report(group, [e for e in examples if e.case.group == group], without(GROUPS[group][0]))

    if given.write:
        stored = json.loads(WEIGHTS.read_bytes()) if WEIGHTS.exists() else {}
        weights = without(None)._asdict()
        stored["readings"], _ = weights.pop("readings"), weights.pop("by_words")
        stored["embeddings" if given.embeddings else "words"] = weights
        WEIGHTS.write_text(json.dumps(stored, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
