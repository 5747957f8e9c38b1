"""A SPARQL endpoint, as a source of statements."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from skosalign.core.problems import SkosalignError
from skosalign.core.text import excerpt
from skosalign.formats.iris import is_iri
from skosalign.formats.rdf import Rdf

TIMEOUT = 120.0
_MAX_TIMEOUT = 86_400


@dataclass(frozen=True, repr=False)
class Endpoint:
    """The address for queries, the graph to read, and the seconds to wait for each reply.

    Without a `graph`, the server's default graph is read. A login comes from the environment.
    """

    url: str
    graph: str = ""
    timeout: float = TIMEOUT

    def __post_init__(self) -> None:
        origin(self.url)
        if self.graph:
            check_graph(self.graph)
        if not 0 < self.timeout <= _MAX_TIMEOUT:
            raise SkosalignError(f"the timeout must be over 0 and at most {_MAX_TIMEOUT:,} seconds")

    def __str__(self) -> str:
        return shown(self.url) + (self.graph and f", graph {self.graph}")

    def __repr__(self) -> str:
        return f"<Endpoint {self}>"

    def read(self, property: str, vocabulary: bool) -> Rdf:
        """The records that have the `property`, if one is named, and the `vocabulary`, if asked."""
        from skosalign.formats.remote import reading

        return reading.read(self, property, vocabulary)


def origin(url: str) -> tuple[str, str, int]:
    """The scheme, host and port. No error repeats the address, as it may hold a secret."""
    if re.match(r"[^/]*//([^/?#]*@|[^/?#:\[]*:(?!\d*(?:[/?#]|$)).*@)", url):
        raise SkosalignError(
            "an endpoint's address must not hold a user or a password. Set SKOSALIGN_SERVER, "
            "SKOSALIGN_USER and SKOSALIGN_PASSWORD in the environment instead"
        )
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and re.fullmatch("[!-~]+", url):
            return parts.scheme, parts.hostname, parts.port or (80, 443)[parts.scheme == "https"]
    except ValueError:
        pass
    raise SkosalignError(
        "an endpoint's address must look like https://example.org/sparql, in ASCII with no space"
    )


def shown(url: str) -> str:
    """The address without a login or parameters, either of which may be secret."""
    return re.split("[?#]", re.sub("//[^/]*@", "//", url))[0]


def check_graph(name: str) -> None:
    """Refuse what cannot stand in a query as the name of a graph."""
    if not is_iri(name):
        raise SkosalignError(f'a graph is named by a full IRI, and "{excerpt(name)}" is none')


def refuse_url(file: object) -> None:
    """A file is never fetched. A `Path` has lost one of the two slashes."""
    if isinstance(file, str | os.PathLike) and re.match(r"(?i)https?:[/\\]", str(file)):
        raise SkosalignError(
            "a file is expected where a URL is given: download it first. Only records and "
            "vocabularies can come from a SPARQL endpoint; in Python, pass skosalign.Endpoint(url)"
        )
