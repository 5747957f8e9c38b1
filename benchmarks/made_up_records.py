"""Made-up records with a title, a creator, a language and a year, in each format of records.

Their subjects are those of generated.py, and their labels those of made_up_vocabularies.py.
"""

import io
import json
import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import generated
import openpyxl
import polars as pl
import pyoxigraph
from made_up_vocabularies import iso2709, terms

SOURCES = 2_000
DCT, DC = "http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/"


class Book(NamedTuple):
    """The `subjects` are triples of the side (0 or 1), an IRI and a label."""

    number: int
    title: str
    creator: str
    year: int
    subjects: list[tuple[int, str, str]]

    @property
    def iri(self) -> str:
        return f"https://example.org/books/{self.number}"

    def iris(self, side: int) -> list[str]:
        return [iri for own, iri, _ in self.subjects if own == side]


def books(count: int, is_training: bool) -> Iterator[Book]:
    """Only those for training have target subjects."""
    with TemporaryDirectory() as folder:
        generated.write(path := Path(folder, "subjects.tsv"), count, SOURCES, int(is_training))
        rows = pl.read_csv(path, separator="\t").rows()
    labels, chance = [term.label for term in terms(20_011)], random.Random(is_training)
    for number, (_, *cells) in enumerate(rows):
        subjects = [
            (side, iri, labels[(int(iri.rpartition("/")[2]) + side) % len(labels)])
            for side, cell in enumerate(cells)
            for iri in cell.split()[:20]
        ]
        title = " ".join([subjects[0][2], *chance.choices(labels, k=2)]).capitalize()
        creator = chance.choice(labels).title().replace(" ", ", ")
        yield Book(number, title, creator, chance.randrange(1950, 2025), subjects)


COLUMNS = "record", "title", "creator", "year", "language", "source", "target"
DSPACE = "id,dc.title,dc.creator,dc.date.issued,dc.language.iso,dc.subject.kw,dc.subject.sth\n"
CODES = "kw", "sth"


def cells(b: Book, separator: str = " ") -> list[str]:
    subjects = (separator.join(b.iris(side)) for side in (0, 1))
    return [str(b.number), b.title, b.creator, str(b.year), "en", *subjects]


def quoted(texts: list[str]) -> str:
    return ",".join(f'"{text}"' if "," in text else text for text in texts) + "\n"


def marc21(b: Book) -> list[tuple[str, str]]:
    return [
        ("001", str(b.number)),
        ("008", f"250101s{b.year}    xx            000 0 eng d"),
        ("100", f"1 $a{b.creator}"),
        ("245", f"10$a{b.title}"),
        ("300", "  $a200 pages ;$c24 cm"),
        *(("650", f" 7$a{label}$2{CODES[side]}$0{iri}") for side, iri, label in b.subjects),
    ]


def unimarc(b: Book) -> list[tuple[str, str]]:
    return [
        ("001", str(b.number)),
        ("100", f"  $a20250101d{b.year}    u  y0engy50      ba"),
        ("101", "0 $aeng"),
        ("200", f"1 $a{b.title}"),
        *(("606", f"  $3{iri}$a{label}$2{CODES[side]}") for side, iri, label in b.subjects),
        ("700", f" 1$a{b.creator}"),
    ]


def pica(b: Book) -> list[tuple[str, str]]:
    """The source is the GND, and the target the STW."""
    return [
        ("002@", "$0Aau"),
        ("003@", f"$0{b.number:09}"),
        ("010@", "$aeng"),
        ("011@", f"$a{b.year}"),
        ("021A", f"$a{b.title}"),
        ("028A", f"$a{b.creator}"),
        *((("044K", "045D/00")[side], f"$a{label}") for side, _, label in b.subjects),
    ]


def subfields(text: str) -> list[tuple[str, str]]:
    return [(part[0], part[1:]) for part in text.split("$")[1:]]


def in_xml(text: str) -> str:
    return "".join(f'<subfield code="{code}">{value}</subfield>' for code, value in subfields(text))


LEADER = "00000nam a2200000   4500"


def binary(fields: list[tuple[str, str]]) -> str:
    return iso2709("nam", [(tag, text.replace("$", "\x1f")) for tag, text in fields])


def marc_json(b: Book) -> str:
    def content(text: str) -> dict:
        return {"ind1": text[0], "ind2": text[1], "subfields": [dict([s]) for s in subfields(text)]}

    fields = [{tag: text if tag < "010" else content(text)} for tag, text in marc21(b)]
    return json.dumps({"leader": LEADER, "fields": fields}) + "\n"


def mrk(b: Book) -> str:
    def blanks(tag: str, text: str) -> str:
        end = len(text) if tag < "010" else 2
        return text[:end].replace(" ", "\\") + text[end:]

    lines = (f"={tag}  {blanks(tag, text)}\n" for tag, text in marc21(b))
    return f"=LDR  {LEADER}\n{''.join(lines)}\n"


