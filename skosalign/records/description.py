"""The titles, creators and languages of records, in one form whatever the format."""

import re
from collections.abc import Iterable

import polars as pl

from skosalign.text.language_codes import language_code
from skosalign.text.words import composed

#: The columns of `batch.RECORDS` that describe the work.
COLUMNS = ("title", "creator", "language", "year")
#: Parts the names of a record, and its languages.
BAR = "|"
#: These enclose an article that does not count in sorting: control characters, "<<" or "¬".
_NON_SORTING = r"[\u0088\u0089\u0098\u009c¬]|<<([^<>]{1,30})>>"
#: A full stop after a word, but not after an initial or within "...".
_FULL_STOP = r"([^\s.]{2})\."


def joined(texts: Iterable[str]) -> str:
    """Several names or languages as one text, each of them once."""
    return BAR.join(dict.fromkeys(filter(None, map(str.strip, texts))))


def tidied(records: pl.DataFrame) -> pl.DataFrame:
    """The records without the punctuation of cataloguing rules, and with usual language codes."""
    title, creator = (
        composed(records[name].str.replace_all(_NON_SORTING, "$1")) for name in ("title", "creator")
    )
    codes = {text: languages_in(text) for text in records["language"].unique()}
    return records.with_columns(
        title.str.strip_chars().str.strip_chars_end(" /:;=,"),
        creator.str.replace_all(r"[\s,;:]*\|[\s|]*", BAR)
        .str.strip_chars(" ,;:|")
        .str.replace_all(_FULL_STOP + r"(\||$)", "$1$2"),
        pl.col("language").replace(codes),
    )


def languages_in(text: str) -> str:
    """For example "de|en" for "ger; English". What names no known language is left out."""
    return joined(
        language_code(part.strip()) for part in re.split(r"[|;,]|\s(?=\S{2,3}(?:\s|$))", text)
    )
