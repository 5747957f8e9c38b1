"""The command `translate`, for files and for triple stores."""

from collections.abc import Callable
from dataclasses import replace
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from skosalign.alignments import protection
from skosalign.alignments.current import current
from skosalign.alignments.decisions import DecisionsInput, read_decided
from skosalign.alignments.notations import in_schemes
from skosalign.alignments.read import AlignmentInput
from skosalign.core.curve import Aim
from skosalign.core.errors import SkosalignError
from skosalign.core.iris import property_iri
from skosalign.engine import cutoffs
from skosalign.engine.apply import Translation
from skosalign.io.encodings import takes_encoding
from skosalign.io.endpoint import Endpoint
from skosalign.io.files import File
from skosalign.records.batch import Stamp
from skosalign.records.formats import objects
from skosalign.records.formats.opening import OneInput, is_folder
from skosalign.records.options import RecordOptions
from skosalign.translation.changes import statements_for
from skosalign.translation.run import Run
from skosalign.translation.summary import Summary, joined_batches
from skosalign.translation.task import Setup, Task
from skosalign.vocabularies.read import VocabularyInput, read_vocabularies

if TYPE_CHECKING:
    import rdflib

    from skosalign.translation.store.run import StoreTranslation


@takes_encoding
def translate(
    alignment: AlignmentInput,
    records: OneInput,
    output: File | None = None,
    *,
    engine: str = "process",
    min_precision: float | None = None,
    best_f1: bool = False,
    cutoff: float | None = None,
    explain: File | None = None,
    untranslated: File | None = None,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    decisions: "DecisionsInput | None" = None,
    broader: bool = False,
    also_indexed: bool = False,
    drop_source: bool = False,
    undo: bool = False,
    update_005: bool = False,
    modifying_agency: str = "",
    cluster: str | None = None,
    **keywords: Any,
) -> Translation:
    """Add target concepts to the records that have none, and return all that was found.

    `output` gets the records with their new concepts, `explain` a table of the rules behind each
    concept, and `untranslated` a table of the records that need a person. By default, 80% of the
    assigned concepts are expected to be right. For a long file, see `translate_file`.

    With `broader`, a record on which no class is sure enough gets a broader class that is.
    `cluster` is the address of a Dask scheduler, whose workers are to translate the records.
    """
    task = Task(
        records=records,
        output=output,
        explain=explain,
        untranslated=untranslated,
        engine=engine,
        also_indexed=also_indexed,
        drop_source=drop_source,
        undo=undo,
        stamp=Stamp(update_005, modifying_agency.strip()).now(),
        broader=broader,
        cluster=cluster,
        keep=True,
    )
    aim = Aim(min_precision, best_f1, cutoff)
    summary, batches = _run(task, alignment, decisions, source, target, aim, keywords)
    return joined_batches(batches, summary)


@takes_encoding
def translate_file(
    alignment: AlignmentInput,
    records: OneInput,
    output: File | None = None,
    *,
    dry_run: Callable[[str], object] | None = None,
    engine: str = "process",
    min_precision: float | None = None,
    best_f1: bool = False,
    cutoff: float | None = None,
    explain: File | None = None,
    untranslated: File | None = None,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    decisions: "DecisionsInput | None" = None,
    broader: bool = False,
    also_indexed: bool = False,
    drop_source: bool = False,
    undo: bool = False,
    update_005: bool = False,
    modifying_agency: str = "",
    cluster: str | None = None,
    **keywords: Any,
) -> Summary:
    """Like `translate`, but returns only counts, so that memory does not grow with the file.

    For a dry run, give a function such as `print` as `dry_run`. It is called with the difference
    for each record that would change, and `output` is not written.
    """
    task = Task(
        records=records,
        output=output,
        explain=explain,
        untranslated=untranslated,
        engine=engine,
        also_indexed=also_indexed,
        drop_source=drop_source,
        undo=undo,
        stamp=Stamp(update_005, modifying_agency.strip()).now(),
        broader=broader,
        cluster=cluster,
        show=dry_run,
    )
    aim = Aim(min_precision, best_f1, cutoff)
    return _run(task, alignment, decisions, source, target, aim, keywords)[0]


