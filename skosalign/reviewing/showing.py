"""Rules, records and decisions in the form in which the page gets them."""

from dataclasses import dataclass

import polars as pl

from skosalign.core.alignment import IDENTITY
from skosalign.core.decisions import Decision, Decisions, Matter
from skosalign.reviewing.catalogue import Catalogue
from skosalign.reviewing.concepts import Json
from skosalign.reviewing.desk import Desk

PAGE = 50
_MAX_SUBJECTS = 30


def page_at(offset: int, total: int) -> dict[str, int]:
    """A page beyond the end, as after its last rule is decided, is the last one."""
    return {"offset": max(min(offset, (total - 1) // PAGE * PAGE), 0), "total": total, "size": PAGE}


@dataclass(frozen=True)
class View:
    """The desk at the time of one request, in the language and at the cut-off of one tab."""

    desk: Desk
    decisions: Decisions
    language: str
    cutoff: float

    def matter(self, matter: Matter) -> Json:
        """`matter` and `seen` come back with a verdict on it."""
        return {
            "matter": matter._asdict(),
            "seen": self.decisions.ids(matter),
            "left": matter.left and self.desk.source.side(matter.left, self.language),
            "relation": matter.relation,
            "right": matter.right and self.desk.target.side(matter.right, self.language),
        }

    def rules(self, table: pl.DataFrame) -> list[Json]:
        return [row | self.matter(Matter(*map(row.pop, IDENTITY))) for row in table.to_dicts()]

    def source_card(self, iri: str) -> Json:
        """`lone` is true if the concept has no counterpart."""
        alone = Matter(iri)
        marks = {"lone": alone in self.decisions.binding, "seen": self.decisions.ids(alone)}
        return self.desk.source.card(iri, self.language) | marks

    def decision(self, decision: Decision) -> Json:
        own = {key: getattr(decision, key) for key in ("id", "verdict", "who", "when", "comment")}
        return own | self.matter(decision.matter)

    def record(self, catalogue: Catalogue, position: int) -> Json:
        sides = {
            "source": (self.desk.source, catalogue.source),
            "target": (self.desk.target, catalogue.target),
        }
        subjects = {
            name: [concepts.brief(c, self.language) for c in postings.of(position)[:_MAX_SUBJECTS]]
            for name, (concepts, postings) in sides.items()
        }
        records = catalogue.records
        return {"id": records.ids[position], "title": records.titles[position], **subjects}
