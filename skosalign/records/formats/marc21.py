"""What a MARC 21 record means in any syntax: its subjects, who made them, and how they change."""

import re
from collections.abc import Iterable, Mapping
from itertools import count, takewhile

from skosalign.core.errors import SkosalignError
from skosalign.core.vocabulary import Concept
from skosalign.io.fields import MARK, TEXT, Field, MarcRecord, values_in
from skosalign.records import description, marks
from skosalign.records.batch import (
    DELETED,
    FINAL,
    MAKER,
    NOT_BIBLIOGRAPHIC,
    Origin,
    PassedOver,
    Stamp,
    Subject,
    year_in,
)
from skosalign.records.formats.stream import Edit, Record, confidence_in
from skosalign.vocabularies import notations, schemes
from skosalign.vocabularies.headings import DASH, MAIN, UNCODED, Heading, Term, identifiers, tidy

TOPIC, PERSON, PLACE = "650", "600", "651"
#: The letters for the kinds of GND record, as in MARC's 689 `$D` and PICA's "Tg".
BY_LETTER = {"p": PERSON, "b": "610", "f": "611", "u": "630", "z": "648", "g": PLACE}
#: What kind of thing a heading with each tag is, and a subdivision with each code.
FACETS = {
    mark: facet
    for facet, marks in {
        "topic": "650 647 x",
        "name": "600 610 611 630",
        "place": "651 662 z",
        "period": "648 y",
        "genre": "655 v",
    }.items()
    for mark in marks.split()
}
_ONTOLOGY = re.compile(
    r"https?://(?:www\.loc\.gov/mads/rdf/v1#|d-nb\.info/standards/elementset/gnd#"
    r"|id\.nlm\.nih\.gov/mesh/vocab#"
    r"|schema\.org/|xmlns\.com/foaf/0\.1/|id\.worldcat\.org/fast/ontology/1\.0/#facet-)(\w+)"
)
#: Classes of MADS, the GND, MeSH, schema.org and FOAF, and facets of FAST. A concept of two kinds
#: takes the first, as a state does, which is a body too.
_CLASSES = {
    PLACE: "Geographic HierarchicalGeographic Area City CitySection Continent Country County "
    "ExtraterrestrialArea Island Province Region State Territory Place PlaceOrGeographicName "
    "MemberState TerritorialCorporateBodyOrAdministrativeUnit AdministrativeUnit FictivePlace "
    "NaturalGeographicUnit BuildingOrMemorial WayBorderOrLine ReligiousTerritory "
    "ExtraterrestrialTerritory NameOfSmallGeographicUnitLyingWithinAnotherGeographicUnit "
    "GeographicalDescriptor",
    PERSON: "PersonalName Personal Person DifferentiatedPerson UndifferentiatedPerson Pseudonym "
    "CollectivePseudonym RoyalOrMemberOfARoyalHouse LiteraryOrLegendaryCharacter Gods Spirits "
    "Family FamilyName",
    "610": "CorporateName Corporate Organization CorporateBody OrganOfCorporateBody Company "
    "MusicalCorporateBody ReligiousCorporateBody ReligiousAdministrativeUnit ProjectOrProgram "
    "FictiveCorporateBody",
    "611": "ConferenceName Meeting ConferenceOrEvent SeriesOfConferenceOrEvent",
    "630": "Title Work MusicalWork VersionOfAMusicalWork Manuscript CollectiveManuscript "
    "Expression Collection ProvenanceCharacteristic",
    "647": "Event",
    "648": "Temporal Chronological",
    "655": "GenreForm FormGenre PublicationType",
    "656": "Occupation",
}
#: Vocabularies of one kind, by their code or by how their IRIs or that of their scheme begin.
_WHOLE = {
    PLACE: r"tgn$|https?://(vocab\.getty\.edu/tgn/|sws\.geonames\.org/|www\.yso\.fi/onto/yso/places)",
    "655": r"(lcgft|gsafd|gnd-content|rvmgf|slm)$|https?://id\.loc\.gov/authorities/genreForms/",
}
_CLASS_TAGS = {"050": "lcc", "080": "udc", "082": "ddc", "083": "ddc", "084": ""}
#: Begins a Dewey number from an add table, which means nothing without its base number.
_ADD_TABLE = "+"
#: These and the marks for biography, easy books and fiction say where to shelve the item.
_MARK = re.compile(r"\+|[\[(]?(92|B|E|F|Fic|FIC|jB|j92)[\])]?\.?$")
#: The number of the series, which stands before that of the item itself.
_OF_SERIES = re.compile(r"\d ?s$")
_IN_083 = re.compile(r"(?:T(\w+) )?([\d.]+)(?:-([\d.]+))?")
TAGS = frozenset((*_CLASS_TAGS, *map(str, range(600, 700))))
_THESAURI = {"0": "lcsh", "1": "lcshac", "2": "mesh", "3": "nal", "5": "cash", "6": "rvm"}
#: In these, the second indicator names the thesaurus.
_INDICATING = frozenset(("600", "610", "611", "630", "647", "648", "650", "651", "655"))
#: 689 holds the links of a German subject chain; `$D` says what each is.
_CHAIN = "689"
#: A link that is no GND record has `$A` instead: a period, a form or a place.
_FREE_LINKS = {"z": "648", "f": "655", "g": PLACE}
_FAMILY = re.compile(r"(?i)[ (](famil(y|ie|le)|dynast(y|ie)|clan)\b")
#: The first indicator: a name in direct order, or no article to skip.
_FIRST = {"610": "2", "611": "2", "630": "0"}
_LIFE = re.compile(r"(.+,) (\d{3,4}\??-\d{0,4}\??)")
_PERIOD = re.compile(r"\b\d{3,4}(-\d{0,4})?( B\.C\.)?$|^\d+(st|nd|rd|th) century")
_NAMES = frozenset(("100", "110", "111", "700", "710", "711", "720"))
_SUBDIVISIONS = "vxyz"
#: In these, `$c` is the code of a facet, and each `$a` and `$b` a term of its own.
_FACETED = ("654", "655")
_KEYWORDS = "653"
#: An 880 is the field that its `$6` names, in another script.
_SCRIPT = "880"
_LINKAGE = re.compile(r"\s*(\d{3})-(\d+)")
#: In a subject's key, a subfield with this code has a part of the heading in the other script.
_TWIN = "="
_PROVENANCE = "883"
#: Begins the `$u` of our 883, which ends in the check value.
_CHECK = "urn:skosalign:check:"
#: Older records run several codes together, as in "engfre".
_LANGUAGE = re.compile(r"[a-z]{2,3}")
_LINK = re.compile(r"\s*(\d{1,9})")
#: Leader position 06 of community information, holdings, classification and authority records.
_OTHER_TYPES = frozenset("quvxywz")
_OTHER_TYPE_NAMES = ("Authority", "Holdings", "Classification", "Community")


