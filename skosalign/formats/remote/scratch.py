"""A graph in the user's store that holds the rules, and a batch of records, during a run."""

import logging
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from skosalign.core.problems import InputError, SkosalignError
from skosalign.formats import sparql
from skosalign.formats.remote.additions import tag
from skosalign.formats.remote.client import Client
from skosalign.formats.remote.paging import Pager, pieces

log = logging.getLogger(__name__)

SCRATCH = "urn:skosalign:scratch:"
_UNFINISHED = "The translation is unfinished. You can run it again, which adds nothing twice"


@dataclass(frozen=True)
class Scratch:
    """Its name follows from the graph written `into`, so a later run finds what one left behind.

    The namespace `base` is new in each run.
    """

    client: Client
    into: str
    base: str = field(default_factory=lambda: sparql.namespace(secrets.token_hex(4)))

    @property
    def graph(self) -> str:
        return SCRATCH + tag(self.into)

    @property
    def prologue(self) -> str:
        return sparql.prologue(self.base)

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
                self.drop()
            except SkosalignError:
                log.warning("The graph %s stays until the next run or --undo", self.graph)

    def drop(self) -> None:
        self.client.update(f"DROP SILENT GRAPH <{self.graph}>")

    def load(self, texts: Iterable[str]) -> None:
        """Insert lines of triples."""
        for text in texts:
            for piece in pieces(text.rstrip("\n").split("\n")):
                lines = "\n".join(piece)
                self.update(f"INSERT DATA {{ GRAPH <{self.graph}> {{\n{lines}\n}} }}")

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
