"""What skosalign writes into the user's store: its additions, and a scratch graph during a run.

Each added subject has a note, as in a file. The note's IRI marks both as ours, and is the same
in every run. It ends in a digest of the record and the subject, so a note whose subject a person
has exchanged is no longer ours.
"""

import hashlib
import logging
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from skosalign.core.errors import InputError, SkosalignError
from skosalign.core.iris import OURS, RDF
from skosalign.core.progress import heartbeat, with_progress
from skosalign.engine import sparql
from skosalign.io.client import Client
from skosalign.io.paging import Pager, among, pieces

log = logging.getLogger(__name__)

NOTES = "urn:skosalign:note:"
_DIGEST = 'MD5(CONCAT(STR(?record), " ", STR({})))'
_IS_INTACT = f"STRENDS(STR(?note), {_DIGEST.format('?subject')})"
#: So many triples go into one upload, and into one update. Virtuoso takes about 4,990 in an update.
_UPLOAD, _UPDATE = 20_000, 4_000
SCRATCH = "urn:skosalign:scratch:"
_UNFINISHED = "The translation is unfinished. You can run it again, which adds nothing twice"


def tag(*names: str) -> str:
    """A short name that stands for the others."""
    return hashlib.sha256(" ".join(names).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Additions:
    """Our subjects and notes in the `graph`, which may hold anything else."""

    client: Client
    graph: str

    def notes(self, more: str = "") -> str:
        """Matches each `?note` of ours with its `?record` and `?subject`."""
        note = f"?note <{RDF}subject> ?record ; <{RDF}object> ?subject {more}"
        return f"{self._all(note)} FILTER({_IS_INTACT})"

    def edited(self) -> set[str]:
        """The records in which a person has exchanged or deleted one of our subjects."""
        notes = self._all(f"?note <{RDF}subject> ?record ; <{RDF}object> ?subject ")
        stated = f"GRAPH <{self.graph}> {{ ?record ?property ?subject }}"
        signs = f"FILTER(!{_IS_INTACT})", f"FILTER NOT EXISTS {{ {stated} }}"
        return {r for sign in signs for r in self._pager.values("?record", f"{notes} {sign}")}

    @cached_property
    def _pager(self) -> Pager:
        return Pager(self.client, in_order=True)

    def _all(self, notes: str) -> str:
        return f'GRAPH <{self.graph}> {{ {notes}}} FILTER(STRSTARTS(STR(?note), "{NOTES}"))'

    def count(self, name: str, condition: str = "") -> int:
        """How many values one variable of `notes` has."""
        return self._pager.count(name, f"{condition} {self.notes()}")

    def values(self, name: str) -> list[str]:
        """The values themselves."""
        return self._pager.values(name, self.notes())

    def lacks(self, records: Sequence[str]) -> int:
        """How many of these records have no addition."""
        return len(records) - sum(self.count("?record", some) for some in among("?record", records))

    def remove(self, records: Sequence[str]) -> None:
        """Take the additions to these records out, each with its note at once."""
        notes = self.notes(f"; <{RDF}predicate> ?property ; <{OURS}confidence> ?confidence ")
        parts = list(among("?record", records))
        for some in with_progress(parts, len(parts)):
            self.client.update(
                f"DELETE {{ {self._template('?property', '?subject')} }} WHERE {{ {some} {notes} }}"
            )

    def insert(self, property: str, origin: str, graph: str, prologue: str, pattern: str) -> None:
        """Add what the `pattern` finds in that `graph`. The notes' IRIs go on with `origin`."""
        digest = _DIGEST.format("?concept")
        named = f'BIND(IRI(CONCAT("{NOTES}{origin}:", {digest})) AS ?note)'
        head = f"{prologue}INSERT {{ {self._template(f'<{property}>', '?concept')} }}"
        try:
            self.client.update(f"{head} USING <{graph}> WHERE {{\n{pattern}\n{named} }}")
        except InputError as error:
            # Oxigraph refuses USING if its default graph is the union of all. GRAPH cannot serve
            # everywhere: around a union of subqueries, it makes Virtuoso lose rows.
            if "using-union-graph" not in str(error):
                raise
            self.client.update(f"{head} WHERE {{ GRAPH <{graph}> {{\n{pattern}\n}} {named} }}")

    def _template(self, property: str, subject: str) -> str:
        return (
            f"GRAPH <{self.graph}> {{ ?record {property} {subject} . ?note a <{RDF}Statement> ; "
            f"<{RDF}subject> ?record ; <{RDF}predicate> {property} ; <{RDF}object> {subject} ; "
            f"<{OURS}confidence> ?confidence }}"
        )


@dataclass(frozen=True)
class Scratch:
    """Its name follows from the graph written `into`, so a later run finds what one left behind.

    The namespace `base` is new in each run.
    """

    client: Client
    into: str
    base: str = field(default_factory=lambda: sparql.base_of(secrets.token_hex(4)))

    @property
    def graph(self) -> str:
        return SCRATCH + tag(self.into)

    @property
    def prologue(self) -> str:
        return self.client.hints + sparql.prologue(self.base)

    @contextmanager
    def opened(self) -> Iterator[None]:
        """The graph is new, and is dropped afterwards."""
        self.drop()
        try:
            self.load(["this:run a this:Run ."])
            if not self._shows(self.graph):
                raise InputError(
                    str(self.client.endpoint),
                    "queries do not see what was just written. Check that --update-url is of the "
                    "same store, or query by an address that asks for the login",
                )
            yield
        except SkosalignError as error:
            raise SkosalignError(f"{error}.\n{_UNFINISHED}") from None
        finally:
            try:
                log.info("Dropping the temporary graph")
                self.drop()
            except SkosalignError:
                log.warning("The graph %s stays until the next run or --undo", self.graph)

    def drop(self) -> None:
        self.client.update(f"DROP SILENT GRAPH <{self.graph}>")

    def load(self, texts: Iterable[str]) -> None:
        """Insert triples, of which each line has one."""
        lines = [line for text in texts for line in text.split("\n") if line]
        sent = 0
        with heartbeat(lambda: f"{sent / max(len(lines), 1):.0%} sent"):
            for part in pieces(lines, _UPLOAD):
                self._add(part)
                sent += len(part)

    def _add(self, lines: Sequence[str]) -> None:
        if not self.client.upload(self.graph, "\n".join([sparql.prefixes(self.base), *lines])):
            for triples in map("\n".join, pieces(lines, _UPDATE)):
                self.update(f"INSERT DATA {{ GRAPH <{self.graph}> {{\n{triples}\n}} }}")

    def update(self, text: str) -> None:
        """Send an update that uses the prefixes of the rules."""
        self.client.update(self.prologue + text)

    def number(self, selected: str, pattern: str) -> int:
        """Count in the graph, with the prefixes of the rules."""
        query = Pager(self.client, self.graph).query(f"({selected} AS ?count)", pattern)
        return self.client.number(self.prologue + query)

    def check_intact(self) -> None:
        """Without its rules, a run would add nothing and report success."""
        if not self._shows(self.graph):
            raise InputError(
                str(self.client.endpoint),
                f"the graph {self.graph} was emptied, perhaps by another run into the same graph",
            )

    def in_default_graph(self) -> bool:
        """Whether the server's default graph is the union of all its graphs."""
        return self._shows("")

    def _shows(self, graph: str) -> bool:
        return bool(Pager(self.client, graph).count("?run", f"?run a <{self.base}Run>"))