def tag_of(concept: Concept, code: str = "") -> str:
    """Empty for a topic, and where nothing tells. `code` is that of the vocabulary."""
    groups = concept.types + concept.schemes
    classes = {found[1] for group in groups if (found := _ONTOLOGY.fullmatch(group))}
    for tag, names in _CLASSES.items() if classes else ():
        if not classes.isdisjoint(names.split()):
            return tag
    names_it = code, concept.iri, *concept.schemes
    return next((tag for tag, p in _WHOLE.items() if any(re.match(p, n) for n in names_it)), "")


def form_of(concept: Concept) -> Field | None:
    """What the vocabulary says of the heading's first indicator, subfields and control number."""
    form = Field.parse(concept.headings[0]) if concept.headings else Field("150", "  ", ())
    if any(kind.endswith(("#Family", "#FamilyName")) for kind in concept.types):
        form = form._replace(tag="100", indicators="3 ")
    number = schemes.in_words(concept.iri)
    if schemes.number(number) and not number.startswith("(local)"):
        form = form._replace(subfields=(*form.subfields, ("0", number)))
    return form if form.subfields or form.tag == "100" else None


def form_in(field: Field | None) -> Field | None:
    """The form that `with_tags` has noted."""
    return Field.parse(field.first("h")) if field and field.tag == TEXT and field.all("h") else None


def tag_in(field: Field | None) -> str:
    """The tag that a field of another format implies, such as PICA's link to a GND record."""
    if field is None:
        return ""
    return field.first("k") if field.tag == TEXT else BY_LETTER.get(field.first("V")[1:2], "")


def with_tags(fields: Mapping[str, str], concepts: Iterable[Concept]) -> dict[str, str]:
    """The fields of an alignment with the tags, for use without the vocabulary."""
    fields = dict(fields)
    for concept in concepts:
        tag, form = tag_of(concept), form_of(concept)
        if (tag or form) and (field := Field.parse(fields.get(concept.iri, TEXT))).tag == TEXT:
            noted = ("k", tag), ("h", str(form or ""))
            fields[concept.iri] = str(Field.text(*field.subfields, *noted))
    return fields


