"""Finds the side and the concepts of each distinct subject."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import polars as pl

from skosalign.core.errors import InputError, NoticeCounter
from skosalign.core.vocabulary import Vocabulary
from skosalign.records.batch import KNOWN, SIDES, SOURCE, TARGET, UNSAID
from skosalign.records.keys import CHAIN, headings_of, mended_iri
from skosalign.records.options import RecordOptions
from skosalign.records.resolving import classes
from skosalign.records.resolving.implied import Forms, check_commas, implied, overlinked
from skosalign.records.resolving.lookup import LISTED, VocabularyLookup
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import Heading

#: Free keywords equal a label now and then. From this share on, they are the vocabulary's.
_CONTROLLED = 0.2
#: In the choice of how to write a concept, a field counts as so many links of a chain.
_FIELD_WEIGHT = 1_000
ROLES = "source_roles"
_BY_LABEL, _PASSED_OVER = "by-label", "passed-over"
#: So many meanings are remembered from batch to batch.
MAX_REMEMBERED = 50_000
AMBIGUOUS = "Subjects that fit several concepts, taken for none of them"
MEANINGS = pl.Schema(
    {
        "number": pl.UInt32(),
        "side": pl.UInt8(),
        "concept": pl.String(),
        "is_whole": pl.Boolean(),
    }
)
_SAFE_IRI = r"^https?://[a-zA-Z0-9.-]+/(?:[a-zA-Z0-9._~:/+=(),-]|%[0-9A-Fa-f]{2})*$"


class Stated(NamedTuple):
    """A distinct subject, how often it is used, and how often by people."""

    number: int
    side: int
    key: str
    uses: int
    peoples: int
    headings: list[Heading]


def adopt(subjects: list[Stated], lookup: VocabularyLookup) -> None:
    """Set the lookup's code and lenient schemes from how the training records use them."""
    groups: defaultdict[str, Counter[Heading]] = defaultdict(Counter)
    for stated in subjects:
        if (heading := stated.headings[0]).scheme:
            groups[heading.scheme][heading] += stated.uses
    listed = Counter(
        {
            scheme: sum(n for heading, n in groups[scheme].items() if lookup.identified(heading))
            for scheme in sorted(groups.keys() - schemes.VAGUE)
            if lookup.concepts and not lookup.code
        }
    )
    for scheme, _ in (+listed).most_common(1):
        lookup.scheme = lookup.code = scheme
    for scheme in groups.keys() & schemes.VAGUE:
        uses = groups[scheme]
        # Where fields name the vocabulary, those that do not are the library's own headings.
        may_be = lookup.concepts and (scheme == schemes.KEYWORDS or lookup.code not in groups)
        known = sum(n for heading, n in uses.items() if lookup.knows(heading)) if may_be else 0
        if (is_controlled := known > _CONTROLLED * uses.total()) != lookup.is_lenient(scheme):
            lookup.lenient[scheme] = is_controlled


def remembered(lookup: VocabularyLookup) -> dict[str, str]:
    """What the lookup has learned of the records, as an alignment's `reading` stores it."""
    return ({ROLES: "told"} if lookup.has_roles else {}) | {
        f"{lookup.side}_{scheme}": _BY_LABEL if is_lenient else _PASSED_OVER
        for scheme, is_lenient in lookup.lenient.items()
    }


def recalled(side: str, reading: Mapping[str, str]) -> dict[str, bool]:
    """The lenient schemes that were `remembered`."""
    keys = {scheme: f"{side}_{scheme}" for scheme in schemes.VAGUE}
    return {scheme: reading[key] == _BY_LABEL for scheme, key in keys.items() if key in reading}


def side_of(stated: Stated, lookups: list[VocabularyLookup], notices: NoticeCounter) -> int:
    """The side that the subject more surely belongs to, or `UNSAID` if that cannot be told."""
    if stated.side != UNSAID or not stated.headings:
        return stated.side
    heading = stated.headings[0]
    source, target = (lookup.certainty(heading) for lookup in lookups)
    if source != target:
        return SOURCE if source > target else TARGET
    if source:
        what = "Concepts that could be of either vocabulary, skipped (give --source, --target)"
        notices.once(what, heading.words)
    elif heading.scheme in ("", schemes.KEYWORDS):
        notices.once("Concepts of neither vocabulary, skipped", heading.words)
    else:
        notices.once("Other vocabularies, passed over", heading.scheme)
    return UNSAID


