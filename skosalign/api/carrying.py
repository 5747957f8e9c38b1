"""The command `carry`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from skosalign.api.alignments import AlignmentInput
from skosalign.api.converting import as_text, check_alignment_output
from skosalign.api.deciding import read_decided
from skosalign.api.reading import VocabularyInput, report
from skosalign.core.alignment import Alignment
from skosalign.core.problems import InputError, SkosalignError
from skosalign.core.vocabulary import Vocabulary
from skosalign.editing import carrying
from skosalign.editing.carrying import Carrying, Changes, Question
from skosalign.editing.releases import Release
from skosalign.formats import files, glossary, reports, skos
from skosalign.formats.documents import load
from skosalign.formats.files import File
from skosalign.formats.iris import DCT
from skosalign.formats.tables import Table
from skosalign.publishing.selection import stands_alone

_REPLACED_BY = (DCT + "isReplacedBy", "http://purl.obolibrary.org/obo/IAO_0100001")


def carry(
    alignment: AlignmentInput,
    output: File | None = None,
    *,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    questions: File | None = None,
    current_only: bool = False,
    decisions: File | None = None,
) -> Carrying:
    """Carry an alignment over to a new release of its source, its target, or both.

    The rules that need a person go to the table `questions`, by default beside the output. Rules
    for retired source concepts stay for the sake of old records, unless `current_only`.
    """
    if source is None and target is None:
        raise SkosalignError("name the new release with --source, --target or both")
    if output is not None:
        check_alignment_output(output, ())
        stem = Path(Path(output).name.removesuffix(".gz")).stem
        questions = questions or Path(output).with_name(f"{stem}.questions.tsv")
    files.check_outputs([output, questions], [alignment, source, target, decisions])
    old = read_decided(alignment, decisions)
    if not len(old):
        raise SkosalignError("the alignment has no rule about subjects")

    labels, changes, schemes = dict(old.labels), [], []
    for side, given, concepts, scheme in (
        ("source", source, old.source_concepts, old.source),
        ("target", target, old.target_concepts, old.target),
    ):
        release = None if given is None else _read_release(given)
        changes.append(Changes(concepts, release))
        if release is not None:
            if not changes[-1].sizes:
                raise SkosalignError(
                    f"no {side} concept of the alignment is current in the release, or has a "
                    f"successor there; is that the {side} vocabulary?"
                )
            labels |= _labels(release.vocabulary, {*concepts, *changes[-1].sizes}, old.labels)
            if (new := release.vocabulary.scheme).iri:
                scheme = new._replace(prefix=scheme.prefix)
        schemes.append(scheme)
    relabelled = {concept for concept, label in old.labels.items() if labels[concept] != label}
    # How a concept is written in a catalogue goes with its label.
    fields = {c: text for c, text in old.fields.items() if c not in relabelled}
    renewed = replace(old, labels=labels, fields=fields, source=schemes[0], target=schemes[1])
    result = carrying.carry(renewed, changes[0], changes[1], stands_alone(old), not current_only)

    texts = {} if output is None else {output: as_text(result.alignment, output)}
    if questions is not None:
        schema = dict.fromkeys(Question._fields, pl.String()) | {
            "confidence": pl.Float64(),
            "support": pl.Int64(),
        }
        table = pl.DataFrame(result.questions, schema, orient="row")
        texts[questions] = reports.write(table, questions)
    files.write(texts)
    return replace(result, relabelled=len(relabelled), files=tuple(map(Path, texts)))


def _read_release(given: VocabularyInput) -> Release:
    if isinstance(given, Vocabulary):
        return Release(given, {iri: c.successors for iri, c in given.concepts.items()})
    if isinstance(document := load(given), Alignment):
        raise InputError(str(given), "this is an alignment, not a vocabulary")
    successors = defaultdict(set)
    if isinstance(document, Table):
        vocabulary = glossary.read(document)
    else:
        vocabulary = skos.read(document)
        backward = ((old, new) for new, old in document.links(DCT + "replaces"))
        for old, new in (*backward, *(link for p in _REPLACED_BY for link in document.links(p))):
            successors[old].add(new)
    report(vocabulary.notices)
    return Release(vocabulary, successors)


def _labels(
    vocabulary: Vocabulary, iris: Collection[str], old: Mapping[str, str]
) -> dict[str, str]:
    """Today's labels, in the language that the old ones had."""
    concepts = [vocabulary.concepts[iri] for iri in sorted(iris) if iri in vocabulary.concepts]
    kept = {c.iri: t for c in concepts for t in c.labels if t.value == old.get(c.iri)}
    languages = Counter(text.language for text in kept.values())
    language = max(sorted(languages), key=languages.__getitem__, default="")
    return {c.iri: c.label(language) for c in concepts if c.labels and c.iri not in kept}