def headings(field: Field) -> list[Heading]:
    """The heading in a 6XX field, the keywords in a 653, or the notations in a field of classes."""
    if field.tag in _CLASS_TAGS:
        return _classes(field)
    if field.tag == _KEYWORDS and len(keywords := field.all("a")) > 1:
        each = (field._replace(subfields=(("a", keyword),)) for keyword in keywords)
        return [heading for one in each for heading in headings(one)]
    ids, things = identifiers(field.all("0")), identifiers(field.all("1"))
    if field.tag == _CHAIN:
        field = _unchained(field, ids)
    relator = "j" if field.tag == "611" else "e"
    words = [(c, value) for c, value in field.subfields if c.islower() and c not in (relator, "w")]
    parts, roles = _parts(words, field.tag in _FACETED)
    if field.tag == "655":  # A genre is the form subdivision with its words, if there is one.
        roles = roles.replace(MAIN, UNCODED)
    # The comma before a relator goes with it.
    last = {(code, value): (code, value.rstrip(", ")) for code, value in words[-1:]}
    kept = tuple(last.get(p, p) for p in field.subfields if p in words or p[0] in "012")
    line = str(field._replace(subfields=kept))
    heading = Heading(_scheme(field), parts, ids, things, field=line, kind=field.tag, roles=roles)
    heading = heading._replace(twin=tuple(field.all(_TWIN)))
    return [heading.unlinked() if len(parts) > 1 and _links_parts(field, ids) else heading]


def _parts(words: list[tuple[str, str]], is_faceted: bool) -> tuple[tuple[str, ...], str]:
    """The main term and the subdivisions, and the role of each."""
    texts, roles = [""], [MAIN]
    for code, value in words:
        if is_faceted and code == "c":
            continue
        if code in _SUBDIVISIONS or code == "a" or (is_faceted and code == "b"):
            texts.append("")
            roles.append(code if code in _SUBDIVISIONS else MAIN)
        texts[-1] += f" ({value})" if code == "g" else f" {value}"
    found = [(part, role) for text, role in zip(texts, roles, strict=True) for part in tidy(text)]
    return tuple(part for part, _ in found), "".join(role for _, role in found)


def _links_parts(field: Field, ids: tuple[str, ...]) -> bool:
    """Whether a `$0` stands between the parts of a heading, or each part has its own."""
    own = [id for id in ids if schemes.of(id) == _scheme(field)]
    codes = "".join(code for code, _ in field.subfields)
    return len(own) > 1 or bool(ids and re.search(f"a.*0.*[{_SUBDIVISIONS}]", codes))


def _scheme(field: Field) -> str:
    if field.tag == _KEYWORDS:
        return "uncontrolled"
    if field.tag in _INDICATING and field.indicators[1:] in _THESAURI:
        return _THESAURI[field.indicators[1:]]
    return _source_code(field) or ("local" if field.tag.startswith("69") else "unspecified")


def _source_code(field: Field) -> str:
    return schemes.code(field.first("2"))


def _unchained(field: Field, ids: tuple[str, ...]) -> Field:
    """A link as a field of its own, since its indicators only give its place in one chain."""
    tag = BY_LETTER.get(field.first("D")) or _FREE_LINKS.get(field.first("A"), TOPIC)
    is_territory = tag == PLACE
    if tag == "630" and field.all("t"):  # A work is entered under its maker, if it has one.
        tag = _maker(field)
        subfields = tuple(
            ("a" if p[0] == "t" and tag == "630" else p[0], p[1]) for p in field.subfields
        )
        field = field._replace(subfields=subfields)
    elif is_territory and field.all("bt"):
        tag = "610"
    first = "1" if is_territory and tag == "610" else _first_indicator(tag, field.subfields)
    is_gnd = not field.first("2") and "gnd" in map(schemes.of, ids)
    return Field(tag, first + "7", field.subfields + (("2", "gnd"),) * is_gnd)


def _maker(work: Field) -> str:
    """The tag for the name before a title. A chain does not say what kind of name it is."""
    name = work._replace(subfields=tuple(takewhile(lambda pair: pair[0] != "t", work.subfields)))
    if not name.all("a"):
        return "630"
    return PERSON if name.all("cd") or "," in name.first("a") else "610"