def check_direction(
    subjects: list[Stated], plain: pl.DataFrame, lookups: list[VocabularyLookup], name: str
) -> None:
    """Refuse a table in which most subjects stand in the other side's column."""
    straight = sum(
        plain.filter(side=side)["uses"].sum() for side in (SOURCE, TARGET) if lookups[side]
    )
    if sum(stated.uses for stated in subjects) <= straight:
        return
    crossed = []
    for stated in subjects:
        if stated.side != UNSAID and stated.headings and any(lookups):
            heading, lookup = stated.headings[0], lookups[stated.side]
            own, other = _certainty(heading, lookup), _certainty(heading, lookups[1 - stated.side])
            # Two vocabularies may share a label, and an unknown one may have any.
            if own > other or (heading.parts and (own or not lookup.concepts)):
                straight += stated.uses
                continue
            # A shared namespace is no sign of a swap, where only one vocabulary is known.
            crossed += [stated] * (other > own and other >= 1)
    if sum(stated.uses for stated in crossed) > straight:
        side, example = crossed[0].side, crossed[0].headings[0]
        raise InputError(
            name,
            f"source and target seem to be swapped: the column {SIDES[side]} holds "
            f"{SIDES[1 - side]} concepts, such as {example.words}. Swap the names of the "
            "two columns, or the two vocabularies",
        )


def _certainty(heading: Heading, lookup: VocabularyLookup) -> float:
    return LISTED if heading.parts and lookup.knows(heading) else lookup.certainty(heading)


class Meaning(NamedTuple):
    """`is_whole` says that the concepts leave nothing of the subject out.

    `vocabulary` is the one that the subject names, unless a column gives its side.
    """

    side: int
    concepts: tuple[str, ...]
    is_whole: bool
    vocabulary: str | None


def described(vocabularies: Counter[str]) -> str:
    """A sentence on the vocabularies that the records have."""
    commonest = sorted(vocabularies.items(), key=lambda item: (-item[1], item[0]))
    named = ", ".join(f"{name or 'no vocabulary'} ({uses:,})" for name, uses in commonest[:6])
    return f"The subjects are in {named}" * bool(named)


