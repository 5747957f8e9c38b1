"""Learners. Each turns dually indexed records into an alignment."""

from collections.abc import Callable

from skosalign.core.alignment import Alignment
from skosalign.core.records import Records
from skosalign.core.vocabulary import Vocabulary
from skosalign.learning import voting

Learner = Callable[[Records, Vocabulary | None, Vocabulary | None], Alignment]

LEARNERS: dict[str, Learner] = {"vote": voting.learn}
