"""Compares concepts by sentence embeddings. Loading a model is the one download of skosalign."""

import logging
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from skosalign.core.arrays import Floats, Ints
from skosalign.core.errors import SkosalignError
from skosalign.core.messages import counted, excerpt
from skosalign.core.vocabulary import preferred
from skosalign.matching.sides import Side

log = logging.getLogger(__name__)

#: Gives a vector of length 1 for each text.
Embedder = Callable[[Sequence[str]], Floats]
_CANDIDATES = 5
_BLOCK = 20_000_000
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/LaBSE"


class Embedded:
    """Vectors for some texts of each concept. Two concepts are as close as their closest texts."""

    def __init__(self, left: pl.DataFrame, right: pl.DataFrame, embed: Embedder) -> None:
        """The tables have the columns `concept` and `text`."""
        self._tables = [
            t.unique(["concept", "text"], keep="first", maintain_order=True).with_row_index("row")
            for t in (left, right)
        ]
        texts = pl.concat(table["text"] for table in self._tables).unique().sort()
        log.info("Embedding %s", counted(len(texts), "text"))
        vectors = embed(texts.to_list())
        self._vectors = [vectors[texts.search_sorted(t["text"]).to_numpy()] for t in self._tables]

    def candidates(self, key: str) -> pl.DataFrame:
        """The nearest texts in both directions, with their column `key` as `a` and `b`."""
        left, right = self._vectors
        x, y = _nearest(left, right)
        back_y, back_x = _nearest(right, left)
        rows = np.append(x, back_x), np.append(y, back_y)
        a, b = (table[key].gather(row) for table, row in zip(self._tables, rows, strict=True))
        return pl.DataFrame({"a": a, "b": b})

    def similarity(self, pairs: pl.DataFrame, name: str) -> pl.DataFrame:
        """`a`, `b` and the cosine."""
        left, right = (
            t.select(**{end: "concept", row: "row"})
            for t, end, row in zip(self._tables, "ab", "xy", strict=True)
        )
        rows = pairs.select("a", "b").join(left, on="a").join(right, on="b")
        cosines = [
            np.einsum(
                "ij,ij->i",
                self._vectors[0][part["x"].to_numpy()],
                self._vectors[1][part["y"].to_numpy()],
            )
            for part in rows.iter_slices(20_000)
        ]
        cosine = pl.Series(name, np.concatenate([np.zeros(0), *cosines]).round(4))
        return rows.with_columns(cosine).group_by("a", "b").agg(pl.max(name))


def _nearest(rows: Floats, others: Floats) -> tuple[Ints, Ints]:
    count = min(_CANDIDATES, len(others))
    blocks = np.array_split(rows, len(rows) * len(others) // _BLOCK + 1)
    best = [np.argpartition(block @ others.T, -count, axis=1)[:, -count:] for block in blocks]
    return np.repeat(np.arange(len(rows)), count), np.concatenate(best).ravel()


def summaries(side: Side, language: str) -> pl.DataFrame:
    """For each concept its label, followed by its definition."""
    texts = [
        ". ".join(filter(None, (preferred(c.labels, language), preferred(c.definitions, language))))
        for c in side.concepts
    ]
    return pl.DataFrame({"text": texts}).with_row_index("concept").filter(pl.col("text") != "")


def load_model(name: str) -> Embedder:
    """A model from a folder, or by its name on Hugging Face, which is downloaded once."""
    log.info("Loading the model %s", name)
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        advice = "in its folder, run: pip install '.[embeddings]'"
        raise SkosalignError(f"--embeddings needs an extra of skosalign; {advice}") from error
    try:
        model = SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise SkosalignError(f"the model {name} cannot be loaded: {excerpt(str(error))}") from error

    def embed(texts: Sequence[str]) -> Floats:
        vectors = model.encode(
            texts, batch_size=64, normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, np.float32)

    return embed
