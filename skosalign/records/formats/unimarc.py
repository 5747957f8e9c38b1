"""What a UNIMARC record means in any syntax. Its headings are read and made as those of MARC 21."""

import re
from itertools import takewhile

from skosalign.io import iso5426
from skosalign.io.fields import UNIMARC, Field, MarcRecord
from skosalign.records import description, marks
from skosalign.records.batch import Stamp, Subject, year_in
from skosalign.records.formats import marc21
from skosalign.records.formats.stream import Edit, Record, by_place
from skosalign.vocabularies import schemes
from skosalign.vocabularies.headings import Heading, Term

#: For each subject field: its tag in MARC 21, and pairs of a code here and the code there.
_FIELDS = {
    "600": ("600", "db cc fd gq"),
    "601": ("610", "bb cg dn ec fd"),
    "602": ("600", "cc fd"),
    "604": ("600", "tt"),
    "605": ("630", "hn ip kf lk ml qs rm sn ur"),
    "606": ("650", ""),
    "607": ("651", ""),
    "608": ("655", ""),
    "610": ("653", ""),
    "615": ("650", ""),
    "616": ("650", "cg fd"),
    "675": ("080", "v2"),
    "676": ("082", "v2"),
    "680": ("050", "bb"),
    "686": ("084", ""),
    **{str(tag): (str(tag), "") for tag in range(690, 700)},
}
#: The two formats have the codes of places and periods the other way round.
_COMMON = "aa jv xx yz zy 22 30 R1"
_CLASSES = ("675", "676", "680", "686")
_FROM_MARC21 = {theirs: ours for ours, (theirs, _) in reversed(_FIELDS.items())}
_FROM_MARC21 |= {"610": "601", "611": "601", "083": "676", "662": "607"}
#: UNIMARC's codes of vocabularies, where MARC 21 has others.
_SYSTEMS = {"lc": "lcsh", "lcch": "lcshac"}
_NAMES = frozenset(("700", "701", "702", "710", "711", "712", "720", "721", "722"))
#: The general cataloguer's note, which holds the mark of an addition.
_NOTE = "830"


def headings(field: Field) -> list[Heading]:
    """The headings in a field whose tag begins with `UNIMARC`."""
    tag = field.tag.removeprefix(UNIMARC)
    if tag not in _FIELDS:
        return []
    found = marc21.headings(_as_marc21(field._replace(tag=tag)))
    if tag in _CLASSES or len(found) > 1:
        return found
    kept = tuple(pair for pair in field.subfields if pair[0].islower() or pair[0] in "239R")
    return [heading._replace(field=str(field._replace(subfields=kept))) for heading in found]


def _as_marc21(field: Field) -> Field:
    tag, own = _FIELDS[field.tag]
    codes = {pair[0]: pair[1] for pair in f"{_COMMON} {own}".split()}
    words = field.all("ajxyz")
    pairs: list[tuple[str, str]] = []
    for code, text in field.subfields:
        if tag == "600" and code == "b" and pairs and pairs[-1][0] == "a":  # the forenames
            pairs[-1] = "a", f"{pairs[-1][1].rstrip(', ')}, {text}"
        elif code == "2":
            pairs.append((code, _SYSTEMS.get(text.strip().lower(), text)))
        elif code == "3":  # A bare number does not say whose it is, so words count for more.
            number = "" if words else f"({field.first('2') or 'local'}){text}"
            if len(words) < 2 and (id := schemes.identifier(text) or number):
                pairs.append(("0", id))
        elif code in codes and not (field.tag in _CLASSES and code in "xyz"):
            pairs.append((codes[code], text.strip("()") if codes[code] == "g" else text))
    if field.tag == "601" and field.indicators.startswith("1"):
        tag = "611"
    return Field(tag, {"082": "04", "080": "  ", "084": "  "}.get(tag, " 7"), tuple(pairs))


def field_for(term: Term) -> Field:
    """The field as the training records had it, or else as MARC 21 would have it."""
    if term.field and term.field.tag.startswith(UNIMARC):
        indicators = term.field.indicators.ljust(2)[:2]
        return Field(term.field.tag.removeprefix(UNIMARC), indicators, term.field.subfields)
    field = marc21.field_for(term)
    is_family = field.tag == "600" and field.indicators[0] == "3"
    tag = "602" if is_family else _FROM_MARC21.get(field.tag, "606")
    if tag == "600" and field.all("t"):
        tag, field = "604", _name_and_title(field)
    codes = {pair[1]: pair[0] for pair in f"{_COMMON} {_FIELDS[tag][1]}".split()}
    ids = [(codes[code], text) for code, text in field.subfields if code in "01"]
    words: list[tuple[str, str]] = []
    for code, text in field.subfields:
        if tag == "600" and code == "a" and ", " in text.rstrip(", "):
            words += zip("ab", text.split(", ", 1), strict=True)
        elif code in codes and code not in "012":
            words.append((codes[code], text))
        elif code.isalpha() and words:  # UNIMARC has no subfield of its own for it.
            words[-1] = words[-1][0], f"{words[-1][1]} {text}"
    system = field.first("2")
    if tag not in _CLASSES and not system and (found := marc21.headings(field)):
        system = "" if found[0].scheme in (*schemes.VAGUE, "uncontrolled") else found[0].scheme
    system = {theirs: ours for ours, theirs in _SYSTEMS.items()}.get(system, system)
    words = [(code, _unpunctuated(text)) for code, text in words]
    subfields = *ids, *words, *[(codes["2"], system)] * bool(system)
    return Field(tag, _indicators(tag, field), subfields)


