"""Gathers the possible rules from the records, the vocabularies and the concordances."""

import logging

import numpy as np
import polars as pl

from skosalign.core.arrays import distinct
from skosalign.core.classes import FAMILY, Tree
from skosalign.core.memory import give_back
from skosalign.core.progress import meanwhile
from skosalign.core.vocabulary import Vocabulary, shared_language
from skosalign.learning.voting.advice import Advice, new_concepts
from skosalign.learning.voting.candidates import Candidates, Links
from skosalign.learning.voting.classes import families
from skosalign.learning.voting.counts import Shards, Wanted
from skosalign.learning.voting.hints import Hints, Texts, spelled_out
from skosalign.learning.voting.rules import Names
from skosalign.records.indexing import Indexing

log = logging.getLogger(__name__)


def gathered(
    indexing: Indexing,
    tree: Tree,
    source: Vocabulary | None,
    target: Vocabulary | None,
    links: pl.DataFrame | None = None,
) -> tuple[Candidates, Names]:
    """`tree` is the hierarchy of the source, and `links` are those of `trust.weigh`."""
    usable = [c.iri for c in target.concepts.values() if not c.deprecated] if target else []
    listed = list(source.concepts) if source else [], usable
    new = new_concepts(links, indexing.concepts, *listed)
    more = listed[0] + new[0], listed[1] + new[1]
    indexing = indexing.with_concepts(more, families(indexing.concepts[0], tree))
    dealing = meanwhile(Shards, indexing)
    sources, targets = indexing.concepts
    language = shared_language(source, target) if source and target else ""
    texts = Texts.of(source, sources, language), Texts.of(target, targets, language)
    shards = dealing.result()
    hinting = meanwhile(Hints.gather, *texts, shards.uses[0])
    spelled = spelled_out(texts[0].labels, texts[1].labels, language)
    advice = None if links is None else Advice(links, indexing, new)
    spelled = spelled.plus(advice.compounds) if advice else spelled
    parts = (part * len(targets) + spelled.target for part in (spelled.first, spelled.second))
    wanted = distinct(*parts, advice.singles if advice else np.zeros(0, int))
    is_family = sources.str.ends_with(FAMILY).to_numpy()

    log.info("Counting pairs of concepts")
    singles, pairs = shards.count(Wanted(spelled, wanted, is_family))
    frequency, hints = shards.uses[1], hinting.result()
    give_back()
    linked = Links(singles, hints, wanted, advice)
    singles = singles.only(np.zeros(len(singles.target), bool))  # The links have them now.
    give_back()
    known = Candidates(indexing, frequency, linked, singles, pairs, hints, advice)
    known.is_family[: len(sources)] = is_family
    return known, Names(sources, targets, texts[0].labels)
