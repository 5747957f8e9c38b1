"""Reads SSSOM/TSV, also as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from skosalign.core.alignment import Alignment
from skosalign.core.problems import InputError, Notice
from skosalign.core.text import excerpt
from skosalign.formats import files, headers
from skosalign.formats.iris import mended
from skosalign.formats.links import Links
from skosalign.formats.sssom_writer import BUILT_IN, NO_LICENCE

#: Unless the file begins as ours do, the header must lie within so many characters.
_HEAD = 2**20
_NEEDED = ("subject_id", "predicate_id", "object_id")
_NOTHING = {BUILT_IN["sssom"] + name for name in ("NoTermFound", "NoMapping")}
_NO_CONCEPT = re.compile("property|literal|composed")


def read(text: str, name: str) -> Alignment | None:
    """The mappings, or None if the text has no header of SSSOM."""
    if not text.startswith("#curie_map") and not re.search("predicate[_ ]id", text[:_HEAD].lower()):
        return None
    lines = io.StringIO(text, newline=None).readlines()
    if (found := _header(lines)) is None:
        return None
    position, separator = found
    above = [_unquoted(line, separator) for line in lines[:position]]
    meta = _metadata(above, name)
    prefixes = meta.get("curie_map") or {}
    if not isinstance(prefixes, dict) or not all(isinstance(v, str) for v in prefixes.values()):
        raise InputError(name, "the curie_map must give one namespace for each prefix")
    prefixes = prefixes | BUILT_IN

    links = Links(name, _text(meta, "mapping_tool"))
    for line, row in _rows(lines, position, separator, name):
        _add(links, row, prefixes, line)

    def expanded(key: str) -> str:
        return _expand(_text(meta, key), prefixes) or _text(meta, key)

    unended = [] if lines[-1].endswith("\n") else [f"{name}, line {len(lines)}"]
    return links.alignment(
        source=_expand(_text(meta, "subject_source"), prefixes) or "",
        target=_expand(_text(meta, "object_source"), prefixes) or "",
        title=_text(meta, "mapping_set_title"),
        creator=_text(meta, "creator_label") or expanded("creator_id"),
        licence=_text(meta, "license").replace(NO_LICENCE, ""),
        notices=Notice.of("Last lines with no line end, as in a file that was cut off", unended),
    )


def _header(lines: list[str]) -> tuple[int, str] | None:
    for position, line in enumerate(lines):
        if "predicate" in line.lower() and not line.lstrip('" ').startswith("#"):
            for separator in "\t;,|":
                if {*_NEEDED} <= {headers.key(cell) for cell in line.split(separator, 1000)}:
                    return position, separator
    return None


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
                name, text = beside, files.decode(files.read_bytes(beside), beside)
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


def _expand(curie: str, prefixes: Mapping[str, str]) -> str | None:
    prefix, colon, rest = curie.partition(":")
    if colon and prefix in prefixes and not rest.startswith("//"):
        return mended(prefixes[prefix] + rest)
    return mended(curie) if rest.startswith("//") or prefix == "urn" else None


def _add(links: Links, row: Mapping[str, str], prefixes: Mapping[str, str], line: int) -> None:
    def iri(column: str) -> str:
        if not (curie := row.get(column, "")):
            return ""
        if (full := _expand(curie, prefixes)) is None:
            problem = f'the {column} "{excerpt(curie)}" needs a prefix that the curie_map declares'
            raise InputError(links.name, problem, line)
        return full

    if any(column not in row for column in _NEEDED):
        raise InputError(links.name, "the row ends too soon, as in a file that was cut off", line)
    left, property, right = map(iri, _NEEDED)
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
                links.labels[concept] = re.sub(r"^'(?=[=+\-@])", "", label)
