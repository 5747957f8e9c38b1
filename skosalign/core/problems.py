"""What can be wrong: errors stop the work, notices count what it passed over."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Self

from skosalign.core.text import excerpt


class SkosalignError(Exception):
    """An expected failure, whose message is meant for the user."""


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
