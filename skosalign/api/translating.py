"""The command `translate`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from skosalign.api import accounts, reading, record_options
from skosalign.api.accounts import Summary
from skosalign.api.alignments import AlignmentInput
from skosalign.api.applying import current
from skosalign.api.cutoffs import UNREACHABLE, settle
from skosalign.api.deciding import read_decided
from skosalign.api.job import Job, term_of
from skosalign.api.ledger import Ledger
from skosalign.api.reading import VocabularyInput
from skosalign.api.records import RecordOptions, resolver_for
from skosalign.core.curve import Aim
from skosalign.core.heartbeat import heartbeat
from skosalign.core.problems import SkosalignError, check_choice
from skosalign.core.text import counted
from skosalign.formats import files
from skosalign.formats.catalogues import linked_writer, opening, schemes
from skosalign.formats.catalogues.batch import Catalogue, Reading
from skosalign.formats.catalogues.output import Output
from skosalign.formats.documents import Input
from skosalign.formats.files import File
from skosalign.formats.iris import property_iri
from skosalign.translation.translation import ENGINES, Translation, Translator

if TYPE_CHECKING:
    import rdflib


class TranslateOptions(RecordOptions, total=False):
    """The keywords of `translate` and `translate_file`, which are the options of the command."""

    engine: str
    min_precision: float | None
    best_f1: bool
    cutoff: float | None
    explain: File | None
    untranslated: File | None
    source: "VocabularyInput | None"
    target: "VocabularyInput | None"
    decisions: File | None
    also_indexed: bool
    drop_source: bool
    undo: bool


def translate(
    alignment: AlignmentInput,
    records: Input,
    output: File | None = None,
    **options: Unpack[TranslateOptions],
) -> Translation:
    """Add target concepts to the records that have none, and return all that was found.

    `output` gets the records with their new concepts, `explain` a table of the rules behind each
    concept, and `untranslated` a table of the records that need a person. By default, 80% of the
    assigned concepts are expected to be right. For a long file, see `translate_file`.
    """
    kept: list[Translation] = []
    summary = _run(alignment, records, output, None, kept, **options)
    return accounts.joined(kept, summary.notices)


def translate_file(
    alignment: AlignmentInput,
    records: Input,
    output: File | None = None,
    *,
    dry_run: Callable[[str], object] | None = None,
    **options: Unpack[TranslateOptions],
) -> Summary:
    """Like `translate`, but returns only counts, so that memory does not grow with the file.

    With a function as `dry_run`, such as `print`, that is given the difference for each record
    that would change, and `output` is not written.
    """
    return _run(alignment, records, output, dry_run, None, **options)


def _run(
    alignment: AlignmentInput,
    records: Input,
    output: File | None,
    show: Callable[[str], object] | None,
    kept: list[Translation] | None,
    *,
    engine: str = "process",
    min_precision: float | None = None,
    best_f1: bool = False,
    cutoff: float | None = None,
    explain: File | None = None,
    untranslated: File | None = None,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    decisions: File | None = None,
    also_indexed: bool = False,
    drop_source: bool = False,
    undo: bool = False,
    **options: Unpack[RecordOptions],
) -> Summary:
    record_options.check(options)
    aim = Aim(min_precision, best_f1, cutoff)
    check_choice("engine", engine, ENGINES)
    if undo and (drop_source or also_indexed):
        raise SkosalignError(
            "--undo only takes subjects out; give it without --drop-source and --also-indexed"
        )
    inputs = [alignment, records, source, target, decisions, options.get("context")]
    is_folder = opening.is_folder(records)
    files.check_outputs([None if is_folder else output, explain, untranslated], inputs)

    source, target = reading.read_vocabularies(source, target)
    rules = read_decided(alignment, decisions)
    usable = current(rules, source, target)
    given = record_options.settled(options, rules)
    translator = Translator(usable, UNREACHABLE if undo else settle(usable, aim), engine)
    resolver = resolver_for(source, target, options, rules)
    ledger = Ledger(show=show, kept=kept)
    job = Job(
        translator, resolver, ledger, target, given["property"], also_indexed, drop_source, undo
    )
    with (
        heartbeat(lambda: f"{counted(ledger.counts['records'], 'record')} done"),
        ExitStack() as folders,
        files.drafting() as draft,
        ExitStack() as reports,
    ):
        ledger.explanation, ledger.worklist = (
            None if path is None else Output(path, reports.enter_context(draft(path)))
            for path in (explain, untranslated)
        )
        written = None if show else output
        for catalogue, path in _files(records, written, record_options.reading(given), folders):
            if path is None:
                job.run(catalogue, show and Output("", None))
                continue
            files.check_outputs([path], [*inputs, explain, untranslated])
            with draft(path) as sink:
                job.run(catalogue, Output(path, sink))
        summary = job.finish(str(records) if is_folder else catalogue.name)
    reading.report(summary.notices)
    return summary


def _files(
    records: Input, output: File | None, how: Reading, cleanup: ExitStack
) -> Iterator[tuple[Catalogue, File | None]]:
    """The files of a folder keep their names in another, which is made if need be."""
    if output is None or not opening.is_folder(records):
        yield from ((catalogue, output) for catalogue in opening.catalogues([records], how))
        return
    folder, new = Path(str(records)), Path(output)
    if (
        new.resolve().is_relative_to(folder.resolve())
        or folder.resolve().is_relative_to(new.resolve())
        or new.is_file()
    ):
        raise SkosalignError(f"{output}: for a folder of records, name another folder beside it")
    for catalogue in opening.catalogues([records], how):
        if catalogue.name == str(folder):  # Annif's, whose files make one table
            yield catalogue, output
            return
        path = new / Path(catalogue.name).relative_to(folder)
        for parent in reversed(
            [p for p in path.parents if p.is_relative_to(new) and not p.exists()]
        ):
            with suppress(OSError):  # which the check of the output then explains
                parent.mkdir()
            cleanup.callback(_remove_if_empty, parent)
        yield catalogue, path


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def annotations_graph(translation: Translation, property: str | None = None) -> "rdflib.Graph":
    """The assigned concepts and their confidences, ready to be added to a graph of records."""
    from skosalign.formats import graphs

    alignment = translation.alignment
    property, scheme = (
        property_iri(property or alignment.property),
        schemes.code(alignment.target.prefix),
    )
    return graphs.build(
        statement
        for record, concept, confidence in translation.named(translation.assigned).rows()
        for statement in linked_writer.addition(
            record, property, term_of(concept, alignment, scheme, None), confidence
        )
    )
