"""Reads EDOAL that has the layout in which skosalign writes it, straight from its text.

That is many times quicker than building its graph, and holds one block of the file at a time.
Every character must fit the layout. Otherwise the file is left to the reader of graphs.
"""

import re
from collections.abc import Iterable
from functools import cache

import polars as pl

from skosalign.alignments.formats import edoal, settings
from skosalign.alignments.formats import edoal_writer as layout
from skosalign.alignments.formats.rows import CHECK
from skosalign.core.alignment import NUMBERS, Alignment
from skosalign.core.errors import SkosalignError
from skosalign.core.expression import Expression
from skosalign.core.iris import is_iri
from skosalign.io import checksums, rdf
from skosalign.io.files import Source

_BLOCK = 2**22
#: No cell that skosalign writes is longer.
_LONGEST = 2**25
_TEXT = r"[^<>&\x00-\x08\x0b-\x1f]*+"
_IRI = r'[^"<&\s]*+(?:&amp;[^"<&\s]*+)*+'
_NEVER = "(?!)"
_HEADER = re.compile(
    re.escape(layout.START.encode())
    + rb"<Alignment .*\n(?: <(?:xml|level|type|dct:\w+|ext:\w+|onto[12])[ >].*\n)++"
)
_NOT_IN_HEADER = re.compile("<(?:[!?]|sa:|map|Cell)|xmlns")
_PROPERTY = re.compile(rb'<edoal:Relation rdf:about="([^"]*)"')
_OWN = re.compile(rf" <sa:([\w-]+)>({_TEXT})</sa:\1>\n")
_COLUMNS = ("id", "left", "right", "relation", "confidence", *layout.EVIDENCE)
_SIGNS = {"&lt;": "<", "&gt;": ">"}


class _OtherLayoutError(Exception):
    """The file has something that skosalign does not write."""


def read(source: Source) -> Alignment | None:
    """The alignment, if the file has our layout. Its values may have been edited."""
    if not (header := _HEADER.match(source.head)):
        return None
    found = _PROPERTY.search(source.head)
    try:
        text = header[0].decode()
        head = rdf.parse(text + layout.END, rdf.SYNTAXES[".rdf"], source.name)
        if _NOT_IN_HEADER.search(text, len(layout.START)) or not edoal.holds_alignment(head):
            return None
        reader = _Reader(found[1].decode() if found else "", not checksums.is_intact(source))
        reader.read(source.lines(_BLOCK, header.end()), source.name)
    except (_OtherLayoutError, SkosalignError, ValueError, pl.exceptions.PolarsError):
        return None
    settings.check_version(reader.own, source.name)
    return edoal.assembled(reader.cells, reader.weak, reader.own, source.name, head.notices)


def _like(form: str, *parts: str) -> str:
    """A pattern for the form, with a pattern in the place of each "{}"."""
    return "".join(re.escape(a) + b for a, b in zip(form.split("{}"), (*parts, ""), strict=True))


