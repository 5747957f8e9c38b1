"""Notices that add up over many batches."""

from collections.abc import Iterable

from skosalign.core.problems import Notice

#: To keep memory flat, different cases are told apart only up to this number.
MAX_DISTINCT = 100_000


class Tally:
    """Keeps a count and the first examples of each kind of case."""

    def __init__(self) -> None:
        self._notices: dict[str, Notice] = {}
        self._seen: dict[str, set[int]] = {}

    def add(self, notices: Iterable[Notice]) -> None:
        for new in notices:
            if old := self._notices.get(new.what):
                new = Notice(new.what, old.count + new.count, (old.examples + new.examples)[:3])
            self._notices[new.what] = new

    def once(self, what: str, case: str) -> None:
        """Count a case unless it has come before."""
        seen = self._seen.setdefault(what, set())
        if len(seen) < MAX_DISTINCT and hash(case) not in seen:
            seen.add(hash(case))
            if len(seen) <= 3:
                self.add(Notice.of(what, [case]))

    def notices(self) -> tuple[Notice, ...]:
        counts = {what: len(seen) for what, seen in self._seen.items()}
        return tuple(
            Notice(what + ", at least" * (counts[what] >= MAX_DISTINCT), counts[what], n.examples)
            if what in counts
            else n
            for what, n in self._notices.items()
        )
