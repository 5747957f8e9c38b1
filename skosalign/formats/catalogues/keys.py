"""From the key of a subject, in whatever format, to its headings."""

from skosalign.formats.catalogues import headings, marc_subjects, pica_subjects
from skosalign.formats.catalogues.fields import MARK, TEXT, Field
from skosalign.formats.catalogues.headings import Heading

#: Matches the key of a field in a subject chain. Its group, less a final "/0", names the chain.
CHAIN = rf"^{MARK}(689 \d|041A(?:/\d)?)"


def headings_of(key: str) -> list[Heading]:
    """Mostly one. A field may have several notations, or nothing that names a subject."""
    found = of_field(Field.parse(key)) if key.startswith(MARK) else [headings.of_word(key)]
    return [heading for heading in found if heading.parts or heading.ids or heading.things]


def of_field(field: Field) -> list[Heading]:
    """The tag tells the format."""
    if field.tag == TEXT:
        return headings.of_text(field)
    return marc_subjects.headings(field) if len(field.tag) == 3 else pica_subjects.headings(field)


def mended_iri(key: str, found: list[Heading]) -> str:
    """The IRI, if the key is one that had to be mended."""
    is_iri = len(found) == 1 and not (found[0].parts or found[0].field or key.startswith(MARK))
    return found[0].words if is_iri and found[0].words != key else ""