class _Reader:
    """Collects the `cells`, the `weak` rules and our `own` properties."""

    def __init__(self, property: str, is_edited: bool) -> None:
        self.cells, self.weak = list[pl.DataFrame](), list[pl.DataFrame]()
        self.own: dict[str, str] = {}
        self._property, self._is_edited = property, is_edited
        self._names = [pl.Series(dtype=pl.UInt64)]

        def joined(operator: str, members: str) -> str:
            return _like(layout.JOINED, operator, members, operator)

        def entity(tag: str, branch: str) -> str:
            side = f"{branch}|{joined('or', f'(?:{layout.MEMBER}(?:{branch}))++')}"
            return f'<{tag}(>(?:{side})</{tag}| rdf:resource="{_IRI}"/)>'

        having = _like(layout.HAVING, re.escape(property) or _NEVER, _IRI)
        needed = f"(?:{layout.MEMBER}{having})++"
        excluded = f"(?:{layout.MEMBER}{_like(layout.LACKING, having)})*+"
        branch = f"{having}|{joined('and', needed + excluded)}"
        evidence = "".join(
            f"(?:{_like(form, '(-?[0-9]++)' if name in NUMBERS else f'({_TEXT})')})?+"
            for name, form in layout.EVIDENCE.items()
        )
        cell = _like(
            layout.CELL,
            f"({_IRI})",
            entity("entity1", branch),
            entity("entity2", f"{having}|{joined('and', needed)}"),
            f"(&lt;|&gt;|{_TEXT})",
            "([0-9.e-]++)",
            evidence,
        )
        self._cell = re.compile(f"(?: <!--[^-]*+(?:-[^-]++)*+-->\n)*+{cell}")
        self._branch = re.compile(branch)

    def read(self, blocks: Iterable[bytes], name: str) -> None:
        rest = ""
        for block in blocks:
            text, at, cells = rest + block.decode(), 0, []
            while found := self._cell.match(text, at) or _OWN.match(text, at):
                at = found.end()
                if found.re is not _OWN:
                    cells.append(found.groups(""))
                elif edoal.WEAK.fullmatch(found[1]):
                    self._add(self.weak, _weak_rules(found[2], name))
                else:
                    self.own[found[1]] = edoal.decoded(found[2])
            self._add(self.cells, self._rules(cells))
            if len(rest := text[at:]) > _LONGEST or "</map>" in rest:
                raise _OtherLayoutError
        property = self.own.get("property", "").replace("&", "&amp;")
        if rest != layout.END or not property or self._property not in ("", property):
            raise _OtherLayoutError
        if pl.concat(self._names).is_duplicated().any():  # In a graph, these cells are one.
            raise _OtherLayoutError

    def _add(self, parts: list[pl.DataFrame], rules: pl.DataFrame) -> None:
        rules = rules.with_columns(pl.col("accepted").cast(pl.String))
        parts.append(rules if self._is_edited else rules.drop(CHECK))

    def _rules(self, cells: list[tuple[str, ...]]) -> pl.DataFrame:
        found = dict(zip(_COLUMNS, zip(*cells, strict=True), strict=False))
        texts = {name: found.get(name, ()) for name in _COLUMNS}
        side, relation = (
            cache(self._side),
            cache(lambda t: edoal.relation_of(_SIGNS.get(t, t.strip()))),
        )
        texts |= {name: tuple(map(side, texts[name])) for name in ("left", "right")}
        stated = list(map(relation, texts["relation"]))
        texts["relation"] = tuple(sign for sign, _ in stated)
        texts["reason"] = tuple(
            (text and edoal.decoded(text.strip())) or mark
            for text, (_, mark) in zip(texts["reason"], stated, strict=True)
        )
        rules = pl.DataFrame(texts, dict.fromkeys(_COLUMNS, pl.String))
        self._names.append(rules["id"].hash())
        numbers = pl.when(pl.col(*NUMBERS) != "").then(pl.col(*NUMBERS)).cast(pl.Int64)
        return rules.with_columns(
            numbers,
            pl.col("confidence").cast(pl.Float64),
            pl.col("accepted", CHECK).str.strip_chars(),
        ).select(*edoal.STORED)

    def _side(self, entity: str) -> str:
        """The expression of an entity that fits the layout."""
        if not entity.startswith("><edoal:Class>"):
            return f"<{_iri(entity)}>"
        branches = []
        for branch in self._branch.findall(entity) if "</edoal:or>" in entity else [entity]:
            terms = branch.split(layout.MEMBER)
            needs, excludes = list[str](), list[str]()
            for term in terms[1:] or terms:
                (excludes if "<edoal:not>" in term else needs).append(_iri(term))
            branches.append((needs, excludes))
        return edoal.written(Expression.from_branches(branches))


def _iri(xml: str) -> str:
    """The concept, which is the last text in quotes."""
    iri = xml.rsplit('"', 2)[1].replace("&amp;", "&")
    if not is_iri(iri):
        raise _OtherLayoutError
    return iri


def _weak_rules(text: str, name: str) -> pl.DataFrame:
    with edoal.damage(name):
        return edoal.weak_rules(edoal.decoded(text))
