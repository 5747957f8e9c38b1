"""Translation inside the user's own store."""

import logging
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import polars as pl

from skosalign.core import minting
from skosalign.core.alignment import LOOKING_WITHIN
from skosalign.core.classes import FAMILY
from skosalign.core.curve import Cutoff
from skosalign.core.errors import InputError, Notice, SkosalignError, report
from skosalign.core.iris import property_iri
from skosalign.core.messages import counted
from skosalign.core.records import Records
from skosalign.engine import cutoffs, sparql
from skosalign.engine.classes import Families, is_single
from skosalign.engine.in_process import SCORES
from skosalign.engine.program import Program
from skosalign.engine.promise import Forecast
from skosalign.engine.scoring import Scorer
from skosalign.engine.subdivisions import Subdivisions, headings_in
from skosalign.io.client import Client
from skosalign.io.endpoint import Endpoint, check_graph
from skosalign.io.paging import Pager, pieces
from skosalign.records.read import read_for
from skosalign.translation.store.additions import NOTES, Additions, Scratch, tag
from skosalign.translation.store.records import UNLESS_BARRED, StoreRecords
from skosalign.translation.task import Setup
from skosalign.vocabularies.remote import advice

log = logging.getLogger(__name__)

Batches: TypeAlias = Iterator[Sequence[str]]

#: The expected precision and recall are estimated from this many records.
_SAMPLE = 2000
_PRIVATE = (
    "Target concepts known only by a label, which are assigned by private IRIs "
    "(`convert --base-iri` gives them yours)"
)


@dataclass(frozen=True)
class StoreTranslation:
    """`assigned` concepts went to `translated` of the `pending` records, or would in a dry run.

    `indexed` records had target subjects and were left alone. `replaced` counts the concepts
    that earlier runs had added. The last four are as in `Summary`, but are estimated from a sample.
    """

    assigned: int
    translated: int
    pending: int
    indexed: int
    replaced: int
    cutoff: Cutoff
    unmeasured: int = 0
    expected_precision: float | None = None
    expected_recall: float | None = None
    unlike: str = ""


def translate(
    setup: Setup,
    records: Endpoint,
    additions: Additions,
    scratch: Scratch,
    batch_size: int,
    dry_run: bool,
) -> StoreTranslation:
    """Send the rules to the store, and have it translate its records a batch at a time."""
    alignment, aim = setup.usable, setup.aim
    property = property_iri(setup.options.property or alignment.property)
    store = StoreRecords(Pager(additions.client), records.graph, property, additions, scratch)

    log.info("Surveying %s", records)
    read = _subjects(store, setup)
    meant = Families(alignment).added_to(read.source)
    meanings = list(zip(read.ids.gather(meant["record"]), meant["concept"], strict=True))
    targets = read.ids.filter(read.indexed).to_list()
    origin = tag(records.graph, property)
    replaced = _earlier(additions, origin, {*targets, *setup.decided.target_concepts})
    private = [iri for iri in alignment.target_concepts if minting.list_of(iri)]
    report(Notice.of(_PRIVATE, private))
    with scratch.opened():
        log.info("Finding the records to translate")
        store.classify(meanings, Target=targets, Assignable=alignment.target_concepts)
        indexed = store.indexed()
        pending = sorted(store.with_source() - indexed)
        report(store.notices())
        sample = _sample(store, pending)
        settled, unlike = cutoffs.choose_for(sample, alignment, aim)
        scorer = Scorer(alignment, settled.confidence)
        program, least = _program(scorer.program, settled.confidence, [c for _, c in meanings])
        log.info("Sending %s", counted(len(program.assigning), "rule"))
        scratch.load(sparql.statements(program))
        pattern = sparql.pattern(program, scratch.base + "has", least)
        batches = _staged(store, pending, batch_size)
        due = sample.ids.filter(sample.having(scorer(sample)))
        if len(read.headings) and (subdivisions := Subdivisions(alignment)):
            due = due.clear()  # The sample does not show which targets are barred.
            batches = _without_jumps(batches, store, read, subdivisions)
            pattern += f"\n{UNLESS_BARRED}"
        if is_single(alignment):
            pattern = sparql.best_of(pattern)
        if dry_run:
            assigned, translated = _count_only(scratch, pattern, batches)
        else:
            assigned, translated = _write(store, origin, pattern, batches)
            _check_served(additions, due.to_list())
    promise = Forecast(alignment, settled).of(sample)
    promise = promise.withdrawn() if unlike else promise
    return StoreTranslation(
        *(assigned, translated, len(pending), len(indexed), replaced, settled),
        round(assigned * promise.unmeasured / promise.assigned) if promise.assigned else assigned,
        promise.precision,
        promise.recall(alignment, len(sample)),
        unlike,
    )


def undo(records: Endpoint, additions: Additions, scratch: Scratch, dry_run: bool) -> int:
    """Take our additions out, and return how many there were."""
    count = additions.count("?note")
    if not dry_run:
        log.info("Taking out %s", counted(count, "concept"))
        scratch.drop()
        additions.remove(additions.values("?record"))
        if left := additions.count("?note"):
            raise InputError(str(records), f"the server kept {left:,} of our {count:,} concepts")
    return count


def graphs(records: Endpoint, graph: str, update_url: str | None) -> tuple[Additions, Scratch]:
    """The graph to write into, and the scratch graph that goes with it."""
    if not isinstance(records, Endpoint):
        raise SkosalignError("to work in a store, give its Endpoint (a URL) as the records")
    check_graph(graph)
    client = Client(records, update_url)
    return Additions(client, graph), Scratch(client, graph)