def _first_indicator(tag: str, subfields: Iterable[tuple[str, str]]) -> str:
    """Tells a family, a forename and a surname apart. Other tags have one usual value."""
    words = Field(tag, "", tuple(subfields))
    if tag != PERSON:
        return _FIRST.get(tag, " ")
    if _FAMILY.search(" ".join(words.all("ac"))):
        return "3"
    return "1" if "," in words.first("a").rstrip(",") and not words.all("b") else "0"


def _classes(field: Field) -> list[Heading]:
    """Text that is no class stays as it is, so that it can be reported."""
    scheme = _CLASS_TAGS[field.tag] or _source_code(field) or "unspecified"
    if scheme == "ddc" and "sdnb" in field.first("2").lower():
        scheme = "sdnb"  # the DNB's subject groups, which only look like Dewey numbers
    numbers = _numbers(field, scheme)
    shared = "2" + "0" * (len(field.all("a")) < 2)
    ids = identifiers(field.all("0")) if "0" in shared else ()
    rest = tuple(pair for pair in field.subfields if pair[0] in shared)
    found = []
    for text in numbers if field.all("a") else [""]:
        number = notations.class_in(text, scheme) or text
        own = number_subfields(number, field.tag)
        if field.tag == "080" and field.all("x"):
            own = tuple((code, value.strip()) for code, value in field.subfields if code in "ax")
        form = Field(field.tag, _indicators(field), own + rest)
        found.append(Heading(scheme, tidy(number), ids, is_notation=True, field=str(form)))
    return found


def _numbers(field: Field, scheme: str) -> list[str]:
    """Each `$a`, with the auxiliaries, the table or the end of a span that belong to it."""
    numbers: list[str] = []
    table = ""
    for code, value in field.subfields:
        if not (value := value.strip()):
            continue
        if field.tag == "083" and code in "zy":
            table = f"T{value} " if code == "z" else _ADD_TABLE
        elif code == "a":
            numbers.append(table + value)
            table = ""
        elif numbers and (field.tag, code) in (("080", "x"), ("083", "c")):
            numbers[-1] += "-" * (code == "c") + value
    if table and len(numbers) == 1 and not numbers[0].startswith("T"):
        numbers[0] = table + numbers[0]  # the table was put last, against the rules
    if scheme != "ddc":
        return numbers
    own = [n for place, n in enumerate(numbers) if not (_MARK.match(n) or (place and n == "920"))]
    return [number for number in own if not _OF_SERIES.search(number)] or own


def number_subfields(number: str, tag: str) -> tuple[tuple[str, str], ...]:
    """A class in subfields. In 083, the table goes before its number and a span ends in `$c`."""
    if tag != "083" or not (found := _IN_083.fullmatch(number)):
        return (("a", number),)
    return tuple((code, value) for code, value in zip("zac", found.groups(), strict=True) if value)


def _indicators(field: Field) -> str:
    """Only the Library of Congress may say that it assigned a number."""
    return {"050": " 4", "082": field.indicators[:1] + "4"}.get(field.tag, field.indicators)


def field_for(term: Term) -> Field:
    """The field as the training records had it, or else one made of the label or notation."""
    link: tuple[tuple[str, str], ...] = (("0", term.iri),) if term.iri else ()
    if (field := term.field) and field.tag in TAGS:
        identified = field.all("01") or field.tag in _CLASS_TAGS
        if field.tag == "083":  # Earlier releases stored the table after its number.
            ordered = sorted(field.subfields, key=lambda pair: pair[0] != "z")
            field = field._replace(subfields=tuple(ordered))
        field = field._replace(indicators=field.indicators.ljust(2)[:2])
        if identified or not link:
            return field
        return term.styled(field._replace(subfields=field.subfields + link))
    code = "bkl" if term.scheme == "bk" else term.scheme
    source = (("2", code),) if code and not schemes.is_prefix(code) else ()
    if term.scheme in schemes.CLASSIFICATIONS:
        if not term.notation:
            raise SkosalignError(f"the notation of {term.iri} is not known; give --target")
        if term.scheme == "ddc" and len(parts := number_subfields(term.notation, "083")) > 1:
            return Field("083", "0 ", parts)
        number = (("a", term.notation),)
        own = {"lcc": ("050", " 4"), "udc": ("080", "  "), "ddc": ("082", "04")}.get(term.scheme)
        return Field(*own, number) if own else Field("084", "  ", number + link + source)
    if not term.label:
        raise SkosalignError(f"the label of {term.iri} is not known; give --target")
    tag = term.tag if term.tag in TAGS else TOPIC
    words = _words(term.label, tag, code)
    first = _first_indicator(tag, words)
    if form := term.form:
        stated = tuple(pair for pair in form.subfields if pair[0] != "0")
        if form.all("a") and _letters(text for _, text in stated) == _letters([term.label]):
            words = stated
        first = form.indicators[tag == "630"].strip() or first
        link = link or tuple(("0", number) for number in form.all("0"))
    for indicator, thesaurus in _THESAURI.items():
        if thesaurus == code and tag in _INDICATING:
            return term.styled(Field(tag, first + indicator, words + link))
    return term.styled(Field(tag, first + ("7" if source else "4"), words + link + source))


