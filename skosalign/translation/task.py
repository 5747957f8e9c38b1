"""What a translation starts from: the rules, and what the user asks for."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim
from skosalign.core.errors import SkosalignError, check_choice
from skosalign.core.vocabulary import Vocabulary
from skosalign.engine.scoring import ENGINES
from skosalign.io.files import File
from skosalign.records.batch import Stamp
from skosalign.records.formats.opening import OneInput
from skosalign.records.options import RecordOptions


@dataclass(frozen=True)
class Setup:
    """The rules and vocabularies, for a translation in files or in a store.

    `decided` is the alignment with the reviewers' decisions. Subjects are looked up in it.
    `usable` has the rules to apply: retired targets are replaced, and doubtful rules only suggest.
    """

    decided: Alignment
    usable: Alignment
    source: Vocabulary | None
    target: Vocabulary | None
    aim: Aim
    options: RecordOptions

    @property
    def reading(self) -> RecordOptions:
        """The user's options, completed by those that the rules were learned with."""
        return self.options.completed_from(self.decided)


@dataclass(frozen=True, kw_only=True)
class Task:
    """Which records to translate, how, and where the results go.

    In a dry run, `show` is given the difference for each record, and `output` is not written.
    `keep` asks for the translation of every batch, to be held in memory.
    `cluster` is the address of a Dask scheduler.
    """

    records: OneInput
    output: File | None
    explain: File | None
    untranslated: File | None
    engine: str
    also_indexed: bool
    drop_source: bool
    undo: bool
    broader: bool = False
    stamp: Stamp = Stamp()  # noqa: RUF009 (immutable)
    show: Callable[[str], object] | None = None
    keep: bool = False
    cluster: str | None = None

    def __post_init__(self) -> None:
        check_choice("engine", self.engine, ENGINES)
        if not re.fullmatch(r"[\w:/ -]{0,32}", self.stamp.agency, re.ASCII):
            raise SkosalignError("--modifying-agency needs a MARC code, such as DLC or DE-101")
        if self.undo and (self.drop_source or self.also_indexed):
            raise SkosalignError(
                "--undo only takes subjects out; give it without --drop-source and --also-indexed"
            )
