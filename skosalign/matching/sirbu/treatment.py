"""How a concept's text is prepared. A matcher only works with the treatment it was trained on."""

from dataclasses import dataclass
from typing import NamedTuple

#: The parts of a concept that each choice of text compares.
TEXTS = {
    "definition": ("definition",),
    "path": ("definition", "path"),
    "parent": ("definition", "path", "parent"),
}
KERNELS = ("rbf", "string", "multiple")
CLASSIFIERS = ("svm", "logistic")


class Treatment(NamedTuple):
    """The options of `Svm` that shape the measures. `lexicon` is whether there is one."""

    stop_words: bool = True
    stem: bool = True
    lemmas: bool = False
    pos: bool = False
    synonyms: bool = False
    lexicon: bool = False
    hyponyms: bool = False
    antonyms: bool = False
    text: str = "definition"

    @property
    def parts(self) -> tuple[str, ...]:
        return TEXTS[self.text]

    @property
    def measures(self) -> int:
        """How many numbers describe one part of a pair."""
        return 7 + self.antonyms

    @property
    def width(self) -> int:
        """How many numbers describe a pair."""
        return self.measures * len(self.parts)


#: Each word or phrase of the first group stands in the relation to each of the second.
Related = tuple[tuple[str, ...], tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """What a WordNet or a synonym list says of words and phrases."""

    synonyms: tuple[tuple[str, ...], ...] = ()
    hyponyms: tuple[Related, ...] = ()
    antonyms: tuple[Related, ...] = ()
