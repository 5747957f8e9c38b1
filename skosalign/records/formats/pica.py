"""What a PICA+ record means in any syntax, with the subject fields of K10plus."""

import re
from collections.abc import Iterator

from skosalign.core.errors import SkosalignError
from skosalign.io import pica
from skosalign.io.fields import Field, MarcRecord
from skosalign.io.files import Source
from skosalign.io.pieces import Unfit
from skosalign.records import description, marks
from skosalign.records.batch import (
    FINAL,
    MAKER,
    NOT_BIBLIOGRAPHIC,
    Origin,
    PassedOver,
    RecordFile,
    Subject,
    year_in,
)
from skosalign.records.formats import marc21, stream
from skosalign.records.formats.stream import Edit, Record, confidence_in
from skosalign.records.options import RecordOptions
from skosalign.vocabularies import notations, schemes
from skosalign.vocabularies.headings import DASH, Heading, Term, identifiers, tidy

TAG = re.compile(r"041A|04[45][A-Z]")
#: Where new subjects go. A field that is not listed is a vocabulary of its own, such as "045m".
_TAGS = {
    "gnd": "044K",
    "lcsh": "044A",
    "mesh": "044C",
    "lcc": "045A",
    "stw": "045D/00",
    "ddc": "045F",
    "sdnb": "045G",
    "bk": "045Q/01",
    "rvk": "045R",
}
_CHAIN = "041A"
_SCHEMES = {_CHAIN: "gnd", "044L": "gnd", "045H": "ddc"}
_SCHEMES |= {tag[:4]: scheme for scheme, tag in _TAGS.items()}
#: In these fields, the occurrence tells one vocabulary from another.
_BY_OCCURRENCE = re.compile(r"045[BN]/(?!00)|045D/(?:49|[5-9])")
#: These have the subfields of MARC's 6XX, and its tag in `$N`.
_LIKE_MARC = ("044A", "044C")
#: These may not have a `$A`, so the mark of an addition stands in a remark on the record.
_SOURCELESS, _REMARK = ("044Z", "045M", "045S", "045D/49"), "047A"
#: `$A` says where a subject comes from, but in the expansion of a link it may be a name.
_MACHINES = (MAKER, "coli-conc")
#: Begins the `$A` with the check value of a field that we added.
CHECK = f"{MAKER} check "
#: Persons and corporate bodies who made the work or had a part in it.
_CREATORS = ("028A", "028B", "028C", "029A", "029F")
#: The expansion of a link is its text, and then perhaps its id.
_EXPANSION = re.compile(r"(.*?)(?: ; (?:\w+-)?ID: (\S+).*)?", re.DOTALL)
_NOTATION = re.compile(r"(?:[A-Z]{2} (?=\d))?[^\s$:]*")


def origin(field: Field) -> tuple[Origin, float]:
    """Who made the subject, and with what confidence."""
    for note in field.all("A"):
        if note.startswith(_MACHINES) and not note.startswith(CHECK):
            maker, _, confidence = note.rpartition(" ")
            return Origin.of_maker(maker), confidence_in(confidence)
    by_machine = any(note.startswith("maschinell") for note in field.all("k"))
    return Origin.MACHINE if by_machine else Origin.PEOPLE, 0.0


def unmarked(field: Field) -> tuple[Field, str]:
    """The field without our mark, and the check value in that."""
    own = tuple(pair for pair in field.subfields if pair[0] != "A" or not pair[1].startswith(MAKER))
    check = next((note for note in field.all("A") if note.startswith(CHECK)), "")
    return field._replace(subfields=own), check.removeprefix(CHECK)