def _name_and_title(field: Field) -> Field:
    name = list(takewhile(lambda pair: pair[0] != "t", field.subfields))
    words = " ".join(text for code, text in name if code.isalpha())
    return field._replace(subfields=(("a", words), *field.subfields[len(name) :]))


def _unpunctuated(text: str) -> str:
    """UNIMARC leaves the punctuation between subfields to the program that shows them."""
    return re.sub(r"(?<=[^\W_]{2})\.$|\s*[,:;]$", "", text)


def _indicators(tag: str, field: Field) -> str:
    """They tell a surname from a forename, and a meeting from a body."""
    order = field.indicators[0]
    if tag == "601":
        return ("1" if field.tag == "611" else "0") + order
    return {"600": " " + order, "610": "0 "}.get(tag, "  ")


def evident_encoding(data: bytes) -> str:
    """UTF-8, if the bytes show it. Field 100 often names an encoding that a system once used."""
    return "utf-8" * (not data.isascii() and data.decode(errors="ignore").encode() == data)


class Bibliographic(Record):
    """A bibliographic record of UNIMARC. `encoding` is that of the file, if it is known."""

    field_for = field_for

    def __init__(self, marc: MarcRecord, encoding: str, is_named: bool) -> None:
        marc21.check_kind(marc)
        self._marc, self.data, tags = marc, marc.data, marc.tags
        codes = "".join(text for code, text in self._first("100").subfields if code == "a")
        if not is_named:
            encoding = (encoding * self.data.isascii()) or evident_encoding(self.data)
        marc.read_as(encoding or (iso5426.NAME if codes[26:30] in ("0103", "03  ") else "utf-8"))
        self.id = marc.first_control("001").strip()
        self.title = " : ".join(self._first("200").all("aehi"))
        dates = (self._first(tag).first("d") for tag in ("214", "210"))
        self.year = year_in(codes[9:13]) or year_in(" ".join(dates))
        self.language = description.joined(self._first("101").all("a"))
        names = (self._field(p, exact=False) for p, tag in enumerate(tags) if tag in _NAMES)
        self.creator = description.joined(_name(name) for name in names if not name.all("5"))
        fields = {p: _keyed(self._field(p)) for p, tag in enumerate(tags) if tag in _FIELDS}
        notes = [p for p, tag in enumerate(tags) if tag == _NOTE]
        self.subjects, self._notes = marks.with_notes(
            [(Subject(field.key, place), field) for place, field in fields.items()],
            {place: self._field(place, exact=False).first("a") for place in notes},
        )

    def _first(self, tag: str) -> Field:
        return Field.parse(self._marc.first_line(tag))

    def _field(self, place: int, exact: bool = True) -> Field:
        return Field.parse(self._marc.line(place, exact))

    def edited(self, edit: Edit) -> bytes:
        """A new field follows those whose tags are not higher, and gets a note of its own."""
        tags = self._marc.tags
        fields = list(edit.fields)
        notes = marks.notes(list(map(_keyed, fields)), [c for _, c in edit.added], edit.final)
        fields += (Field(_NOTE, "  ", (("a", note),)) for note in notes)
        fields += self._stamps(edit.stamp)
        gone = edit.removed | {self._notes[place] for place in edit.removed & self._notes.keys()}
        gone |= {place for place, tag in enumerate(tags) if tag == "005" and edit.stamp.time}
        return self._marc.rebuilt(gone, by_place(fields, tags))

    def _stamps(self, stamp: Stamp) -> list[Field]:
        """The new 005, and an 801 for the modifying agency unless it is the last one already."""
        fields = [marc21.time_stamp(stamp)] * stamp.time
        if not stamp.agency:
            return fields
        country = tuple(("a", code) for code in re.findall("^([A-Z]{2})-", stamp.agency))
        source = Field("801", " 2", (*country, ("b", stamp.agency), ("c", stamp.day)))
        old = [self._field(p, exact=False) for p, tag in enumerate(self._marc.tags) if tag == "801"]
        return fields + [source] * (old[-1:] != [source])


def _keyed(field: Field) -> Field:
    return Field(UNIMARC + field.tag, field.indicators, field.subfields)


def _name(field: Field) -> str:
    return ", ".join(text.rstrip(",") for text in field.all("abf" if field.tag < "710" else "ab"))