class Resolver:
    """Finds the concepts that subjects name, and counts in `notices` those that it cannot find.

    A source heading is split at its subdivisions, unless the `options` keep it whole.
    If a lookup has no concepts, the headings supply them, and `implied` keeps that vocabulary.
    For a side that has one of the `cuts`, a class is read as the broader one that this gives.
    `forms` counts how each concept is written. A resolver that `learns` looks at all subjects
    together to tell which schemes belong to a side. Any other takes each subject alone.
    """

    def __init__(
        self,
        source: VocabularyLookup,
        target: VocabularyLookup,
        options: RecordOptions,
        forms: Forms | None = None,
        learns: bool = False,
    ) -> None:
        self.lookups, self._whole = [source, target], options.subdivisions == "whole"
        self._has_separator = bool(options.separator)
        self.notices, self.forms, self._learns = NoticeCounter(), forms, learns
        self.implied: dict[int, Vocabulary] = {}
        self.vocabularies: Counter[str] = Counter()
        self._meanings: dict[tuple[int, str], Meaning] = {}
        self._series = [pl.Series(list(s.concepts), dtype=pl.String) for s in self.lookups]
        self.checks_direction = True
        self._overlinked: set[Heading] = set()
        self.cuts: dict[int, Callable[[str], str]] = {}

    def __call__(
        self, subjects: pl.DataFrame, name: str, where: Callable[[int], str]
    ) -> pl.DataFrame:
        """`MEANINGS`, for a table of `number`, `side`, `key`, `uses` and `peoples`.

        A subject with no concept has one row, and the side `UNSAID` if it is of neither.
        """
        is_plain = self._plain(subjects)
        plain, others = subjects.filter(is_plain), subjects.filter(~is_plain)
        if len(self._meanings) > MAX_REMEMBERED:
            self._meanings.clear()
        rows = others.select("number", "side", "key", "uses", "peoples").rows()
        new = [
            Stated(number, side, key, uses, peoples, headings_of(key))
            for number, side, key, uses, peoples in rows
            if (side, key) not in self._meanings
        ]
        if self.checks_direction:
            check_direction(new, plain, self.lookups, name)
            self.checks_direction = subjects.is_empty()
        for _, side, key, uses, _ in rows:
            if (known := self._meanings.get((side, key))) and known.vocabulary is not None:
                self.vocabularies[known.vocabulary] += uses
        self._resolve(new, name, where)
        meanings = [
            (number, meaning.side, concept, meaning.is_whole)
            for number, side, key, *_ in rows
            for meaning in [self._meanings[side, key]]
            for concept in meaning.concepts or [None]
        ]
        plain = plain.select("number", "side", concept="key", is_whole=True)
        found = pl.concat([plain, pl.DataFrame(meanings, MEANINGS, orient="row")])
        return classes.shortened(found, self.cuts)

    def _plain(self, subjects: pl.DataFrame) -> pl.Series:
        """Marks the IRIs in a table that need no closer look, which is nearly all of them."""
        key, marks = pl.col("key"), []
        for side, lookup in enumerate(self.lookups):
            own, other = pl.col("side") == side, self.lookups[1 - side]
            if lookup.concepts:
                is_known = key.is_in(self._series[side].implode())
            else:
                keys = subjects.filter(pl.col("side") != 1 - side)["key"]
                bare = keys.str.strip_prefix("https").str.strip_prefix("http")
                is_known = pl.lit(
                    keys.str.contains(_SAFE_IRI).all() and bare.n_unique() == len(keys)
                )
                is_known &= ~key.is_in(self._series[1 - side].implode())
                is_known &= ~key.str.starts_with(other.prefix or "\n")
                is_known = (is_known | ~own).all() & pl.lit(not subjects["side"].eq(UNSAID).any())
            marks.append(own & is_known & key.str.starts_with(lookup.prefix * lookup.strict))
        return subjects.select(pl.any_horizontal(marks)).to_series()

    def _resolve(self, new: list[Stated], name: str, where: Callable[[int], str]) -> None:
        for stated in new:
            stated.headings[:] = (classes.unprefixed(one, self.lookups) for one in stated.headings)
        unsaid = [stated for stated in new if stated.side == UNSAID and stated.headings]
        named = {stated.number: stated.headings[0].vocabulary for stated in unsaid}
        for stated in unsaid:
            self.vocabularies[named[stated.number]] += stated.uses
        for lookup in self.lookups if self._learns else ():
            adopt(unsaid, lookup)
        if unsaid and not all(self.lookups):
            raise InputError(
                name,
                "the records do not say which subjects are source and which are target. Give "
                "--source and --target (SKOS files), or --source-scheme and --target-scheme (a "
                f"code, or how the IRIs begin). {self.describe()}",
            )
        found = [side_of(stated, self.lookups, self.notices) for stated in new]
        found, partial = self._read_classes(new, found)
        for side in (SOURCE, TARGET):
            own = [stated for stated, other in zip(new, found, strict=True) if other == side]
            if own and not self.lookups[side].concepts:
                if not self._has_separator:
                    check_commas([stated.key for stated in own if stated.side == side], name)
                self._imply(side, own)
        for stated, side in zip(new, found, strict=True):
            concepts: list[str | None] = []
            if (iri := mended_iri(stated.key, stated.headings)) and side != UNSAID:
                self.notices.once("IRIs with forbidden characters, read percent-encoded", iri)
            for heading in stated.headings if side != UNSAID else ():
                for part in self._parts(heading, side):
                    concepts.append(concept := self._concept(part, side, stated, where))
                    if concept and self.forms:
                        # A chain's link does not tell its indicators, as a 6XX field does.
                        weight = 1 if re.match(CHAIN, stated.key) else _FIELD_WEIGHT
                        self.forms.add(side, concept, part, stated.peoples * weight)
            known = tuple(dict.fromkeys(filter(None, concepts)))
            is_whole = all(concepts) and not stated.key.endswith(KNOWN)
            is_whole &= stated.key not in partial
            meaning = Meaning(side, known, is_whole, named.get(stated.number))
            self._meanings[stated.side, stated.key] = meaning

    def _read_classes(self, new: list[Stated], sides: list[int]) -> tuple[list[int], set[str]]:
        """Leave only classes in the subjects of a classification. One without any has no side.

        Returns the sides, and the keys of the subjects that were read as a broader class.
        """
        sides, shortened = list(sides), set()
        for side, lookup in enumerate(self.lookups):
            own = [n for n, other in enumerate(sides) if other == side]
            if not (code := classes.code_for(lookup, [h for n in own for h in new[n].headings])):
                continue
            for n in own:
                kept = []
                for heading in new[n].headings:
                    if (one := classes.as_class(heading, lookup, code)) is None:
                        self.notices.once(classes.NO_CLASS, heading.words)
                    elif side == SOURCE and (above := classes.listed_above(one, lookup, code)):
                        self.notices.once(classes.SHORTENED, one.words)
                        shortened.add(new[n].key)
                        kept.append(above)
                    else:
                        kept.append(one)
                sides[n] = side if kept or not new[n].headings else UNSAID
                new[n].headings[:] = kept
        return sides, shortened

    def describe(self) -> str:
        return described(self.vocabularies)

    def forget(self) -> None:
        """Look each subject up again, and note again what is odd about it."""
        self._meanings.clear()

    def _imply(self, side: int, subjects: list[Stated]) -> None:
        uses: Counter[Heading] = Counter()
        every = (heading for stated in subjects for heading in stated.headings)
        self._overlinked |= overlinked(every, self.lookups[side])
        for stated in subjects:
            for heading in stated.headings:
                for part in self._split(self._relinked(heading, side), side):
                    uses[part] += stated.uses
        concepts, kinds, ambiguous = implied(uses, self.lookups[side])
        self.lookups[side] = self.lookups[side].with_concepts(concepts, kinds)
        self.lookups[side].has_roles = side == SOURCE and any(
            h.roles for s in subjects for h in s.headings
        )
        self.implied[side] = Vocabulary(concepts)
        for label in ambiguous:
            self.notices.once(AMBIGUOUS, label)

    def _relinked(self, heading: Heading, side: int) -> Heading:
        """The heading without an identifier that names only its beginning.

        If the target vocabulary lacks the whole heading, that beginning is what is known of it.
        """
        lookup = self.lookups[side]
        if heading in self._overlinked:
            return heading.unlinked()
        if (part := lookup.linked_part(heading)) is None:
            return heading
        is_lacking = side == TARGET and lookup.complete and not lookup.find(heading.unlinked())
        return part if is_lacking else heading.unlinked()

    def _split(self, heading: Heading, side: int) -> list[Heading]:
        """A place is the same source concept as a heading and as a subdivision."""
        if side == TARGET:
            return [heading]
        if self._whole or len(heading.parts) < 2:
            return [heading._replace(kind="", field="", roles=heading.roles[:1])]
        return heading.components()

    def _parts(self, heading: Heading, side: int) -> list[Heading]:
        """A source heading stays whole where the vocabulary has it, but not all its components."""
        heading = self._relinked(heading, side)
        parts, lookup = self._split(heading, side), self.lookups[side]
        if len(parts) > 1 and not all(map(lookup.find, parts)) and lookup.find(heading):
            return [heading._replace(kind="")]
        return parts

    def _concept(
        self, heading: Heading, side: int, stated: Stated, where: Callable[[int], str]
    ) -> str | None:
        lookup = self.lookups[side]
        found = lookup.find(heading)
        if len(found) > 1:
            self.notices.once(AMBIGUOUS, heading.words)
            return None
        if not found and not lookup.complete:
            may_mint = lookup.mints or heading.scheme or heading.ids
            found = [lookup.own_id(heading) or lookup.minted(heading)] if may_mint else []
        if found and not lookup.rules_out(found[0]):
            return found[0]
        if found or (lookup.complete and side not in self.implied):
            self.notices.once(
                f"Concepts not in the {SIDES[side]} vocabulary, skipped", heading.words
            )
        else:
            case = f'"{heading.words}" in {where(stated.number)}'
            what = f"Subjects that are not IRIs, skipped (give --{SIDES[side]})"
            self.notices.once(what, case, f"{stated.key} {heading.words}")
        return None
