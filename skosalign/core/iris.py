"""Well-known namespaces, and functions that check, mend and shorten IRIs."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from os.path import commonprefix
from urllib.parse import quote, urlsplit

from pyoxigraph import NamedNode

from skosalign.core.errors import SkosalignError

ALIGN = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
ALIGN_EXTENSION = "http://exmo.inrialpes.fr/align/ext/1.0/#"
BIBFRAME = "http://id.loc.gov/ontologies/bibframe/"
DC = "http://purl.org/dc/elements/1.1/"
DCAM = "http://purl.org/dc/dcam/"
DCT = "http://purl.org/dc/terms/"
EDOAL = "http://ns.inria.org/edoal/1.0/#"
LINKML = "https://w3id.org/linkml/"
MADS = "http://www.loc.gov/mads/rdf/v1#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SCHEMA = "http://schema.org/"
SEMAPV = "https://w3id.org/semapv/vocab/"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
SSSOM = "https://w3id.org/sssom/"
VOID = "http://rdfs.org/ns/void#"
XSD = "http://www.w3.org/2001/XMLSchema#"
#: The namespace of skosalign's own properties.
OURS = "urn:skosalign:terms#"
#: How the IRIs begin that skosalign makes up for concepts known only by a label.
MINTED = "urn:skosalign:terms:"

DCT_SUBJECT = DCT + "subject"
#: The prefixes that a user may write in the name of a property.
WELL_KNOWN = {
    "dc": DC,
    "dct": DCT,
    "dcterms": DCT,
    "dcat": "http://www.w3.org/ns/dcat#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "schema": SCHEMA,
    "bf": BIBFRAME,
}
_MAX_PREFIXES = 20
#: With more namespaces than this on one host, as in Dewey's IRIs, they share one CURIE prefix.
_MAX_PER_HOST = 10
_FORBIDDEN = re.compile(r'[\s\x00-\x1f\x7f-\x9f<>"{}|^`\\\[\]]|%(?![0-9A-Fa-f]{2})')


def is_iri(text: str) -> bool:
    """Whether the text is an absolute IRI by RFC 3987."""
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def mended(text: str) -> str | None:
    """The IRI, with any forbidden character percent-encoded; None if that does not make it one."""
    if is_iri(text):
        return text
    text = _FORBIDDEN.sub(lambda match: quote(match[0]), text)
    return text if is_iri(text) else None


def property_iri(text: str) -> str:
    """The IRI of a property that the user names in full, or as in "dc:subject"."""
    prefix, _, local = text.strip("<>").partition(":")
    iri = WELL_KNOWN[prefix] + local if prefix in WELL_KNOWN else text.strip("<>")
    if not is_iri(iri) or not ("/" in iri or prefix == "urn"):
        known = ", ".join(WELL_KNOWN)
        raise SkosalignError(
            f"the property {text} needs a full IRI, or one of the prefixes {known}"
        )
    return iri


def choose_prefixes(iris: Iterable[str]) -> dict[str, str]:
    """A readable prefix for each of the commonest namespaces, such as "gnd"."""
    uses = Counter(map(namespace, iris))
    prefixes: dict[str, str] = {}
    for base in sorted(uses, key=lambda base: (-uses[base], base))[:_MAX_PREFIXES]:
        name = _last_word(base)
        prefixes[f"{name}_{len(prefixes)}" if name in (*prefixes, "urn") else name] = base
    return prefixes


def short_names(iris: Iterable[str], prefixes: Mapping[str, str]) -> dict[str, str]:
    """Each IRI as "prefix:rest", or else as "<IRI>"."""
    names = {base: name for name, base in prefixes.items()}
    return {
        iri: f"{names[base]}:{iri[len(base) :]}"
        if base in names and "," not in iri and ";" not in iri
        else f"<{iri}>"
        for iri in iris
        for base in [namespace(iri)]
    }


def full_name(name: str, prefixes: Mapping[str, str]) -> str | None:
    """The inverse of `short_names`, which also takes a bare URL or URN; None for anything else."""
    prefix, colon, rest = name.partition(":")
    if name.startswith("<") and name.endswith(">"):
        name = name[1:-1]
    elif ":" in rest and {"http", "https", *prefixes} & {*re.findall(r"[,;](\w+):", rest)}:
        return None  # two concepts, with no AND or OR between them
    elif colon and prefix in prefixes and not rest.startswith("//"):
        name = prefixes[prefix] + rest
    elif prefix != "urn" and not rest.startswith("//"):
        return None
    return name if is_iri(name) else None


class CurieMap:
    """Expands the CURIEs of a format that declares its prefixes, such as SSSOM."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        from curies import Converter  # slow to import

        # Real files give one namespace several prefixes, which a strict converter refuses.
        self._converter = Converter.from_prefix_map(dict(prefixes), strict=False)

    def expand(self, curie: str) -> str | None:
        """The IRI, mended if need be. A URL or URN stays as it is, and anything else gives None."""
        prefix, colon, rest = curie.partition(":")
        if rest.startswith("//"):
            return mended(curie)
        if colon and (iri := self._converter.expand_pair(prefix, rest)):
            return mended(iri)
        return mended(curie) if prefix == "urn" else None


def choose_curies(
    iris: Iterable[str], reserved: Iterable[str] = ()
) -> tuple[dict[str, str], dict[str, str]]:
    """The namespace of each new prefix, and the CURIE of each IRI. No prefix is a `reserved` one.

    Unlike `short_names`, this leaves no IRI in full.
    """
    hosts: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for iri in sorted(iris):
        hosts[urlsplit(iri).netloc][iri] = namespace(iri.rstrip("/#:")) or namespace(iri)
    names: dict[str, str] = {}
    taken = {"http", "https", "urn", *reserved}
    curies = {}
    for bases in hosts.values():
        shared = namespace(commonprefix(list(bases.values())))  # noqa: RUF071 (no paths)
        if shared and len(set(bases.values())) > _MAX_PER_HOST:
            bases = dict.fromkeys(bases, shared)
        for iri, base in bases.items():
            word = _last_word(base)
            # sssom-py drops a row with a CURIE that is not ASCII, but takes any namespace.
            base = max(base, iri.rstrip(string.printable), key=len)
            if base not in names:
                names[base] = f"{word}_{len(names)}" if word in taken else word
                taken.add(word)
            curies[iri] = f"{names[base]}:{iri[len(base) :]}"
    return {name: base for base, name in names.items()}, curies


def _last_word(base: str) -> str:
    return str(re.findall(r"[a-z][a-z0-9]*", base.lower())[-1])


def namespace(iri: str) -> str:
    """The IRI without its last segment."""
    base, slash, rest = iri.rpartition("/")
    if "#" in rest or ":" in rest:
        return iri[: max(iri.rfind("#"), iri.rfind(":")) + 1]
    return base + slash


def main_namespace(iris: Iterable[str]) -> str:
    """The namespace of most of the IRIs; empty if there are none."""
    return next((base for base, _ in Counter(map(namespace, iris)).most_common(1)), "")