def _letters(texts: Iterable[str]) -> str:
    return re.sub(r"\W", "", "".join(texts))


def _words(label: str, tag: str, code: str) -> tuple[tuple[str, str], ...]:
    """A label tells only which subdivisions are periods. In FAST, those of a place are places."""
    main, *others = (part.strip() for part in label.split(DASH))
    life = _LIFE.fullmatch(main) if tag == PERSON else None
    head = (("a", life[1]), ("d", life[2])) if life else (("a", main),)
    usual = "z" if (tag, code) == (PLACE, "fast") else "x"
    return (*head, *(("y" if _PERIOD.search(other) else usual, other) for other in others))


def check_kind(marc: MarcRecord) -> None:
    """Raise `PassedOver` unless this is a live bibliographic record."""
    if marc.type in _OTHER_TYPE_NAMES or marc.leader[6:7] in _OTHER_TYPES:
        raise PassedOver(NOT_BIBLIOGRAPHIC)
    if marc.leader[5:6] == "d":
        raise PassedOver(DELETED)


def time_stamp(stamp: Stamp) -> Field:
    return Field.control("005", f"{stamp.at}.0")


def _name(line: str) -> str:
    """A name with `$5` belongs to one copy, as that of a former owner does."""
    if "$5" in line and values_in(line, "5"):
        return ""
    return " ".join(values_in(line, "abcdq" if line[1] == "0" else "ab"))


