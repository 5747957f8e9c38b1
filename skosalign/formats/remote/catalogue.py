"""Records that stay in the user's store. Only their ids, and the list of concepts, come out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from skosalign.core.problems import InputError, Notice
from skosalign.formats.remote.additions import Additions
from skosalign.formats.remote.paging import Pager, among
from skosalign.formats.remote.scratch import Scratch


@dataclass(frozen=True)
class Catalogue:
    """Whatever has the `property` in the `graph`. The `pager` is bound to no graph."""

    pager: Pager
    graph: str
    property: str
    additions: Additions
    scratch: Scratch

    def concepts(self) -> list[str]:
        """The subjects in use, in the records' graph and in the one that is written into."""
        places = self._has, self._in(f"<{self.additions.graph}>")
        return sorted({iri for place in places for iri in self.pager.values("?concept", place)})

    def classify(self, **classes: Iterable[str]) -> None:
        """Tell the store which concepts are `Source`, `Target`, or `Assignable` by some rule."""
        lines = (f"<{iri}> a this:{kind} .\n" for kind, iris in classes.items() for iri in iris)
        self.scratch.load(["".join(lines)])

    def with_source(self) -> list[str]:
        """The records that have a source concept."""
        return self.pager.values("?record", f"{self._has} {self._is('Source')}")

    def indexed(self) -> set[str]:
        """The records that have a target concept which no run of ours gave them."""
        into, target = f"<{self.additions.graph}>", self._is("Target")
        not_ours = f"FILTER NOT EXISTS {{ {self.additions.notes()} }}"
        patterns = [
            f"{self._has} {target} {not_ours * self._sees_all}",
            f"{self._in(into)} {target} {not_ours}",
            f"{self._in(into)} {self._is('Assignable')} {not_ours}",
        ]
        if self._sees_all:  # a person may since have given a record the very concept that we did
            patterns.append(f"{self._in('?graph')} {target} FILTER(?graph != {into})")
        return {record for pattern in patterns for record in self.pager.values("?record", pattern)}

    def notices(self) -> Iterable[Notice]:
        """What cannot be translated in a store."""
        blank = self.pager.count("?record", f"{self._has} FILTER(isBlank(?record))")
        texts = self.pager.count("?record ?concept", f"{self._has} FILTER(!isIRI(?concept))")
        counts = {
            "Records that are blank nodes, skipped (-o translates them)": blank,
            "Subjects that are not IRIs, skipped": texts,
        }
        return [Notice(what, count) for what, count in counts.items() if count]

    def stage(self, records: Sequence[str]) -> None:
        """Make these records, with their source concepts alone, the batch in the scratch graph."""
        batch = f"GRAPH <{self.scratch.graph}> {{ ?record this:has ?concept }}"
        self.scratch.update(f"DELETE {{ {batch} }} WHERE {{ {batch} }}")
        # A server may show updates another default graph than queries.
        places = [self._has, *[self._in("?graph")] * self._sees_all]
        for some in among("?record", records):
            for place in places:
                found = f"{some} {place} {self._is('Source')}"
                self.scratch.update(f"INSERT {{ {batch} }} WHERE {{ {found} }}")
        staged = self.scratch.number("COUNT(DISTINCT ?record)", "?record this:has ?concept")
        if staged != len(records):
            raise InputError(
                str(self.pager.client.endpoint),
                f"of a batch of {len(records):,} records the server found only {staged:,}; "
                "either they changed meanwhile, or updates may not read them",
            )

    @cached_property
    def _sees_all(self) -> bool:
        return not self.graph and self.scratch.in_default_graph()

    @cached_property
    def _has(self) -> str:
        if self.graph:
            return self._in(f"<{self.graph}>")
        return f"?record <{self.property}> ?concept ."

    def _in(self, graph: str) -> str:
        return f"GRAPH {graph} {{ ?record <{self.property}> ?concept }}"

    def _is(self, kind: str) -> str:
        return f"GRAPH <{self.scratch.graph}> {{ ?concept a <{self.scratch.base}{kind}> }}"
