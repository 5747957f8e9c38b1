"""Tells whether records are like those that an alignment's quality was measured for."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import sqrt
from operator import add
from typing import NamedTuple

import numpy as np
import polars as pl

from skosalign.core.alignment import Alignment
from skosalign.core.arrays import Floats
from skosalign.core.curve import Aim, Calibration, Cutoff, wilson
from skosalign.core.expression import terms
from skosalign.core.records import Records

#: The span of years leaves out this share of the records at each end, and then adds some years.
_OUTLIERS, _SLACK = 0.01, 3
#: Records are unlike if more than this share lies outside the span.
_OUTSIDE = 0.25
#: They are also unlike if the rules know their subjects less well by so many standard deviations.
_LESS_FAMILIAR = 0.4
#: Either must hold by so many standard errors, so that a few records never seem unlike.
_Z = 3
#: A sample has so many records at most, and must fit into a cell of a spreadsheet.
_SAMPLE_RECORDS, _SAMPLE_LETTERS = 2_000, 30_000
_CODE = 6


def describe(alignment: Alignment, records: Records, others: Records) -> Calibration:
    """The calibration, with what it needs to recognise the records, or the years of the others."""
    ends = [
        int(some.years.quantile(share, "nearest") or 0)
        for some in (records, others)
        for share in (_OUTLIERS, 1 - _OUTLIERS)
        if some.years.count()
    ]
    return replace(
        alignment.calibration,
        years=(min(ends) - _SLACK, max(ends) + _SLACK) if ends else None,
        sample=_packed(records),
    )


def usual_familiarity(alignment: Alignment) -> tuple[float, float] | None:
    """How well these rules know the subjects of the stored sample: the mean and the deviation."""
    return _usual(alignment.calibration, _supports(alignment))


def _usual(calibration: Calibration, supports: pl.DataFrame) -> tuple[float, float] | None:
    """It is worked out anew, so that a review or a merge does not make records seem unlike.

    Unless the sample is of waiting records, each was trained on, and is taken out of the counts.
    """
    if not calibration.sample:
        return calibration.familiarity
    sample = _unpacked(calibration.sample, supports["concept"].to_list())
    values = _familiarity(supports, sample, own=not calibration.waiting)
    return (round(float(values.mean()), 3), round(float(values.std()), 3)) if len(values) else None


def _supports(alignment: Alignment) -> pl.DataFrame:
    """How many training records stand behind the rules for each single `concept`."""
    lefts = (
        alignment.table.select("left", "support")
        .filter(~pl.col("left").str.contains(" AND ", literal=True))
        .group_by("left")
        .agg(pl.max("support"))
    )
    mentions = terms(lefts["left"])
    supports = mentions.select("concept", lefts["support"].gather(mentions["side"]))
    return supports.group_by("concept").max()


def _familiarity(supports: pl.DataFrame, records: Records, own: bool = False) -> Floats:
    """For each record with source concepts, the mean logarithm of their support."""
    support = records.source.join(supports, "concept", "left", maintain_order="left")["support"]
    logs = np.log1p(np.maximum(support.fill_null(0).to_numpy() - own, 0))
    record = records.source["record"].to_numpy()
    lengths = np.bincount(record)
    return np.asarray(np.bincount(record, logs)[lengths > 0] / lengths[lengths > 0])


class Totals(NamedTuple):
    """Sums over some records."""

    records: int = 0
    familiarity: float = 0.0
    dated: int = 0
    outside: int = 0


class Likeness:
    """Is shown the records to translate, in any number of batches."""

    def __init__(self, alignment: Alignment) -> None:
        self._calibration, self._totals = alignment.calibration, Totals()
        is_known = self._calibration.sample or self._calibration.familiarity
        self._supports = _supports(alignment) if is_known else None

    @cached_property
    def _usual(self) -> tuple[float, float] | None:
        return None if self._supports is None else _usual(self._calibration, self._supports)

    def add(self, records: Records, chosen: pl.Series | None = None) -> "Likeness":
        """All the records, or those that are marked as `chosen`."""
        return self.add_totals(self.totals_of(records, chosen))

    def add_totals(self, totals: Totals) -> "Likeness":
        self._totals = Totals._make(map(add, self._totals, totals))
        return self

    def totals_of(self, records: Records, chosen: pl.Series | None = None) -> Totals:
        """What `add` would add."""
        totals, counts = Totals(), records.having(records.source)
        if self._supports is not None:
            values = _familiarity(self._supports, records)
            values = values if chosen is None else values[chosen.filter(counts).to_numpy()]
            totals = Totals(len(values), float(values.sum()))
        if self._calibration.years:
            years = records.years.filter(counts if chosen is None else counts & chosen).drop_nulls()
            outside = int((~years.is_between(*self._calibration.years)).sum())
            totals = totals._replace(dated=len(years), outside=outside)
        return totals

    @property
    def difference(self) -> str:
        """How the records differ, as a clause. It is empty if they are alike."""
        totals, years, usual = self._totals, self._calibration.years, self._usual
        if years and wilson(totals.outside, totals.dated, -_Z) > _OUTSIDE:
            share = totals.outside / totals.dated
            return f"{share:.0%} of them were published before {years[0]} or after {years[1]}"
        if usual and totals.records:
            mean, deviation = usual
            margin = max(deviation, 1) * (_LESS_FAMILIAR + _Z / sqrt(totals.records))
            if totals.familiarity / totals.records < mean - margin:
                return "the rules have seen their subjects much less often"
        return ""


def for_unlike(alignment: Alignment, aim: Aim, cutoff: Cutoff) -> Cutoff:
    """The cut-off for records unlike those that it was measured for: halfway to certainty.

    A cut-off that the user chose stays, and so does that of a published alignment.
    """
    if alignment.curve is None or not aim.is_precision:
        return cutoff._replace(quality=None)
    others = (c and round((1 + c) / 2, 2) for c in (cutoff.without_clues, cutoff.without_subjects))
    return Cutoff(round((1 + cutoff.confidence) / 2, 2), None, *others)


def _code(concept: str) -> str:
    return f"{zlib.crc32(concept.encode()):08x}"[:_CODE]


def _packed(records: Records) -> str:
    """A word for each of some random records, made of a short code for each source concept."""
    chosen = np.random.default_rng(0).permutation(len(records))[:_SAMPLE_RECORDS]
    subjects = records.take(pl.Series(chosen, dtype=pl.UInt32)).source
    lists = subjects.group_by("record", maintain_order=True).all()["concept"].to_list()
    text = " ".join("".join(map(_code, concepts)) for concepts in lists)
    return text if len(text) <= _SAMPLE_LETTERS else text[:_SAMPLE_LETTERS].rpartition(" ")[0]


def stored_sample(alignment: Alignment) -> Records:
    """The records of the calibration."""
    return _unpacked(alignment.calibration.sample, alignment.source_concepts)


def _unpacked(text: str, known: Iterable[str]) -> Records:
    """A concept that is not among those `known` stays a code."""
    words = pl.Series("concept", text.split(), pl.String)
    concepts = {_code(concept): concept for concept in known}
    source = (
        words.str.extract_all("." * _CODE)
        .to_frame()
        .with_row_index("record")
        .explode("concept")
        .drop_nulls()
        .with_columns(pl.col("concept").replace(concepts))
    )
    return Records.of(source, len(words))
