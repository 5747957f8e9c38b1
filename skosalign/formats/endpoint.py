"""A SPARQL endpoint, as a source of statements."""

from dataclasses import dataclass

from skosalign.core.problems import SkosalignError
from skosalign.formats.rdf import Rdf


@dataclass(frozen=True)
class Endpoint:
    """The address for queries, and the graph to read."""

    url: str
    graph: str = ""

    def read(self, property: str, vocabulary: bool) -> Rdf:
        """The records that have the `property`, if one is named, and the `vocabulary`, if asked."""
        raise SkosalignError("endpoints cannot be read yet")