def aleph(b: Book) -> str:
    return "".join(
        f"{b.number:09} {tag}   L {text.replace(' ', '^')}\n"
        if not tag.isdigit() or tag < "010"
        else f"{b.number:09} {tag}{text[:2]} L {text[2:].replace('$', '$$')}\n"
        for tag, text in [("LDR", LEADER), *marc21(b)]
    )


def marc_lines(b: Book) -> str:
    def content(text: str) -> str:
        return text[:2] + "".join(f" ${code} {value}" for code, value in subfields(text))

    lines = (f"{tag} {text if tag < '010' else content(text)}\n" for tag, text in marc21(b))
    return f"{LEADER}\n{''.join(lines)}\n"


def pica_plain(b: Book) -> str:
    return "".join(f"{tag} {text}\n" for tag, text in pica(b)) + "\n"


def pica_xml(b: Book) -> str:
    fields = (f'<datafield tag="{tag}">{in_xml(text)}</datafield>\n' for tag, text in pica(b))
    return f"<record>{''.join(fields)}</record>\n"


def turtle(b: Book) -> str:
    subjects = ", ".join(f"<{iri}>" for _, iri, _ in b.subjects)
    return (
        f'<{b.iri}> dct:title "{b.title}" ; dct:creator "{b.creator}" ; dct:issued "{b.year}" ;\n'
        f' dct:language "en" ; dct:subject {subjects} .\n'
    )


def dublin_core(b: Book) -> str:
    texts = [("title", b.title), ("creator", b.creator), ("date", b.year), ("language", "en")]
    texts += [("subject", iri) for _, iri, _ in b.subjects]
    inner = "".join(f"<dc:{name}>{text}</dc:{name}>\n" for name, text in texts)
    spaces = f'xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="{DC}"'
    return (
        f"<record><header><identifier>oai:example.org:{b.number}</identifier></header>\n"
        f"<metadata><oai_dc:dc {spaces}>\n{inner}</oai_dc:dc></metadata></record>\n"
    )


def jskos(b: Book) -> str:
    item = {"uri": b.iri, "prefLabel": {"en": b.title}, "issued": str(b.year), "languages": ["en"]}
    item["creator"] = [{"prefLabel": {"en": b.creator}}]
    return json.dumps(item | {"subject": [{"uri": iri} for _, iri, _ in b.subjects]}) + "\n"


def annif(b: Book) -> str:
    return f"{b.title}\t{' '.join(f'<{iri}>' for _, iri, _ in b.subjects)}\n"


_OAI = '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>\n'
#: By the ending of its name: the beginning of a file, its records, and its end.
FORMATS = {
    "tsv": ("\t".join(COLUMNS) + "\n", lambda b: "\t".join(cells(b)) + "\n", ""),
    "csv": (quoted(COLUMNS), lambda b: quoted(cells(b)), ""),
    "dspace.csv": (DSPACE, lambda b: quoted(cells(b, "||")), ""),
    "mrc": ("", lambda b: binary(marc21(b)), ""),
    "marc.ndjson": ("", marc_json, ""),
    "mrk": ("", mrk, ""),
    "seq": ("", aleph, ""),
    "txt": ("", marc_lines, ""),
    "unimarc.mrc": ("", lambda b: binary(unimarc(b)), ""),
    "pica": ("", pica_plain, ""),
    "pica.xml": ('<collection xmlns="info:srw/schema/5/picaXML-v1.0">', pica_xml, "</collection>"),
    "ttl": (f"@prefix dct: <{DCT}> .\n", turtle, ""),
    "dc.xml": (_OAI, dublin_core, "</ListRecords></OAI-PMH>\n"),
    "ndjson": ("", jskos, ""),
    "annif.tsv": ("", annif, ""),
}
ENDINGS = *FORMATS, "xlsx", "rdf", "jsonld"


def write(path: Path, ending: str, some: list[Book]) -> None:
    """In the format that has one of the `ENDINGS`."""
    if ending == "xlsx":
        workbook = openpyxl.Workbook(write_only=True)
        sheet = workbook.create_sheet()
        for row in (COLUMNS, *map(cells, some)):
            sheet.append([cell or None for cell in row])
        workbook.save(path)
        return
    start, record, end = FORMATS.get(ending, FORMATS["ttl"])
    content = "".join([start, *map(record, some), end]).encode()
    if ending not in FORMATS:
        triples = pyoxigraph.parse(io.BytesIO(content), pyoxigraph.RdfFormat.TURTLE)
        syntax = pyoxigraph.RdfFormat.from_extension(ending)
        content = pyoxigraph.serialize(triples, format=syntax, prefixes={"dct": DCT})
    path.write_bytes(content)