@takes_encoding
def translated(alignment: AlignmentInput, records: objects.Objects, **keywords: Any) -> Any:
    """A new polars or pandas frame, or a list of new pymarc records, with the target concepts.

    The keywords are those of `translate_file`. The given objects are not changed.
    """
    # An unknown keyword is refused before the records are looked at.
    known = signature(translate_file).parameters
    RecordOptions(**{name: value for name, value in keywords.items() if name not in known})
    with TemporaryDirectory() as folder:
        output = Path(folder, "translated" + objects.suffix_for(records))
        translate_file(alignment, records, output, **keywords)
        return objects.like(records, output)


def _run(
    task: Task,
    alignment: AlignmentInput,
    decisions: "DecisionsInput | None",
    source: "VocabularyInput | None",
    target: "VocabularyInput | None",
    aim: Aim,
    keywords: dict[str, Any],
) -> tuple[Summary, list[Translation]]:
    options = RecordOptions(**keywords)
    inputs = [alignment, task.records, source, target, decisions, options.context]
    output = None if is_folder(task.records) else task.output
    protection.check_outputs([output, task.explain, task.untranslated], inputs)
    setup = _prepare(alignment, decisions, source, target, aim, options, task.undo)
    if task.engine == "sparql":
        setup = replace(setup, usable=cutoffs.without_clues(setup.usable, "--engine sparql"))
    cutoff = cutoffs.UNREACHABLE if task.undo else cutoffs.choose(setup.usable, aim, task.broader)
    return Run(setup, task, inputs).translate(cutoff)


def _prepare(
    alignment: AlignmentInput,
    decisions: "DecisionsInput | None",
    source: "VocabularyInput | None",
    target: "VocabularyInput | None",
    aim: Aim,
    options: RecordOptions,
    undo: bool = False,
) -> Setup:
    """Read the vocabularies and the alignment, and apply the decisions."""
    source, target = read_vocabularies(source, target)
    decided = in_schemes(
        read_decided(alignment, decisions), options.source_scheme, options.target_scheme
    )
    usable = current(decided, source, target, options.target_scheme)
    if options.subjects_only:
        usable = usable.without_clues()
    if not undo:
        usable = cutoffs.without_proposed(cutoffs.without_doubtful(usable, aim), aim)
    if usable.classes.target != decided.classes.target:  # to know our broader classes again
        labels, fields = {**usable.labels, **decided.labels}, {**usable.fields, **decided.fields}
        classes = replace(decided.classes, target=usable.classes.target)
        decided = replace(decided, classes=classes, labels=labels, fields=fields)
    return Setup(decided, usable, source, target, aim, options)


@takes_encoding
def translate_in_store(
    alignment: AlignmentInput,
    records: Endpoint,
    into_graph: str,
    *,
    update_url: str | None = None,
    batch_size: int = 2000,
    dry_run: bool = False,
    min_precision: float | None = None,
    best_f1: bool = False,
    cutoff: float | None = None,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    decisions: "DecisionsInput | None" = None,
    **keywords: Any,
) -> "StoreTranslation":
    """Have the store add target concepts to its records, in the named graph `into_graph`.

    They replace what earlier runs added there, so a run that was interrupted is simply repeated.
    """
    from skosalign.translation.store import run  # slow to import, and seldom needed

    options, aim = RecordOptions(**keywords), Aim(min_precision, best_f1, cutoff)
    additions, scratch = run.graphs(records, into_graph, update_url)
    if into_graph == records.graph:
        raise SkosalignError("the graph to write into must not be that of the records")
    if batch_size < 1:
        raise SkosalignError("a batch must hold at least one record")
    setup = _prepare(alignment, decisions, source, target, aim, options)
    setup = replace(setup, usable=cutoffs.without_clues(setup.usable, "A triple store"))
    return run.translate(setup, records, additions, scratch, batch_size, dry_run)


def undo_in_store(
    records: Endpoint, into_graph: str, *, update_url: str | None = None, dry_run: bool = False
) -> int:
    """Take out of the graph what `translate_in_store` added, and say how many concepts that is."""
    from skosalign.translation.store import run

    return run.undo(records, *run.graphs(records, into_graph, update_url), dry_run)


def annotations_graph(translation: Translation, property: str | None = None) -> "rdflib.Graph":
    """The assigned concepts and their confidences, ready to be added to a graph of records."""
    from skosalign.io import graphs

    property = property_iri(property or translation.alignment.property)
    return graphs.build(statements_for(translation, property))