class Bibliographic(Record):
    """A bibliographic record of MARC 21, in any syntax."""

    field_for = field_for

    def __init__(self, marc: MarcRecord) -> None:
        self._marc, self.tags = marc, marc.tags
        check_kind(marc)
        marc.check_encoding()
        self.data = marc.data
        self._read()

    def _read(self) -> None:
        """Find the id, the description and the subjects."""
        marc, tags = self._marc, self.tags
        control, first, line = marc.first_control, marc.first_line, marc.line
        self.id, self.agency, codes = control("001").strip(), control("003").strip(), control("008")
        self.title = " ".join(values_in(first("245"), "abnp"))
        names = [_name(line(place, False)) for place, tag in enumerate(tags) if tag in _NAMES]
        self.creator, self.language = description.joined(names), codes[35:38].strip()
        if "041" in tags:
            others = _LANGUAGE.findall(" ".join(values_in(first("041"), "a")))
            self.language = description.joined([self.language, *others])
        self.year = year_in(codes[7:11]) or year_in(
            " ".join(Field.parse(first(tag)).first("c") for tag in ("264", "260"))
        )
        self.subjects = [Subject(MARK + line(p), p) for p, tag in enumerate(tags) if tag in TAGS]
        if _SCRIPT in tags:
            self._read_scripts()
        if _PROVENANCE in tags:
            self._read_provenance()

    def _read_scripts(self) -> None:
        """An 880 is the twin of its partner. It is a subject if it has none in its vocabulary."""
        fields = (Field.parse(subject.key) for subject in self.subjects)
        partners = {
            (field.tag, int(link[2])): (number, field)
            for number, field in enumerate(fields)
            if (link := _LINKAGE.match(field.first("6"))) and int(link[2])
        }
        for place in (p for p, tag in enumerate(self.tags) if tag == _SCRIPT):
            field = Field.parse(self._marc.line(place, exact=False))
            if not (link := _LINKAGE.match(field.first("6"))) or link[1] not in TAGS:
                continue
            field = field._replace(tag=link[1])
            number, partner = partners.get((link[1], int(link[2])), (0, None))
            if partner is None or _scheme(field) not in (_scheme(partner), *schemes.VAGUE):
                self.subjects.append(Subject(field.key, place))
            elif twin := headings(field):
                more = [(_TWIN, part) for part in twin[0].parts]
                more += [("0", id) for id in field.all("0") if not partner.all("0")]
                key = partner._replace(subfields=(*partner.subfields, *more)).key
                self.subjects[number] = self.subjects[number]._replace(key=key)

    def _linked(self) -> dict[int, set[int]]:
        """The places of the fields that share each link number."""
        linked: dict[int, set[int]] = {}
        for place, link in self._marc.links():
            if number := _LINK.match(link):
                linked.setdefault(int(number[1]), set()).add(place)
        return linked

    def _read_provenance(self) -> None:
        """Find who made each subject, from the 883 fields."""
        subjects, linked = {one.place: one for one in self.subjects}, self._linked().values()
        marked, gone = {}, []
        for place in (p for p, tag in enumerate(self.tags) if tag == _PROVENANCE):
            note = Field.parse(self._marc.line(place, exact=False))
            if note.indicators.startswith("2"):  # "not machine-generated"
                continue
            origin, confidence = Origin.of_maker(note.first("a")), confidence_in(note.first("c"))
            check = note.first("u").partition(_CHECK)[2]
            noted = [p for places in linked if place in places for p in places if p in subjects]
            gone += [marks.gone(place)] * (origin.is_ours and not noted)
            for p in noted:
                subjects[p] = subjects[p]._replace(origin=origin, confidence=confidence)
                if origin.is_ours:
                    marked[p] = marks.Marked(subjects[p], Field.parse(subjects[p].key), check)
        subjects |= {one.place: one for one in marks.examined(list(marked.values()))}
        self.subjects = [*subjects.values(), *gone]

    def edited(self, edit: Edit) -> bytes:
        """Each new field gets an 883 of its own, and an 883 goes with the last of its fields."""
        linked = self._linked()
        gone = edit.removed | self._orphans(linked, edit.removed) if edit.removed else set()
        free = (number for number in count(1) if number not in linked or linked[number] <= gone)
        maker, day = ("a", FINAL if edit.final else MAKER), ("d", edit.stamp.day)
        added = zip(edit.fields, edit.added, marks.of_fields(edit.fields), strict=True)
        subjects, notes = [], []
        for field, (_, confidence), check in sorted(added, key=lambda one: one[0].tag):
            link = ("8", f"{next(free)}\\p")
            subjects.append(Field(field.tag, field.indicators, (link, *field.subfields)))
            note = link, maker, ("c", f"{confidence:.3f}"), day, ("u", _CHECK + check)
            notes.append(Field(_PROVENANCE, "0 ", note))
        new: dict[int, list[Field]] = {}
        place, kind = 0, ""
        for field in subjects + notes:
            if kind != (kind := "6" if field.tag[0] == "6" else field.tag):
                place = self._place_for(field.tag)
            new.setdefault(place, []).append(field)
        for field in reversed(self._stamps(edit.stamp)):
            if field.tag in self.tags:
                gone.add(place := self.tags.index(field.tag))
                new.setdefault(place, []).append(field)
            else:
                new.setdefault(self._place_for(field.tag), []).insert(0, field)
        return self._marc.rebuilt(gone, new)

    def _orphans(self, linked: dict[int, set[int]], removed: set[int]) -> set[int]:
        """The places of the 883 fields that lose the last of their fields."""
        groups = [
            ({p for p in places if self.tags[p] == _PROVENANCE}, places)
            for places in linked.values()
        ]
        touched = {p for notes, places in groups if places & removed for p in notes}
        return touched - {p for notes, places in groups if places - notes - removed for p in notes}

    def _stamps(self, stamp: Stamp) -> list[Field]:
        """The new 005 and 040. An agency that made the last change too is not named again."""
        fields = [time_stamp(stamp)] * stamp.time
        if stamp.agency:
            line = self._marc.line(self.tags.index("040")) if "040" in self.tags else "040 ##"
            old = Field.parse(line)
            if old.all("d")[-1:] != [stamp.agency]:
                subfields = *old.subfields, ("d", stamp.agency)
                fields.append(Field("040", old.indicators.ljust(2), subfields))
        return fields

    def _place_for(self, new: str) -> int:
        """Headings follow those that are there, as the first is taken for the main subject."""
        tags = self.tags
        for place in range(len(tags), 0, -1) if new[0] == "6" else ():
            if tags[place - 1][0] == "6":
                return place
        return next((place for place, tag in enumerate(tags) if tag > new), len(tags))
