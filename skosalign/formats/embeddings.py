"""Loads a sentence-embedding model. This is the one place where skosalign may use the network."""

import logging
from collections.abc import Sequence

import numpy as np

from skosalign.core.arrays import Floats
from skosalign.core.problems import SkosalignError
from skosalign.core.text import excerpt
from skosalign.matching.default.meaning import Embedder

log = logging.getLogger(__name__)

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/LaBSE"


def load(name: str) -> Embedder:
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
