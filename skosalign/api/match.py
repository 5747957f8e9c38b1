"""The command `match`."""

from collections.abc import Sequence

from skosalign.alignments import protection
from skosalign.alignments.decisions import DecisionsInput, in_force
from skosalign.alignments.read import AlignmentInput
from skosalign.alignments.write import as_text, check_alignment_output
from skosalign.core.errors import SkosalignError, check_choice
from skosalign.io import files
from skosalign.io.encodings import takes_encoding
from skosalign.io.files import File
from skosalign.matching.run import METHODS, Matching, Method, Task
from skosalign.matching.sides import is_same, read_links, read_side
from skosalign.matching.sirbu.run import Svm, Training
from skosalign.vocabularies.read import VocabularyInput


@takes_encoding
def match(
    source: VocabularyInput,
    target: VocabularyInput,
    output: File | None = None,
    *,
    embeddings: bool = False,
    model: File | None = None,
    source_context: Sequence[VocabularyInput] = (),
    target_context: Sequence[VocabularyInput] = (),
    source_scheme: str = "",
    target_scheme: str = "",
    leaves: bool = False,
    language: str = "",
    decisions: DecisionsInput | None = None,
    method: str | None = None,
    svm: Svm | None = None,
    train: "AlignmentInput | None" = None,
    train_source: "VocabularyInput | None" = None,
    train_target: "VocabularyInput | None" = None,
    encoding: str = "",
) -> Matching:
    """Match two vocabularies by their texts and hierarchy, or one with itself to find duplicates.

    `model` names the model for `embeddings`, and turns them on. The options after `method` are for
    the method "svm" of Sîrbu et al., and select it. By default, the `decisions` are those in the
    file beside `output`.
    """
    for_svm = any(option is not None for option in (svm, train, train_source, train_target))
    method, svm = method or ("svm" if for_svm else "default"), svm or Svm()
    embeddings = bool(embeddings or model)
    check_choice("method", method, METHODS)
    if (for_svm and method == "default") or (train is not None and method != "svm"):
        raise SkosalignError("the options for training and for words belong to --method svm")
    if embeddings and method != "default":
        raise SkosalignError("--embeddings belongs to the default method")
    given = [option is not None for option in (train_source, train_target, train)]
    if any(given[:2]) and not all(given):
        raise SkosalignError("--train-source and --train-target go together, and with --train")
    vocabularies = source, target, *source_context, *target_context, train_source, train_target
    inputs = *vocabularies, train, decisions, model, svm.lexicon, svm.matcher
    protection.check_outputs([output, svm.save_matcher], inputs)
    if output is not None:
        check_alignment_output(output, ())

    left = read_side(source, source_context, source_scheme, leaves)
    same = is_same(source, target)
    right = read_side(target, target_context, target_scheme, leaves, None if same else left[1])
    task = Task(left, right, language, same)
    verdicts = in_force(task.ends(), output, decisions)
    sides = task.left, task.right
    if train_source is not None and train_target is not None:
        sides = read_side(train_source)[0], read_side(train_target)[0]
    training = None if train is None else Training(*sides, read_links(train))
    result = task.match(Method(method, embeddings, model, svm), training, verdicts)
    if output is not None:
        files.write({output: as_text(result.alignment, output)})
    return result
