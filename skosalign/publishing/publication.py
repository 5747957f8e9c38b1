"""Makes a publication: the rules that are written, and an account of those that are not."""

import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from skosalign.core import minting
from skosalign.core.alignment import ACCEPTED, Alignment
from skosalign.core.classes import head_of
from skosalign.core.curve import Aim, Cutoff
from skosalign.core.decisions import Decisions
from skosalign.core.errors import Notice, SkosalignError
from skosalign.core.expression import has_and, has_not, has_or
from skosalign.core.iris import namespace
from skosalign.core.provenance import MERGED, as_reviewed
from skosalign.core.records import Records
from skosalign.core.rule import SUGGESTING, TRANSLATING
from skosalign.engine import cutoffs, likeness, sparql
from skosalign.engine.classes import Families, is_single
from skosalign.engine.program import Program
from skosalign.engine.promise import as_decided, identity, is_measured
from skosalign.engine.verdicts import without_rejected
from skosalign.io import files
from skosalign.publishing.compile import Compiled
from skosalign.publishing.formats import FORMATS, SPARQL, Losses, Texts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Publication:
    """What was published. `left_out` rules were good enough, but the format cannot express them.

    `omissions` gives the reasons, and `weakened` says which rules claim less than they did.
    The quality of the `cutoff` leaves out the `unmeasured` rules, which did not come from records.
    """

    alignment: Alignment
    cutoff: Cutoff
    left_out: int = 0
    files: tuple[Path, ...] = ()
    format: str = "edoal"
    omissions: tuple[Notice, ...] = ()
    weakened: tuple[Notice, ...] = ()
    unmeasured: int = 0

    @property
    def shapes(self) -> dict[str, int]:
        """How many rules have "AND", "OR", "NOT" and "="."""
        table = self.alignment.table
        left, right = table["left"], table["right"]
        marks = {
            "AND": has_and(left) | has_and(right),
            "OR": has_or(left) | has_or(right),
            "NOT": has_not(left),
            "=": table["relation"] == "=",
        }
        return {shape: int(found.sum()) for shape, found in marks.items()}


def accepted(working: Alignment) -> Alignment:
    """The rules that a reviewer accepted, to be applied by plain logic."""
    rules = cutoffs.published(working.with_table(working.table.filter(ACCEPTED)), Cutoff(0))
    if not len(rules):
        raise SkosalignError(
            "no rule has been accepted; accept some with `skosalign review`, name the file of "
            "decisions with --decisions, or leave out --accepted-only"
        )
    return as_reviewed(rules)


def drop_rejected(compiled: Compiled, decisions: Decisions) -> Compiled:
    """Drop the rejected rules, which compiling may have made again."""
    joined, parts = (without_rejected(r, decisions) for r in (compiled.joined, compiled.parts))
    return replace(compiled, joined=joined, parts=parts)


def as_plain_rules(
    working: Alignment, compiled: Compiled, format: str, omitted: Collection[str]
) -> Publication:
    """The plain rules that a format can express, without those on the `omitted` lists of labels."""
    _, _, express, joins = FORMATS[format]
    losses = Losses()
    private = minting.names_any(omitted)
    if unnamed := list(Alignment(compiled.parts.table.filter(private))):
        losses.left_out["Rules with a concept that is known only by its label"] = unnamed
    joined = joins and not unnamed
    parts = compiled.parts.with_table(compiled.parts.table.filter(~private))
    rules = express(compiled.joined if joined else parts, losses)

    cutoff = compiled.cutoff
    if (lost := {rule for some in losses.left_out.values() for rule in some}) and not joined:
        kept = compiled.parts.table.filter(pl.Series([r not in lost for r in compiled.parts]))
        # Of a rule that is written in part, the quality is not known.
        known = len(kept) + len(lost) == len(compiled.parts)
        cutoff = compiled.expect(parts.with_table(kept)) if known else Cutoff(cutoff.confidence)
    idle = working.table.filter(~pl.col("relation").is_in([*TRANSLATING, *SUGGESTING]))
    if len(idle):
        losses.left_out["Rules with a relation that never fires"] = list(Alignment(idle))
    omissions, weakened = losses.notices({**working.labels, **compiled.parts.labels})
    left_out = sum(notice.count for notice in omissions)
    unmeasured = 0 if compiled.measures_all else _unmeasured(working, cutoff)
    return Publication(rules, cutoff, left_out, (), format, omissions, weakened, unmeasured)


