"""Translates files of records, a batch at a time."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import SpooledTemporaryFile

import polars as pl

from skosalign.alignments import protection
from skosalign.core import errors
from skosalign.core.curve import Cutoff
from skosalign.core.errors import SkosalignError
from skosalign.core.messages import counted
from skosalign.core.progress import heartbeat
from skosalign.engine import cutoffs
from skosalign.engine.apply import Translation
from skosalign.engine.broader import least_for
from skosalign.engine.likeness import for_unlike
from skosalign.io import files
from skosalign.io.files import File
from skosalign.io.rdf import SYNTAXES
from skosalign.io.workers import Workers, workers
from skosalign.records.batch import RecordFile
from skosalign.records.formats import opening
from skosalign.records.options import RecordOptions
from skosalign.records.output import XLSX, Output
from skosalign.translation.job import Job
from skosalign.translation.steps import steps_for, translated, written
from skosalign.translation.summary import RunReport, Summary
from skosalign.translation.task import Setup, Task

log = logging.getLogger(__name__)


#: A further process pays for its start if it gets so many bytes of records to parse.
BYTES_PER_PROCESS = 2**24
#: So many times their size is what packed files are taken to hold.
_PACKING = 5
_PACKED = (".gz", ".tgz", ".zip", ".bz2", ".xz")
_FEW_CORES, _TABLE_SHARE = 4, 16
#: The endings of files that are read whole.
_WHOLE = {XLSX, *SYNTAXES} - {".xml", ".json"}


class _Unlike(Exception):
    """The records are unlike those that the rules were measured for."""


@dataclass(eq=False)
class Run:
    """One translation of a file or a folder. No output may replace one of the `inputs`."""

    setup: Setup
    task: Task
    inputs: Sequence[object]

    def translate(self, cutoff: Cutoff) -> tuple[Summary, list[Translation]]:
        """The summary, and the batches' translations if the task keeps them.

        Whether the records need a stricter cut-off shows only at their end. The run then starts
        again, and leaves nothing of the first attempt.
        """
        stricter = for_unlike(self.setup.usable, self.setup.aim, cutoff)
        with workers(self.task.cluster, self._processes()) as pool:
            try:
                summary, kept = self._attempt(pool, cutoff, stricter)
            except _Unlike:
                log.info("Starting again with a stricter cut-off")
                summary, kept = self._attempt(pool, stricter, stricter, unlike=True)
        errors.report(summary.notices)
        if summary.unlike:
            cutoffs.note_unlike(summary.unlike, cutoff, stricter)
            summary = replace(summary, cutoff=stricter)
        return summary, kept

    def _attempt(
        self, pool: Workers, cutoff: Cutoff, stricter: Cutoff, unlike: bool = False
    ) -> tuple[Summary, list[Translation]]:
        setup, task, rules = self.setup, self.task, self.setup.usable
        least, strictest = (least_for(rules, setup.aim, strict) for strict in (unlike, True))
        is_lax = stricter.confidence > cutoff.confidence or (task.broader and least != strictest)
        job = Job(setup, task, cutoff, least)
        if not task.cluster:
            job.translator()  # It gets ready while the first file is opened.
        report, kept = RunReport(job.reporter), list[Translation]()
        with (
            heartbeat(lambda: f"{counted(report.counts['records'], 'record')} done"),
            ExitStack() as folders,
            files.drafting() as draft,
            ExitStack() as tables,
            _held_back(task.show) as report.show,
        ):
            report.explanation, report.worklist = (
                None if path is None else Output(path, tables.enter_context(draft(path)))
                for path in (task.explain, task.untranslated)
            )
            is_whole = (single := self._single) and not (single.cut or single.members)
            pool = pool if job.is_divisible and not is_whole else Workers()
            steps = steps_for(job, self._files(folders), pool)
            with closing(written(translated(job, steps, pool), draft, report)) as batches:
                for order, batch in batches:
                    if order.number and batch.others["subjects"] and not report.others["subjects"]:
                        job.check_direction(order)
                    report.add(batch, order.unwritable)
                    if batch.results:
                        kept.append(job.translator(order.unwritable).restored(batch.results))
            if job.reporter.likeness.difference and is_lax:
                raise _Unlike
            name = self._single.name if self._single else str(task.records)
            return report.finish(cutoff, name), kept

    def _processes(self) -> int:
        """How many processes the input can keep busy."""
        records, paths = self.task.records, list[Path]()
        if opening.is_folder(records):
            paths = opening.files_in(Path(str(records)))
        elif isinstance(records, str | PathLike):
            paths = [Path(records)]
        return max(sum(map(_bytes_to_parse, paths)) // BYTES_PER_PROCESS, 1)

    @cached_property
    def _single(self) -> RecordFile | None:
        """The input, unless it is a folder. Both attempts share it, as a pipe opens only once."""
        records = self.task.records
        return None if opening.is_folder(records) else opening.open_one(records, self.setup.reading)

    def _files(self, cleanup: ExitStack) -> Iterator[tuple[RecordFile, File | None]]:
        """Each file to translate, and where to write it."""
        task = self.task
        output = None if task.show else task.output
        if self._single:
            yield self._single, output
            return
        for file, path in _files_in(Path(str(task.records)), output, self.setup.reading, cleanup):
            if path is not None:
                protection.check_outputs([path], [*self.inputs, task.explain, task.untranslated])
            yield file, path


def _bytes_to_parse(path: Path) -> int:
    """The work in a file that processes can share, if its name tells the truth.

    For a table, threads fill a few cores with far less memory. Only more cores need processes.
    """
    size, suffix = 0, files.suffix(path)
    with suppress(OSError, ValueError):  # Reading it explains the failure.
        size = path.stat().st_size * (_PACKING if path.suffix.lower() in _PACKED else 1)
    if suffix in (".tsv", ".csv"):
        return size // _TABLE_SHARE if pl.thread_pool_size() > _FEW_CORES else 0
    return 0 if suffix in _WHOLE else size


@contextmanager
def _held_back(show: Callable[[str], object] | None) -> Iterator[Callable[[str], object] | None]:
    """Collects texts, and shows them only if the block succeeds."""
    if show is None:
        yield None
        return
    with SpooledTemporaryFile(2**24, "w+", encoding="utf-8", newline="") as spool:
        yield lambda lines: spool.write(json.dumps(lines) + "\n")
        spool.seek(0)
        for line in spool:
            show(json.loads(line))


def _files_in(
    folder: Path, output: File | None, options: RecordOptions, cleanup: ExitStack
) -> Iterator[tuple[RecordFile, File | None]]:
    """Each file of the folder with its output: the same name in the folder `output`."""
    if output is None:
        yield from ((file, None) for file in opening.open_all([folder], options))
        return
    new = Path(output)
    if (
        new.resolve().is_relative_to(folder.resolve())
        or folder.resolve().is_relative_to(new.resolve())
        or new.is_file()
    ):
        raise SkosalignError(f"{output}: for a folder of records, name another folder beside it")
    for file in opening.open_all([folder], options):
        if file.name == str(folder):  # Annif's, whose files make one table
            yield file, output
            return
        path = new / Path(file.name).relative_to(folder)
        missing = [p for p in path.parents if p.is_relative_to(new) and not p.exists()]
        for parent in reversed(missing):
            with suppress(OSError):  # The check of the output explains the failure.
                parent.mkdir()
            cleanup.callback(_remove_if_empty, parent)
        yield file, path


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
