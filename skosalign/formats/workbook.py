"""Reads the table in an Excel workbook."""

import csv
import io
import warnings
from zipfile import ZipFile

import openpyxl

from skosalign.core.problems import InputError
from skosalign.formats import files, headers


def as_text(content: bytes, name: str) -> str:
    """The one sheet that has a known header, as TSV."""
    try:
        sheets = _sheets(content, name)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets all kinds through from its ZIP and XML parsers
        raise InputError(name, "this is no sound .xlsx workbook; save it as TSV or CSV") from error
    known = [title for title, text in sheets.items() if headers.find(text)]
    if len(known) > 1:
        raise InputError(name, f"several sheets hold a table ({', '.join(known)}); save one alone")
    return sheets[known[0]] if known else next(iter(sheets.values()), "")


def _sheets(content: bytes, name: str) -> dict[str, str]:
    if sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()) > files.MAX_BYTES:
        raise InputError(name, f"holds more than {files.MAX_BYTES // 2**20:,} MiB when unpacked")
    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # about styles and other things that go unread
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()  # which a file may state wrongly
            text = io.StringIO()
            csv.writer(text, delimiter="\t", lineterminator="\n").writerows(sheet.values)
            sheets[sheet.title] = text.getvalue()
    return sheets
