"""Learners. Each turns dually indexed records into an alignment."""

from collections.abc import Callable

from skosalign.core.alignment import Alignment
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.learning import one_to_one, voting
from skosalign.learning.wang import Wang

Learner = Callable[[Records, Vocabulary | None, Vocabulary | None], Alignment]

#: What makes each learner, given its options.
LEARNERS: dict[str, Callable[..., Learner]] = {
    "vote": voting.Vote,
    "wang": Wang,
    "one-to-one": lambda: one_to_one.learn,
}
