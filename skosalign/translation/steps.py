"""Cuts files into batches, has workers translate them, and writes the results in their order."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import chain, count, groupby
from typing import NamedTuple, TypeAlias

from skosalign.core.errors import SkosalignError
from skosalign.io import archives
from skosalign.io.archives import Member
from skosalign.io.files import File, Sink
from skosalign.io.workers import Workers
from skosalign.records.batch import Cutting, Reader, RecordFile
from skosalign.records.formats import archive
from skosalign.records.output import Output
from skosalign.records.write import Writer
from skosalign.translation.job import Done, Job, Order
from skosalign.translation.report import BatchReport
from skosalign.translation.summary import RunReport

log = logging.getLogger(__name__)


class Step(NamedTuple):
    """A batch, which a worker can read if it `travels`. Each file has its own `writer`.

    In an archive that is written again, the batch is of a `member`. With no `order`, that member
    is only copied.
    """

    writer: Writer
    member: Member | None
    order: Order | None = None
    travels: bool = False


Result: TypeAlias = tuple[Step, Done | None]


def steps_for(
    job: Job, inputs: Iterable[tuple[RecordFile, File | None]], pool: Workers
) -> Iterator[Step]:
    """The steps for each file and its output."""
    task, numbers, unwritable_for = job.task, count(), cache(job.planner.unwritable)
    cutting, property = Cutting(True, task.undo, pool), job.setup.reading.subject_property()
    for file, path in inputs:
        writer = Writer(file.giving(lambda _: iter(())), path, bool(task.show), property)
        stamps = task.stamp.time or bool(task.stamp.agency)
        writer.check(removes=task.undo or task.drop_source, stamps=stamps)
        unwritable = unwritable_for(writer.field_for)
        for member, inner in file.members() if file.members else [(None, file)]:
            member = None if path is None or writer.converts else member
            if inner is None:
                yield Step(writer, member)
                continue
            if member and not inner.suffixes:
                problem = f"an {inner.format} is not written; name a .tsv output"
                raise SkosalignError(f"{inner.name}: {problem}")
            if task.cluster and not inner.cut:
                log.info("%s cannot be cut into parts, so it is translated here", inner.name)
            for read in inner.cut(cutting) if inner.cut else _finished(inner):
                order = Order(
                    next(numbers), read, writer, member.name if member else "", unwritable
                )
                yield Step(writer, member, order, travels=bool(inner.cut))


def _finished(file: RecordFile) -> Iterator[Reader]:
    return (partial(replace, batch) for batch in file.batches(True))


def translated(job: Job, steps: Iterator[Step], pool: Workers) -> Iterator[Result]:
    """Each step with its result. A batch that does not travel is translated here, in its turn."""
    started = deque[Step]()

    def orders() -> Iterator[Order | None]:
        for step in steps:
            started.append(step)
            yield step.order if step.travels else None

    for done in pool.map(_translate, orders(), job):
        step = started.popleft()
        yield step, done or _translate(job, step.order)


def _translate(job: Job, order: Order | None) -> Done | None:
    return order and job.translate(order)


def written(
    results: Iterable[Result],
    draft: Callable[[File], AbstractContextManager[Sink]],
    report: RunReport,
) -> Generator[tuple[Order, BatchReport], None, None]:
    """Writes each file, and passes on the reports of its batches."""
    for writer, of_file in groupby(results, lambda result: result[0].writer):
        with ExitStack() as stack:
            sink = None if writer.path is None else stack.enter_context(draft(writer.path))
            output = Output(writer.path or "", sink)
            yield from _into(output, of_file, stack)
            output.close()
        report.end_file(writer.file)


def _into(
    output: Output, results: Iterable[Result], stack: ExitStack
) -> Iterator[tuple[Order, BatchReport]]:
    packer = cache(lambda: stack.enter_context(archives.packing(output.suffix, output.write)))
    for member, some in groupby(results, lambda result: result[0].member):
        batches = ((step.order, done) for step, done in some if step.order and done)
        if (first := next(batches, None)) is None:
            if member:
                packer().add(member)
            continue
        with archive.rewriting(member, packer()) if member else nullcontext(output) as inner:
            for order, done in chain([first], batches):
                done.written.move_to(inner)
                yield order, done.report
