"""The command `learn`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from skosalign.alignments.concordance import Concordances
from skosalign.alignments.decisions import DecisionsInput, decided
from skosalign.alignments.read import AlignmentInput
from skosalign.alignments.write import check_alignment_output
from skosalign.api.publish import convert
from skosalign.core.errors import SkosalignError, check_choice
from skosalign.io.encodings import takes_encoding
from skosalign.io.files import File
from skosalign.io.workplace import Workplace
from skosalign.learning import LEARNERS, Learner, voting
from skosalign.learning.run import Learning, run
from skosalign.records.options import RecordOptions
from skosalign.records.read import RecordsInput, listed
from skosalign.records.training import read_training
from skosalign.vocabularies.read import VocabularyInput


@takes_encoding
def learn(
    records: RecordsInput,
    output: File | None = None,
    *,
    source: "VocabularyInput | None" = None,
    target: "VocabularyInput | None" = None,
    language: str = "",
    concordance: "AlignmentInput | Sequence[AlignmentInput]" = (),
    source_depth: int | None = None,
    target_depth: int | None = None,
    max_rules: int | None = None,
    cluster: str | None = None,
    method: str | None = None,
    similarity: str | Sequence[str] | None = None,
    grouping: str | Sequence[str] | None = None,
    k: int | None = None,
    preference: float | None = None,
    training: str | None = None,
    sample: int | None = None,
    firing: str | None = None,
    decisions: DecisionsInput | None = None,
    **keywords: Any,
) -> Learning:
    """Learn rules from the records that are indexed with both vocabularies.

    The vocabularies give the rules their labels, in `language` if they have it. They also tell
    the concepts in RDF records apart: see `read_records`. Each `concordance` is other people's
    mapping, whose links count as evidence as far as the records bear them out. `max_rules` keeps
    only the rules that matter most, and `cluster` is the address of a Dask scheduler whose workers
    are to read and count the records. The method is "vote", unless one of the options after it is
    given: those belong to "wang".

    `source_depth` and `target_depth` cut classes to so many levels, or digits of Dewey and UDC.
    """
    options = RecordOptions(**keywords)
    if any(depth is not None and depth < 1 for depth in (source_depth, target_depth)):
        raise SkosalignError("--source-depth and --target-depth must be 1 or more")
    learner = _learner(
        method,
        not options.subjects_only,
        {"max_rules": max_rules, "cluster": cluster},
        similarity=[similarity] if isinstance(similarity, str) else similarity,
        grouping=[grouping] if isinstance(grouping, str) else grouping,
        k=k,
        preference=preference,
        training=training,
        sample=sample,
        firing=firing,
    )
    mappings = (
        [concordance]
        if isinstance(concordance, str) or not isinstance(concordance, Sequence)
        else list(concordance)
    )
    if mappings and not isinstance(learner, voting.Vote):
        raise SkosalignError("--concordance belongs to --method vote")
    if output is not None:
        inputs = [*listed(records), *mappings, source, target, decisions, options.context]
        check_alignment_output(output, inputs)
    depths = source_depth or 0, target_depth or 0
    with Workplace(cluster, Path(output).parent if output else None) as workplace:
        # The other methods need all records at hand.
        sampling = workplace if isinstance(learner, voting.Vote) else None
        result = run(
            partial(read_training, records, source, target, options, depths, sampling),
            learner,
            language,
            lambda alignment: decided(alignment, output, decisions),
            Concordances.read(mappings, source is not None) if mappings else None,
        )
    if output is not None:
        convert(result.alignment, output)
    return result


def _learner(
    method: str | None, with_clues: bool, of_vote: dict[str, Any], **options: Any
) -> Learner:
    given = {name: value for name, value in options.items() if value is not None}
    method = method or ("wang" if given else "vote")
    check_choice("method", method, LEARNERS)
    if given and method != "wang":
        raise SkosalignError(f"--{next(iter(given))} belongs to --method wang, not to {method}")
    if method != "vote" and any(value is not None for value in of_vote.values()):
        raise SkosalignError(f"--max-rules and --cluster belong to --method vote, not to {method}")
    if of_vote["max_rules"] is not None and of_vote["max_rules"] < 1:
        raise SkosalignError("--max-rules must be 1 or more")
    if method == "vote":
        return voting.Vote(of_vote["max_rules"], with_clues)
    return LEARNERS[method](**given)