def _subjects(store: StoreRecords, setup: Setup) -> Records:
    """Each subject in use as a record of its own, resolved as in files."""
    used = store.subjects()
    if not used.statements:
        report(used.notices)
        hint = advice(Pager(store.pager.client, store.graph))
        raise InputError(
            used.name, f"no record has a subject by the property {store.property}. {hint}"
        )
    read = read_for(setup.decided, [used], setup.source, setup.target, setup.options)
    if read.source.is_empty():
        raise InputError(used.name, "no record has a source concept; is this the right alignment?")
    unknown = set(read.source["concept"]) - set(setup.decided.source_concepts)
    unknown -= set(filter(Families(setup.decided).of, unknown))
    report(Notice.of("Source concepts that no rule mentions", sorted(unknown)))
    return read


def _earlier(additions: Additions, origin: str, targets: Collection[str]) -> int:
    """How many concepts this run replaces. They must not be those of an unrelated translation."""
    count = additions.count("?note")
    same = additions.count("?note", f'FILTER(STRSTARTS(STR(?note), "{NOTES}{origin}:"))')
    if count and (same < count or not any(c in targets for c in additions.values("?subject"))):
        raise SkosalignError(
            f"{additions.graph} holds a translation of another graph or property, or into another "
            "vocabulary. Write into another graph, or take that one out first with --undo"
        )
    return count


def _sample(store: StoreRecords, pending: Sequence[str]) -> Records:
    """The source concepts of some of the records."""
    if not (chosen := random.Random(0).sample(pending, min(len(pending), _SAMPLE))):
        return Records.of(SCORES.to_frame().drop("confidence"), 0)
    store.stage(chosen)
    scratch = store.scratch
    has = f"?record <{scratch.base}has> ?concept"
    rows = Pager(scratch.client, scratch.graph).rows("?record ?concept", has)
    source = pl.DataFrame(
        {name: [str(row[name]) for row in rows] for name in ("record", "concept")}
    )
    source = source.filter(~pl.col("concept").str.ends_with(FAMILY))
    ids = source["record"].unique().sort()
    numbered = source.with_columns(pl.col("record").rank("dense") - 1).sort(pl.all())
    return replace(Records.of(numbered, len(ids)), ids=ids)


def _program(program: Program, cutoff: float, sources: Sequence[str]) -> tuple[Program, float]:
    """The rules that can fire on the concepts in use, and the cut-off for their query."""
    if program.firing not in LOOKING_WITHIN:
        possible = pl.col("negated") | pl.col("concept").is_in(sources)
        program = sparql.with_terms(program, possible.all().over("branch"))
    if program.firing == "vote":
        return program, cutoff
    # Confidences are cut off first, and then written to three places as in a file.
    rules = program.assigning.filter(pl.col("confidence") >= cutoff)
    rounded = pl.Series([round(share, 3) for share in rules["confidence"]], dtype=pl.Float64)
    return replace(program, assigning=rules.with_columns(confidence=rounded)), 0


def _staged(store: StoreRecords, records: Sequence[str], size: int) -> Batches:
    """Each batch, while it is in the scratch graph."""
    done = 0
    for batch in pieces(records, size):
        store.stage(batch)
        yield batch
        store.scratch.check_intact()
        done += len(batch)
        log.info("Done with %s of %s", f"{done:,}", counted(len(records), "record"))


def _without_jumps(
    batches: Batches, store: StoreRecords, subjects: Records, subdivisions: Subdivisions
) -> Batches:
    """Each batch, once the store knows which subdivided targets its records must not get."""
    partial = subjects.headings.filter(~pl.col("is_whole"))["record"].implode()
    meanings = subjects.source.select(
        "concept",
        number="record",
        subject=subjects.ids.gather(subjects.source["record"]),
        is_whole=~pl.col("record").is_in(partial),
    )
    for batch in batches:
        ids = pl.Series(batch)
        stated = pl.DataFrame(store.subjects_of(batch), ["id", "subject"], orient="row")
        stated = stated.with_columns(record=pl.col("id").cast(pl.Enum(ids)).to_physical())
        jumps = subdivisions.jumps(headings_in(stated.join(meanings, "subject")))
        store.bar(zip(ids.gather(jumps["record"]), jumps["concept"], strict=True))
        yield batch


def _count_only(scratch: Scratch, pattern: str, batches: Batches) -> tuple[int, int]:
    """How many concepts would be assigned, and to how many records."""
    found = f"{{ SELECT ?record ?concept WHERE {{\n{pattern}\n}} }}"
    concepts = records = 0
    for _ in batches:
        concepts += scratch.number("COUNT(*)", found)
        records += scratch.number("COUNT(DISTINCT ?record)", found)
    return concepts, records


def _write(store: StoreRecords, origin: str, pattern: str, batches: Batches) -> tuple[int, int]:
    """Replace the concepts of earlier runs, and return the same counts as `_count_only`."""
    additions, scratch = store.additions, store.scratch
    stale = set(additions.values("?record")) - additions.edited()
    for batch in batches:
        additions.remove([record for record in batch if record in stale])
        stale.difference_update(batch)
        additions.insert(store.property, origin, scratch.graph, scratch.prologue, pattern)
    additions.remove(sorted(stale))
    return additions.count("?note"), additions.count("?record")


def _check_served(additions: Additions, due: Sequence[str]) -> None:
    """A server can do only part of an update and still report success."""
    if missed := additions.lacks(due):
        raise InputError(
            str(additions.client.endpoint),
            f"the server reported no error, but added nothing to {missed:,} of "
            f"{counted(len(due), 'sampled record')} that must get a concept. It may have run "
            "out of time or memory; a lower --batch-size needs less of both",
        )
