"""How the records write each concept, for an alignment to remember."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from skosalign.formats.catalogues.batch import SOURCE
from skosalign.formats.catalogues.fields import Field
from skosalign.formats.catalogues.headings import Heading, fold

#: Of the ways in which records name a source concept, so many are remembered.
MAX_NAMES = 5


class Forms:
    """Only what people wrote counts."""

    def __init__(self) -> None:
        self._names: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._fields: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, side: int, concept: str, heading: Heading, uses: int) -> None:
        if side == SOURCE and heading.parts:
            self._names[concept][heading.text] += uses
        elif side != SOURCE and heading.field:
            self._fields[concept][heading.field] += uses

    def of_sources(self, concepts: Iterable[str], labels: Mapping[str, str]) -> dict[str, str]:
        """The names that the label does not cover, such as notations and synonyms."""
        fields = {}
        for concept in concepts:
            ranked = self._names[concept].most_common(MAX_NAMES) if concept in self._names else []
            names = {fold(name): name for name, _ in reversed(ranked)}
            if names and names.keys() - {label := fold(labels.get(concept, ""))}:
                others = sorted(name for key, name in names.items() if key != label)
                fields[concept] = str(Field.text(*(("a", name) for name in others)))
        return fields

    def of_targets(self, concepts: Iterable[str]) -> dict[str, str]:
        """The commonest field that has an identifier. The catalogue's habits settle a tie."""
        parsed = {line: Field.parse(line) for lines in self._fields.values() for line in lines}
        habits: Counter[tuple[str, bool]] = Counter()
        for lines in self._fields.values():
            for line, uses in lines.items():
                habits[_habit(parsed[line])] += uses

        def best(lines: Counter[str]) -> str:
            return max(
                sorted(lines),
                key=lambda line: (
                    lines[line] > 0,
                    bool(parsed[line].all("079")),
                    lines[line],
                    habits[_habit(parsed[line])],
                ),
            )

        return {c: best(self._fields[c]) for c in concepts if c in self._fields}


def _habit(field: Field) -> tuple[str, bool]:
    """The order of the subfields that are no text, and whether the text ends in a full stop."""
    texts = [value for code, value in field.subfields if code.isalpha()]
    return "".join(code for code, _ in field.subfields if code.isdigit()), "".join(texts)[
        -1:
    ] == "."
