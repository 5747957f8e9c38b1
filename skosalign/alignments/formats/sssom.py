"""SSSOM/TSV: read also as a spreadsheet saves it, and written in the order of its schema."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from skosalign.alignments.formats.links import Links
from skosalign.core import iris, provenance
from skosalign.core.alignment import Alignment
from skosalign.core.errors import InputError, Notice
from skosalign.core.iris import CurieMap, is_iri
from skosalign.core.messages import excerpt
from skosalign.core.provenance import Justification
from skosalign.io import headers
from skosalign.io.checksums import BLANK_CHECKSUM, CHECKSUM, with_checksum
from skosalign.io.detect import Mappings
from skosalign.io.files import File, decode, read_bytes

_NO_CONCEPT = re.compile("property|literal|composed")
_GUARD = re.compile(r"^'(?=[=+\-@])")
SUFFIXES = (".tsv",)
#: What SSSOM prescribes where no licence is known.
NO_LICENCE = iris.SSSOM + "license/unspecified"
BUILT_IN = {
    "linkml": iris.LINKML,
    "owl": iris.OWL,
    "rdf": iris.RDF,
    "rdfs": iris.RDFS,
    "semapv": iris.SEMAPV,
    "skos": iris.SKOS,
    "sssom": iris.SSSOM,
    "xsd": iris.XSD,
}
_COLUMNS = (
    "subject_id",
    "subject_label",
    "predicate_id",
    "object_id",
    "object_label",
    "mapping_justification",
    "confidence",
)
_ORCID = "https://orcid.org/"
_ORCID_NUMBER = re.compile(r"(?i)(?:(?:https?://)?orcid\.org/|orcid:? ?)?((?:\d{4}-){3}\d{3}[\dX])")
#: A file that has one of these must state that it is of version 1.1.
_AFTER_1_0 = {
    Justification.BACKGROUND.curie,
    Justification.INVERSION.curie,
    Justification.RECORDS.curie,
    Justification.STRUCTURAL.curie,
}
_NOTHING = {iris.SSSOM + name for name in ("NoTermFound", "NoMapping")}


def holds_alignment(document: Mappings) -> bool:
    return document.format == "sssom"


def read(document: Mappings) -> Alignment:
    text, name = document.text, document.name
    lines = io.StringIO(text, newline=None).readlines()
    if (found := headers.of_sssom(lines)) is None:
        raise InputError(name, f"the header must have {', '.join(headers.SSSOM)}")
    position, separator = found
    above = [_unquoted(line, separator) for line in lines[:position]]
    meta = _metadata(above, name)
    prefixes = meta.get("curie_map") or {}
    if not isinstance(prefixes, dict) or not all(isinstance(v, str) for v in prefixes.values()):
        raise InputError(name, "the curie_map must give one namespace for each prefix")
    expand = cache(CurieMap(prefixes | BUILT_IN).expand)

    links = Links(name, _text(meta, "mapping_tool"))
    for line, row in _rows(lines, position, separator, name):
        _add(links, row, expand, line)

    def expanded(key: str) -> str:
        return expand(_text(meta, key)) or ""

    creators = [expand(one) or one for one in _text(meta, "creator_id").split("; ") if one]
    unended = [] if lines[-1].endswith("\n") else [f"{name}, line {len(lines)}"]
    return links.alignment(
        source=expanded("subject_source"),
        target=expanded("object_source"),
        title=_text(meta, "mapping_set_title"),
        creator="; ".join(filter(None, [_text(meta, "creator_label"), *creators])),
        licence=_text(meta, "license").replace(NO_LICENCE, ""),
        notices=Notice.of("Last lines with no line end, as in a file that was cut off", unended),
    )


def _unquoted(line: str, separator: str) -> str:
    """A spreadsheet pads the lines of metadata with empty cells, and may put quotes round them."""
    line = line.rstrip(separator + "\n ")
    line = line.removesuffix((separator + '""') * line.count(separator + '""'))
    return line[1:-1].replace('""', '"') if re.fullmatch('"#.*"', line) else line


def _metadata(above: list[str], name: str) -> dict[str, Any]:
    """From the lines above the header, or else from the YAML file beside the table."""
    import yaml

    text = "\n".join(line[1:] if line.startswith("#") else "" for line in above)
    if not text.strip():
        stem = re.sub(r"\.\w+(\.gz)?$", "", name)
        for beside in (stem + ".yml", stem + ".yaml"):
            if Path(beside).is_file():
                name, text = beside, decode(read_bytes(beside), beside)
    try:
        meta = yaml.load(text, yaml.BaseLoader) or {}  # which makes nothing but text of scalars
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"the metadata is not valid YAML: {getattr(error, 'problem', 'it is unreadable')}"
        raise InputError(name, problem, mark and mark.line + 1) from error
    return meta if isinstance(meta, dict) else {}


def _text(meta: Mapping[str, Any], key: str) -> str:
    values = meta.get(key, "")
    values = values if isinstance(values, list) else [values]
    return "; ".join(value for value in values if isinstance(value, str))


def _rows(
    lines: list[str], position: int, separator: str, name: str
) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.reader(lines[position:], delimiter=separator, strict=True, skipinitialspace=True)
    line = position + 1
    try:
        header = next(reader)
        titles = [headers.key(title) for title in header]
        if repeated := [title for title in titles if title and titles.count(title) > 1]:
            raise InputError(name, f'the header has two columns "{repeated[0]}"; rename one', line)
        line += 1
        for cells in reader:
            if "".join(cells[len(titles) :]).strip():
                raise InputError(
                    name, f"the row has more cells than the header's {len(titles)}", line
                )
            if "".join(cells).strip() and cells != header and not cells[0].startswith("#"):
                yield line, dict(zip(titles, map(str.strip, cells), strict=False))
            line = position + reader.line_num + 1
    except csv.Error as error:
        raise InputError(name, f"a quoted cell is broken ({error})", line) from error


def _add(
    links: Links, row: Mapping[str, str], expand: Callable[[str], str | None], line: int
) -> None:
    def iri(column: str) -> str:
        if not (curie := row.get(column, "")):
            return ""
        if (full := expand(curie)) is None:
            problem = f'the {column} "{excerpt(curie)}" needs a prefix that the curie_map declares'
            raise InputError(links.name, problem, line)
        return full

    if not all(map(row.__contains__, headers.SSSOM)):
        raise InputError(links.name, "the row ends too soon, as in a file that was cut off", line)
    left, property, right = map(iri, headers.SSSOM)
    modifier = row.get("predicate_modifier", "").lower()
    if modifier not in ("", "not"):
        raise InputError(links.name, 'the predicate_modifier must be "Not", or empty', line)
    kinds = row.get("subject_type", "") + row.get("object_type", "")
    if left in _NOTHING or right in _NOTHING:
        links.unmapped.append(right if left in _NOTHING else left)
    elif not (left and property and right) or _NO_CONCEPT.search(kinds):
        links.unsupported.append(f"{links.name}, line {line}")
    else:
        links.method = links.method or row.get("mapping_tool", "")
        links.add(
            f"<{left}>",
            property,
            f"<{right}>",
            confidence=row.get("confidence", ""),
            justification=row.get("mapping_justification", ""),
            negated=bool(modifier),
            line=line,
        )
        for concept, column in ((left, "subject_label"), (right, "object_label")):
            if label := row.get(column):
                links.labels[concept] = _GUARD.sub("", label)


def is_named(path: File) -> bool:
    """Whether the name is that of an SSSOM file."""
    return bool(re.search(r"(^|[._-])sssom\.tsv(\.gz)?$", Path(path).name.lower()))


def files(rules: Alignment, path: Path) -> dict[Path, Iterable[bytes]]:
    """The rules must have one concept on each side."""
    return {path: with_checksum(_lines(rules))}


def _creators(text: str) -> tuple[list[str], list[str]]:
    """The names and the IRIs of creators that are parted by semicolons. An ORCID is an IRI."""
    names, identifiers = [], []
    for creator in map(str.strip, text.split(";")):
        identifiers += [_ORCID + number.upper() for number in _ORCID_NUMBER.findall(creator)]
        if is_iri(rest := _ORCID_NUMBER.sub("", creator)):
            identifiers.append(rest)
        elif name := re.sub(r"\(\)|<>|\[\]", "", rest).strip(" ,"):
            names.append(name)
    return names, identifiers


def _lines(rules: Alignment) -> Iterator[str]:
    import yaml

    names, identifiers = _creators(rules.creator)
    orcids = {iri: iri.replace(_ORCID, "orcid:") for iri in identifiers if iri.startswith(_ORCID)}
    used = {*rules.source_concepts, *rules.target_concepts, *identifiers} - orcids.keys()
    prefixes, curies = iris.choose_curies(used, [*BUILT_IN, "orcid"])
    if orcids:
        prefixes, curies = prefixes | {"orcid": _ORCID}, curies | orcids

    @cache
    def named(concept: str) -> tuple[str, str]:
        # The apostrophe keeps a spreadsheet from running a label as a formula.
        return curies[concept], re.sub(r"^(?=[=+\-@].)", "'", rules.labels.get(concept, ""))

    rated = (rules.table["confidence"] < 1).any()
    rows = sorted(
        (
            *named(str(rule.left)),
            f"skos:{provenance.predicate(rule)}",
            *named(str(rule.right)),
            provenance.justification(rule, rules).curie,
            f"{share:f}".rstrip("0").removesuffix(".") if rated and share is not None else "",
        )
        for rule in rules
        for share in [provenance.confidence(rule)]
    )
    licensed = is_iri(rules.licence)
    meta = {
        "sssom_version": "1.1" * any(row[-2] in _AFTER_1_0 for row in rows),
        "curie_map": dict(sorted(prefixes.items())),
        "mapping_set_id": provenance.identifier(rules),
        "mapping_set_title": rules.title,
        "creator_id": [curies[iri] for iri in identifiers],
        "creator_label": names,
        "license": rules.licence if licensed else NO_LICENCE,
        "mapping_tool": provenance.tool(rules),
        "comment": "" if licensed or not rules.licence else f"Licence: {rules.licence}",
        "other": f"{CHECKSUM}={BLANK_CHECKSUM}",
    }
    meta = {key: value for key, value in meta.items() if value}
    text = yaml.safe_dump(meta, sort_keys=False, allow_unicode=True, width=2**20)
    yield from (f"#{line}\n" for line in text.splitlines())

    filled = [place for place in range(len(_COLUMNS)) if any(row[place] for row in rows)]
    table = io.StringIO()
    writer = csv.writer(table, delimiter="\t", lineterminator="\n")
    writer.writerows([row[place] for place in filled] for row in (_COLUMNS, *rows))
    yield table.getvalue()
