"""What can be wrong: errors stop the work, notices count what it passed over."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from skosalign.core.messages import excerpt

log = logging.getLogger(__name__)

#: To keep memory flat, different cases are told apart only up to this number.
MAX_DISTINCT = 100_000


class SkosalignError(Exception):
    """An expected failure, whose message is meant for the user."""

    def __reduce__(self) -> tuple[Any, ...]:
        """It comes back from a worker with its message, whatever arguments its class takes."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class InputError(SkosalignError):
    """An input cannot be used."""

    def __init__(self, name: str, problem: str, line: int | None = None) -> None:
        super().__init__(f"{name}, line {line}: {problem}" if line else f"{name}: {problem}")


@dataclass(frozen=True)
class Notice:
    """Something odd in an input: what it is, how often it occurs, and a few examples."""

    what: str
    count: int
    examples: tuple[str, ...] = ()

    @classmethod
    def of(cls, what: str, cases: Collection[str]) -> tuple[Self, ...]:
        """One notice about the cases, or none if there are none."""
        examples = tuple(excerpt(case) for case in islice(cases, 3))
        return (cls(what, len(cases), examples),) if examples else ()

    def __str__(self) -> str:
        more = "; ..." if self.count > len(self.examples) else ""
        examples = f" ({'; '.join(self.examples)}{more})" if self.examples else ""
        return f"{self.what}: {self.count:,}{examples}"


def check_choice(option: str, choice: str, known: Collection[str]) -> None:
    """Refuse a value that the option does not have."""
    if choice not in known:
        *others, last = known
        choices = f"{', '.join(others)} or {last}"
        raise SkosalignError(f'the {option} "{excerpt(choice)}" is unknown; choose {choices}')


class NoticeCounter:
    """Keeps a count and the first examples of each kind of case."""

    def __init__(self) -> None:
        self._notices: dict[str, Notice] = {}
        self._seen: dict[str, set[int]] = {}

    def add(self, notices: Iterable[Notice]) -> None:
        for new in notices:
            if old := self._notices.get(new.what):
                new = Notice(new.what, old.count + new.count, (old.examples + new.examples)[:3])
            self._notices[new.what] = new

    def once(self, what: str, case: str, key: str = "") -> None:
        """Count a case unless it has come before, or one with the same `key` if that is given."""
        seen = self._seen.setdefault(what, set())
        if len(seen) < MAX_DISTINCT and (code := hash(key or case)) not in seen:
            seen.add(code)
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


class NoticeLog(NoticeCounter):
    """Keeps the cases in their order, for a counter in another process."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Notice | tuple[str, str, str]] = []

    def add(self, notices: Iterable[Notice]) -> None:
        self._entries += notices

    def once(self, what: str, case: str, key: str = "") -> None:
        self._entries.append((what, case, key))

    def count_in(self, counter: NoticeCounter) -> None:
        for entry in self._entries:
            if isinstance(entry, Notice):
                counter.add([entry])
            else:
                counter.once(*entry)


def report(notices: Iterable[Notice]) -> None:
    """Log each notice as a warning."""
    for notice in notices:
        log.warning("%s", notice)