def headings(field: Field) -> list[Heading]:
    """The heading or the notations in a field."""
    tag, scheme = field.tag[:4], _scheme(field)
    is_name = not field.all("a8") and bool(field.all("7"))
    own = [pair for pair in field.subfields if not pair[1].startswith(_MACHINES)]
    # The occurrence of a link is its place in one chain, which means nothing in another record.
    form = Field(
        tag if tag == _CHAIN else field.tag,
        "",
        tuple(pair for pair in own if pair[0] != "A" or is_name),
    )
    expansion, linked = _expansion(form)
    ids = identifiers([*_links(field, linked, scheme), *(f"(DE-627){n}" for n in form.all("9"))])
    if tag in _LIKE_MARC and (found := marc21.headings(_as_marc(form, scheme, ids)))[0].parts:
        return [found[0]._replace(field=str(form))]
    if not tag.startswith("045") or tag == "045D":
        parts = form.all("axyz") if scheme != "gnd" else [_name(form)]
        return [Heading(scheme, tidy(*parts) or tidy(expansion), ids, field=str(form))]
    numbers = form.all("a") or form.all("e" * (tag == "045E")) or _NOTATION.findall(expansion)[:1]
    if scheme == "ddc":
        numbers = list(filter(None, (notations.class_in(number, scheme) for number in numbers)))
    if len(numbers) > 1:
        edition = tuple(("e", text) for text in form.all("e" * (tag == "045F")))
        code = "a" if form.all("a") else "e"
        forms = [form._replace(subfields=(*edition, (code, number))) for number in numbers]
        pairs = zip(numbers, forms, strict=True)
        return [Heading(scheme, tidy(n), is_notation=True, field=str(f)) for n, f in pairs]
    caption = " ".join(tidy(form.first("j")))
    return [Heading(scheme, tidy(number), ids, (), True, caption, str(form)) for number in numbers]


def _scheme(field: Field) -> str:
    """The DNB's own 045E has today's subject groups, in `$e`. So has a 045F that names them."""
    tag, edition = field.tag[:4], field.first("e")
    if (tag == "045E" and edition) or (tag == "045F" and "sdnb" in edition):
        return "sdnb"
    if _BY_OCCURRENCE.match(field.tag):
        return field.tag.lower().replace("/", "-")
    return _SCHEMES.get(tag, tag.lower())


def _expansion(field: Field) -> tuple[str, str]:
    found = _EXPANSION.fullmatch(field.first("8"))
    return (found[1], found[2] or "") if found else ("", "")


def _links(field: Field, linked: str, scheme: str) -> Iterator[str]:
    """The ids, spelled as in MARC. The DNB gives the vocabulary in `$A` and the number in `$0`."""
    for text in (*field.all("70"), linked):
        if scheme == "mesh" and re.fullmatch(r"D\d+", text):
            yield f"(DNLM){text}"
        elif "gnd" in field.all("A") and re.fullmatch(r"[\dX-]+", text):
            yield f"gnd/{text}"
        else:
            yield re.sub(r"^stw/?", "(DE-STW)", text)


def _as_marc(field: Field, scheme: str, ids: tuple[str, ...]) -> Field:
    """Older records have the main term in `$s`, or each subdivision in a further `$a`."""
    words = [pair for pair in field.subfields if pair[0].islower()]
    pairs = [("x" if code == "a" else code, text) for code, text in words]
    if words and words[0][0] in "as":
        pairs[0] = "a", words[0][1]
    tag = field.first("N") if re.fullmatch(r"6[0-5]\d", field.first("N")) else marc21.TOPIC
    return Field(tag, " 7", (*pairs, *(("0", id) for id in ids), ("2", scheme)))


def _name(field: Field) -> str:
    name = ", ".join(filter(None, (field.first("aAz"), field.first("D"))))
    return name + "".join(f" ({qualifier})" for qualifier in field.all("gG"))


def _creator(field: Field) -> str:
    """The name as it is typed, or else as the expansion of its link has it."""
    name = ", ".join(filter(None, (field.first("aP") or field.first("A"), field.first("dD"))))
    return (name or re.split(r"\$| \*", _expansion(field)[0])[0]).replace("@", "")


def field_for(term: Term) -> Field:
    """The field as the training records had it, or else one made of the label or notation."""
    if term.field and TAG.match(term.field.tag):
        return term.field
    tag = _TAGS.get(term.scheme, term.scheme.upper().replace("-", "/"))
    if not re.fullmatch(rf"(?:{TAG.pattern})(?:/\d\d)?", tag):
        raise SkosalignError(
            "no PICA field is known for the target; name one, as in --target-scheme 044Z"
        )
    is_class = tag.startswith("045") and not tag.startswith("045D")
    text = term.notation if is_class else term.label
    subfields = [("a", text)] if text else []
    if tag in _LIKE_MARC and text:
        made = marc21.field_for(term)
        subfields = [("N", made.tag), *(pair for pair in made.subfields if pair[0].islower())]
    elif tag == "044N":
        subfields = [("a", part.strip()) for part in text.split(DASH) if part]
    if (code := schemes.of(term.iri)) in ("gnd", "stw") and not tag.startswith(_SOURCELESS):
        subfields.insert(0, ("7", f"{code}/{schemes.local_name(term.iri)}"))
    if not subfields:
        raise SkosalignError(f"the label or notation of {term.iri} is not known; give --target")
    return Field(tag, "", tuple(subfields))


