"""Statements in columns, which hold millions of them in little memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Self

import polars as pl

from skosalign.core.errors import Notice
from skosalign.io.rdf import TYPE, Rdf

#: A blank node is named as in Turtle, or by its bare label.
BLANK = r"^(?:_:|[^:]*$)"


class Triples:
    """The statements of one file, by predicate.

    A reader extends the flat lists in `new_links` (node, other) and in `new_texts` (node, text,
    language), and calls `flush` now and then. What comes back are tables with those columns.
    """

    def __init__(self, name: str, notices: tuple[Notice, ...] = ()) -> None:
        self.name, self.notices, self.count = name, notices, 0
        self.node, self._size = pl.Categorical(pl.Categories.random()), 0
        self._language = pl.Categorical(pl.Categories.random())
        self._no_links = pl.DataFrame(schema={"node": self.node, "other": self.node})
        self._no_texts = pl.DataFrame(
            schema={"node": self.node, "text": pl.String, "language": self._language}
        )
        self.new_links: defaultdict[str, list[str]] = defaultdict(list)
        self.new_texts: defaultdict[str, list[str | None]] = defaultdict(list)
        self._links: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
        self._texts: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)

    @classmethod
    def of(cls, rdf: Rdf, predicates: Collection[str]) -> Self:
        """The statements that have one of the predicates, from all graphs."""
        triples = cls(rdf.name, rdf.notices)
        for node, predicate, value, _ in rdf.statements:
            if predicate not in predicates:
                continue
            if isinstance(value, str):
                triples.new_links[predicate] += node, value
            else:
                triples.new_texts[predicate] += node, value.value, value.language
        triples.count = len(rdf.statements)
        triples.flush()
        return triples

    def flush(self) -> None:
        """Move the new statements into the columns."""
        for new, like in ((self.new_links, self._no_links), (self.new_texts, self._no_texts)):
            for predicate, cells in new.items():
                if cells:
                    columns = [
                        pl.Series(name, cells[place :: like.width], pl.String)
                        for place, name in enumerate(like.columns)
                    ]
                    self.add(predicate, pl.DataFrame(columns))
                    cells.clear()

    def add(self, predicate: str, table: pl.DataFrame) -> None:
        """Add a table of texts, or else of links. Nodes may be given by name."""
        if table.is_empty():
            return
        is_text = "text" in table.columns
        schema = (self._no_texts if is_text else self._no_links).schema
        columns = [table[name].cast(kind) for name, kind in schema.items()]
        for nodes in columns[: 2 - is_text]:
            self._size = max(self._size, 1 + int(nodes.to_physical().to_numpy().max()))
        (self._texts if is_text else self._links)[predicate].append(pl.DataFrame(columns))

    def declare(self, nodes: pl.Series, kind: str) -> None:
        """Say that the nodes are of the class."""
        if len(nodes):
            self.add(TYPE, nodes.to_frame("node").with_columns(other=pl.lit(kind, self.node)))

    def links(self, *predicates: str) -> pl.DataFrame:
        return pl.concat([self._no_links, *(t for p in predicates for t in self._links.get(p, ()))])

    def inverse(self, *predicates: str) -> pl.DataFrame:
        """The links, each from its other end."""
        return self.links(*predicates).select(node="other", other="node")

    def texts(self, *predicates: str) -> pl.DataFrame:
        return pl.concat([self._no_texts, *(t for p in predicates for t in self._texts.get(p, ()))])

    def take(self, predicate: str) -> pl.DataFrame:
        """The `texts`, which are then no longer here."""
        return pl.concat([self._no_texts, *self._texts.pop(predicate, ())])

    def having(self, *predicates: str) -> pl.Series:
        """The subjects of the predicates. They may repeat, as may those of `instances`."""
        return pl.concat([self.links(*predicates)["node"], self.texts(*predicates)["node"]])

    def instances(self, *classes: str) -> pl.Series:
        return self.links(TYPE).filter(among("other", self.nodes(classes)))["node"]

    def nodes(self, names: Iterable[str]) -> pl.Series:
        return pl.Series("node", list(names), self.node)

    def names(self) -> pl.Series:
        """The name of every node, in the order of the numbers that stand for them."""
        return (
            pl.int_range(self._size, dtype=pl.UInt32, eager=True).cat.to(self.node).cast(pl.String)
        )

    def clear(self) -> None:
        """Free the memory."""
        self._links.clear()
        self._texts.clear()


def among(column: str, nodes: pl.Series) -> pl.Expr:
    """Selects the rows that have one of the nodes in the column."""
    return pl.col(column).to_physical().is_in(nodes.to_physical().implode())


def within(nodes: pl.Series, others: pl.Series) -> pl.Series:
    return nodes.to_frame("node").filter(among("node", others)).to_series()


def without(nodes: pl.Series, others: pl.Series) -> pl.Series:
    return nodes.to_frame("node").filter(~among("node", others)).to_series()


def through(links: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """What the table says of the other end of each link, said of the link's own node."""
    return links.rename({"other": "via"}).join(table.rename({"node": "via"}), "via").drop("via")
