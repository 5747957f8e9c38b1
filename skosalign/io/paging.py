"""Fetches all the results of a SPARQL pattern page by page, and checks that none is missing."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skosalign.core.errors import InputError
from skosalign.core.iris import is_iri
from skosalign.core.progress import heartbeat
from skosalign.io.client import Client, PartialError, Row
from skosalign.io.rdf import Literal, Term

#: Rows to ask for at first. Three halvings bring it under Virtuoso's usual 10,000.
PAGE = 72_000
_LEAST_PAGE = 10
#: So many IRIs go into one request. Virtuoso takes 4,094, but is slower with so many.
REQUEST = 1000


@dataclass
class Pager:
    """Reads the `graph`, or else the default graph, and remembers what `page` the server takes.

    Patterns that are `in_order` are best joined as they are written.
    """

    client: Client
    graph: str = ""
    page: int = PAGE
    in_order: bool = False

    def count(self, names: str, pattern: str) -> int:
        """How many distinct rows the variables have."""
        inner = f"{{ SELECT DISTINCT {names} WHERE {{ {pattern} }} }}"
        return self.client.number(self.query("(COUNT(*) AS ?count)", inner))

    def rows(self, names: str, pattern: str) -> list[Row]:
        """The distinct rows of the variables, such as "?s ?o", in any order.

        Rows with the same first value are from one reply if they fit into one. A count shows
        whether all have come.
        """
        expected = self.count(names, pattern)
        page = self.page
        try:
            rows = self._unsorted(names, pattern, expected)
        except PartialError:  # Skipping rows may be what takes the server too long.
            rows, self.page = [], page
        if len(rows) != expected:
            rows = self._paged(names, pattern, names.split(), expected)
        if len(rows) != expected:
            raise self._incomplete(len(rows), expected)
        return rows

    def blank_rows(self, names: str, pattern: str) -> list[Row]:
        """Like `rows`, where the first values are blank nodes, which only some servers can sort."""
        if not (expected := self.count(names, pattern)):
            return []
        try:
            rows = self.client.select(self.query(f"DISTINCT {names}", pattern))
        except PartialError:
            rows = []
        return rows if len(rows) == expected else self.rows(names, pattern)

    def values(self, name: str, pattern: str) -> list[str]:
        """The IRIs that one variable takes."""
        return [str(row[name[1:]]) for row in self.rows(name, f"{pattern} FILTER(isIRI({name}))")]

    def _unsorted(self, names: str, pattern: str, expected: int) -> list[Row]:
        """Pages in the server's own order, which saves it sorting all the rows for each page.

        Nothing obliges it to keep that order. If it does not, this finds too few distinct rows.
        """
        rows: dict[frozenset[tuple[str, Term]], Row] = {}
        with heartbeat(lambda: f"{len(rows):,} of {expected:,} rows fetched"):
            while page := self._page(names, pattern, offset=len(rows)):
                size = len(rows) + len(page)
                rows.update((frozenset(row.items()), row) for row in page)
                if len(rows) < size or (len(page) < expected and _has_blanks(page)):
                    return []
                if size > expected or (size == expected and len(page) < self.page):
                    break
        return list(rows.values())

    def _paged(self, names: str, pattern: str, keys: list[str], expected: int) -> list[Row]:
        key, rows, after = keys[0], list[Row](), ""
        # A short page proves nothing, as a server may cut pages without saying so.
        while page := self._page(names, f"{pattern} {after}", f"ORDER BY STR({key})"):
            last = page[-1].get(key[1:], "")
            # Unless all rows are there, those of the last key may go on in the next page.
            whole = [row for row in page if text_of(row.get(key[1:], "")) != text_of(last)]
            if len(rows) + len(page) >= expected:
                whole = page
            elif whole:
                last = whole[-1].get(key[1:], "")
            elif keys[1:]:
                one = f"{pattern} FILTER(STR({key}) = {_string(last)})"
                whole = self._paged(names, one, keys[1:], expected - len(rows))
            rows += whole or page
            previous, after = after, f"FILTER(STR({key}) > {_string(last)})"
            if len(rows) > expected or after == previous:
                raise self._incomplete(len(rows), expected)
        return rows

    def _page(self, names: str, pattern: str, order: str = "", offset: int = 0) -> list[Row]:
        query = f"{self.query(f'DISTINCT {names}', pattern)} {order}"
        while True:
            try:
                return self.client.select(f"{query} LIMIT {self.page} OFFSET {offset}")
            except PartialError:
                if self.page <= _LEAST_PAGE:
                    raise
                self.page //= 2

    def query(self, selected: str, pattern: str) -> str:
        """A SELECT query on the graph."""
        dataset = self.graph and f"FROM <{self.graph}> "
        return (
            f"{self.client.hints * self.in_order}SELECT {selected} {dataset}WHERE {{ {pattern} }}"
        )

    def _incomplete(self, got: int, expected: int) -> InputError:
        return InputError(
            str(self.client.endpoint),
            f"the server counted {expected:,} rows and gave {got:,}. Either the data changed "
            "meanwhile, so try again, or the server withholds rows, so raise its limit",
        )


def pieces(items: Sequence[str], size: int = REQUEST) -> list[Sequence[str]]:
    """The items, so many at a time."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def among(name: str, iris: Sequence[str]) -> Iterator[str]:
    """Several small patterns, each of which restricts the variable to some of the IRIs.

    A store may hold invalid IRIs. A query can name those only as text.
    """
    for piece in pieces([iri for iri in iris if is_iri(iri)]):
        yield f"VALUES {name} {{ <{'> <'.join(piece)}> }}"
    for piece in pieces([iri for iri in iris if not is_iri(iri)], REQUEST // 10):
        yield f"FILTER(STR({name}) IN ({', '.join(map(_string, piece))}))"


def text_of(term: Term) -> str:
    """What STR gives for it on the server."""
    if isinstance(term, Literal):
        return term.value
    return term.partition("/")[2] if term.startswith("_:") else term


def _has_blanks(rows: list[Row]) -> bool:
    """The name of a blank node holds for one reply only."""
    return any(isinstance(t, str) and t.startswith("_:") for row in rows for t in row.values())


def _string(term: Term) -> str:
    """The term as a string in a query. Virtuoso needs STR(<...>) for an IRI beyond ASCII."""
    text = text_of(term)
    if isinstance(term, str) and is_iri(text) and not text.isascii():
        return f"STR(<{text}>)"
    return json.dumps(text, ensure_ascii=False)