def open(source: Source, options: RecordOptions) -> RecordFile | None:
    """The file, if it is PICA."""
    if not (syntax := pica.syntax_of(source, options.codec())):
        return None
    name, suffixes, pieces, parse = syntax
    return stream.record_file(
        source, name, suffixes, pieces, lambda data: _Record(parse(data)), field_for
    )


class _Record(Record):
    field_for = field_for

    def __init__(self, record: MarcRecord) -> None:
        self._record, self.data, tags = record, record.data, record.tags
        if tags.count("003@") > 1:
            raise Unfit("it has two ids, as if two records had run together")
        if self._first("002@").first("0").startswith("T"):
            raise PassedOver(NOT_BIBLIOGRAPHIC)
        self.id = self._first("003@").first("0") or record.number
        self.year = year_in(self._first("011@").first("a"))
        self.title = " : ".join(self._first("021A").all("ad")).replace("@", "")
        self.language = description.joined(self._first("010@").all("a"))
        names = (self._field(place) for place, tag in enumerate(tags) if tag.startswith(_CREATORS))
        self.creator = description.joined(map(_creator, names))
        marked, others = [], []
        for place in (place for place, tag in enumerate(tags) if TAG.match(tag)):
            field = self._field(place)
            subject = Subject(field.key, place, *origin(field))
            if subject.origin.is_ours:
                marked.append(marks.Marked(subject, *unmarked(field)))
            else:
                others.append((subject, field))
        remarks = {p: self._field(p).first("a") for p, tag in enumerate(tags) if tag == _REMARK}
        self.subjects, self._notes = marks.with_notes(others, remarks)
        self.subjects += marks.examined(marked)

    def _first(self, tag: str) -> Field:
        return Field.parse(self._record.first_line(tag))

    def _field(self, place: int) -> Field:
        return Field.parse(self._record.line(place))

    def edited(self, edit: Edit) -> bytes:
        """A new field goes where its tag sorts, which is before any holdings."""
        gone = edit.removed | {self._notes[place] for place in edit.removed & self._notes.keys()}
        tags = ["" if place in gone else tag for place, tag in enumerate(self._record.tags)]
        added = list(zip(edit.fields, (confidence for _, confidence in edit.added), strict=True))
        new = stream.by_place(_apart(_marked(added, edit.final), tags), self._record.tags)
        return self._record.rebuilt(gone, new)


def _marked(added: list[tuple[Field, float]], final: bool) -> list[Field]:
    """The fields with their marks, and the remarks for those that cannot hold one."""
    bare = [one for one in added if one[0].tag.startswith(_SOURCELESS)]
    others = [one for one in added if one not in bare]
    fields = [field for field, _ in bare]
    notes = marks.notes(fields, [confidence for _, confidence in bare], final)
    checks = marks.of_fields([field for field, _ in others])
    for (field, confidence), check in zip(others, checks, strict=True):
        mark = ("A", CHECK + check), ("A", f"{FINAL if final else MAKER} {confidence:.3f}")
        fields.append(field._replace(subfields=field.subfields + mark))
    return fields + [Field(_REMARK, "", (("a", note),)) for note in notes]


def _apart(fields: list[Field], tags: list[str]) -> Iterator[Field]:
    """A new heading joins no chain that the record has. A 041A is a chain of its own."""
    taken = {tag if "/" in tag else f"{tag}/00" for tag in tags}
    for field in fields:
        if field.tag == _CHAIN:
            used = {tag[5] for tag in taken if tag.startswith(_CHAIN)}
            if not (free := [n for n in "0123456789" if n not in used]):
                raise Unfit(f"it would have more than the ten chains that {_CHAIN} can hold")
            taken.add(tag := f"{_CHAIN}/{free[0]}0")
            field = field._replace(tag=tag.removesuffix("/00"))
        elif field.tag.startswith("044K") and (field.tag + "/00")[:7] in taken:
            free = [tag for n in range(10) if (tag := f"044K/0{n}") not in taken]
            field = field._replace(tag=next(iter(free), field.tag))
        yield field
