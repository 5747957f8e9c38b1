"""Made-up records of any number, as skewed as those of a real catalogue.

    python benchmarks/generated.py FILE RECORDS SOURCE_CONCEPTS SEED

With the seed 0 they have no targets, and await translation.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

SOURCES_PER_TARGET = 20
_BATCH = 250_000
_LONG_RECORD, _LONG_EVERY = 500, 100_000


def skewed(uniform: np.ndarray, count: int) -> np.ndarray:
    """Ranks under `count`, whose frequencies fall as 1 / (rank + 20)."""
    return (20 * (1 + count / 20) ** uniform - 20).astype(np.int64)


def scatter(numbers: np.ndarray) -> np.ndarray:
    """A fixed number from 0 to 1 for each."""
    mixed = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) / 2**53


def write(path: Path, records: int, sources: int, seed: int) -> None:
    """A record has a main concept. Half of its others are among that one's usual companions."""
    random = np.random.default_rng(seed)
    with path.open("wb") as file:
        for start in range(0, records, _BATCH):
            ids = np.arange(start, min(start + _BATCH, records))
            lengths = np.where(
                ids % _LONG_EVERY == 1, _LONG_RECORD, 1 + random.poisson(2.4, len(ids))
            )
            record = np.repeat(ids, lengths)
            is_main = np.diff(record, prepend=-1) > 0
            drawn = skewed(random.random(len(record)), sources)
            main = np.repeat(drawn[is_main], lengths)
            usual = skewed(scatter(main * 64 + random.geometric(0.3, len(record))), sources)
            source = np.where(~is_main & (random.random(len(record)) < 0.5), usual, drawn)

            # A concept has a few targets, alone or together with the main one.
            alone = random.random(len(record)) < 0.6
            cause = np.where(alone, source, source * sources + main) * 16 + random.geometric(
                0.7, len(record)
            )
            target = skewed(scatter(cause + 2**60), sources // SOURCES_PER_TARGET)
            shows = is_main | (random.random(len(record)) < 1.2 / np.repeat(lengths, lengths))
            table = _cells(record, source, "source").join(
                _cells(record[shows], target[shows], "target"), on="record", maintain_order="left"
            )
            table = table.with_columns(
                record=pl.format(f"https://example.org/r{seed}/{{}}", "record")
            )
            table = table if seed else table.drop("target")
            table.write_csv(file, separator="\t", include_header=not start)


def _cells(record: np.ndarray, concept: np.ndarray, side: str) -> pl.DataFrame:
    # Real identifiers do not follow frequency.
    name = pl.format(f"https://example.org/{side}/{{}}", pl.col("concept") * 7_919 % 10_000_019)
    rows = pl.DataFrame({"record": record, "concept": concept}).unique(maintain_order=True)
    cells = rows.select("record", name.alias(side)).group_by("record", maintain_order=True).all()
    return cells.with_columns(pl.col(side).list.join(" "))


if __name__ == "__main__":
    write(Path(sys.argv[1]), *map(int, sys.argv[2:]))
