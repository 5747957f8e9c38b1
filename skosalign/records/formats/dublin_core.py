"""Dublin Core in XML, as OAI-PMH and SRU give it. Its subjects are read like literals in RDF."""

import re
from functools import lru_cache, partial
from xml.sax.saxutils import escape, quoteattr

from skosalign.core.iris import DCT
from skosalign.io import elements
from skosalign.io.elements import PREFIX, Element
from skosalign.io.fields import Field
from skosalign.io.files import Source
from skosalign.io.pieces import Unfit
from skosalign.records import description, marks
from skosalign.records.batch import MAKER, RecordFile, Subject, year_in
from skosalign.records.formats import stream
from skosalign.records.formats.stream import Edit, Record
from skosalign.records.options import RecordOptions
from skosalign.vocabularies import schemes

_CONTENT = re.compile(rb"<%s(?:dc|qualifieddc)[\s>]" % PREFIX)
_OAI = re.compile(rb"""<%srequest\s[^<>]*metadataPrefix\s*=\s*["']oai_dc["']""" % PREFIX)
_RECORD = re.compile(rb"<%srecord[\s>]" % PREFIX)
_RDF = re.compile(rb"<%sRDF[\s>]" % PREFIX)
_NAMESPACE = re.compile(rb"purl\.org/dc/(?:elements|terms)/")


def open(source: Source, options: RecordOptions) -> RecordFile | None:
    """The file, if it is XML with `dc` elements, alone or each in a `record`."""
    head = source.head
    if not elements.is_xml(head) or _RDF.search(head):
        return None
    if not (_OAI.search(head) or (_CONTENT.search(head) and _NAMESPACE.search(head))):
        return None
    name = b"record" if _RECORD.search(head) else b"(?:dc|qualifieddc)"
    pieces = partial(elements.pieces, content=_CONTENT, name=name)
    parse = partial(_Record, encoding=elements.encoding_of(source, options.codec()))
    return stream.record_file(source, "Dublin Core", (".xml",), pieces, parse)


class _Record(Record):
    """The schema has no element or attribute for our mark, so it is a processing instruction."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.data, self._tree = data, elements.Tree(data, encoding)
        root = self._tree.root
        found = (*root.within("dc"), *root.within("qualifieddc"))
        self._children = (found[0] if found else root).children
        texts: dict[str, list[str]] = {}
        subjects, notes = [], {}
        for place, child in enumerate(self._children):
            if (name := child.name) == "?" + MAKER:
                notes[place] = f"{MAKER} {child.text}"
            elif (text := child.text.strip()) and name != "subject":
                texts.setdefault(name, []).append(text)
            elif text:
                key, field = _subject(text, child.get("type") if child.attributes else "")
                subjects.append((Subject(key, place), field))
        ids = [one.text for header in root.within("header") for one in header.within("identifier")]
        self.id = [*ids, *texts.get("identifier", ()), ""][0].strip()
        self.title = texts.get("title", [""])[0]
        self.creator = description.joined(texts.get("creator") or texts.get("contributor", ()))
        self.language = description.joined(texts.get("language", ()))
        # A repository also gives the dates on which it took the work in.
        years = map(year_in, texts.get("issued") or texts.get("date", []))
        self.year = min(filter(None, years), default=None)
        self.subjects, self._notes = marks.with_notes(subjects, notes)

    def edited(self, edit: Edit) -> bytes:
        """New subjects follow the last subject, and have its prefix."""
        tree, children = self._tree, self._children
        subjects = [child for child in children if child.name == "subject"]
        if not subjects and edit.added:
            raise Unfit("it has no subject that a new one could follow")
        last = [child for child in children if child.name in ("subject", "?" + MAKER)][-1]
        texts = [term.text or term.iri for term, _ in edit.added]
        fields = [Field.text(("a", text)) for text in texts]
        notes = marks.notes(fields, [confidence for _, confidence in edit.added], edit.final)
        new = "".join(
            f"{self._element(subjects[-1], text)}<?{note}?>"
            for text, note in zip(texts, notes, strict=True)
        )
        gone = edit.removed | {self._notes[place] for place in edit.removed & self._notes.keys()}
        return tree.spliced([children[place] for place in gone], {tree.end(last): new})

    def _element(self, model: Element, text: str) -> str:
        """Some servers declare the prefix on each element."""
        name, key = model.named("subject"), f"xmlns:{model.prefix}".removesuffix(":")
        own = f" {key}={quoteattr(model.attributes[key])}" if key in model.attributes else ""
        return f"{self._tree.indent(model)}<{name}{own}>{escape(text)}</{name}>"


@lru_cache(2**15)
def _subject(text: str, type: str) -> tuple[str, Field]:
    """The key, and the field that is checked.

    Qualified Dublin Core names the vocabulary, as in `xsi:type="dcterms:LCSH"`.
    """
    name = type.rpartition(":")[2]
    code = schemes.code(DCT + name)
    scheme = (code if schemes.is_code(code) else name) if name not in ("", "URI") else ""
    return Field.text(("a", text), ("2", scheme or schemes.KEYWORDS)).key, Field.text(("a", text))