def _unmeasured(working: Alignment, cutoff: Cutoff) -> int:
    fires = cutoffs.reaches(cutoff) & pl.col("relation").is_in(TRANSLATING)
    return len(working.table.filter(fires, MERGED | ~is_measured(working)))


def for_records(
    publication: Publication, working: Alignment, records: Records | None
) -> Publication:
    """Withdraw the promise if the waiting records are unlike those that it was measured on."""
    cutoff = publication.cutoff
    if records and (unlike := likeness.Likeness(working).add(records.to_be_converted()).difference):
        cutoffs.note_unlike(unlike, cutoff, cutoff)
        return replace(publication, cutoff=Cutoff(cutoff.confidence))
    return publication


def with_promise(
    publication: Publication, working: Alignment, bases: Mapping[str, str]
) -> Publication:
    """Give the rules their public IRIs, and store the promise in them for `translate`."""
    quality, rules = publication.cutoff.quality, publication.alignment
    public = minting.rebased(rules, bases)
    if quality is not None and working.curve is not None:
        calibration = replace(
            working.calibration,
            familiarity=likeness.usual_familiarity(replace(working, table=rules.table)),
            sample="",
            precision=round(quality.precision, 4),
            rules=identity(public),
        )
        public = replace(public, calibration=calibration)
    return replace(publication, alignment=public)


def check_public(rules: Alignment) -> None:
    """Refuse IRIs that mean nothing outside skosalign."""
    if not (lists := minting.lists_of(rules)):
        return
    count = len(rules.table.filter(minting.names_any(lists)))
    some = count < len(rules)
    which = f"{count:,} of the {len(rules):,}" if some else "all"
    raise SkosalignError(
        f"{which} rules have concepts that are known "
        f"only by a label (from {', '.join(lists.values())}). Say how their IRIs should begin: "
        f"{minting.advice(lists)}. Or "
        + "leave those rules out with --without-iri omit, or " * some
        + "keep IRIs that only skosalign knows with --without-iri keep"
    )


def as_query(
    working: Alignment, undecided: Alignment, aim: Aim, bases: Mapping[str, str]
) -> tuple[Publication, Callable[[Path], Texts]]:
    """The rules as a query that fires them as `translate` does, and what gives its files."""
    cutoff = as_decided(cutoffs.reachable(working.cutoff(aim), working, aim), undecided, working)
    working = minting.rebased(cutoffs.without_doubtful(working, aim), bases)
    if working.firing not in ("vote", "cascade"):  # where rules under the cut-off count too
        working = working.with_table(working.table.filter(cutoffs.reaches(cutoff)))
    program = Program.of(working)
    rules = working.with_table(working.table[program.assigning["rule"].unique().sort()])
    left_out = len(working) - len(rules)
    omissions = (Notice("Rules that only suggest", left_out),) if left_out else ()
    publication = Publication(
        rules, cutoff, left_out, (), SPARQL, omissions, (), _unmeasured(rules, cutoff)
    )
    return publication, partial(_query_files, working, program, cutoff.confidence)


def rules_file(query: Path) -> Path:
    """The file beside a voting query, with the rules as triples to load."""
    return files.beside(query, ".rules", ".ttl")


def _query_files(working: Alignment, program: Program, least: float, path: Path) -> Texts:
    base = sparql.base_of(working.digest())
    sources = set(working.source_concepts)
    namespaces = sorted(set(map(namespace, sources)))
    targets = [
        c for c in working.target_concepts if namespace(c) in namespaces and c not in sources
    ]
    families = Families(working)
    classes = sorted({*map(head_of, sources), *working.classes.source.concepts}) if families else []
    links = ((one, also) for one in classes for also in (one, *families.of(one)))
    query = sparql.query(
        program,
        base,
        working.property,
        least,
        namespaces,
        is_single(working),
        bool(families),
    )
    if families:
        log.warning("In the query, a class that the rules do not name draws on no broader class")
    triples = chain(sparql.triples(program, base, targets), sparql.family_triples(links))
    return {path: [query], rules_file(path): triples}
