"""The encoding of a text file: Unicode if it is that, or else the one that the user names."""

import codecs
import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from skosalign.core import sweeps
from skosalign.core.errors import InputError, SkosalignError
from skosalign.core.messages import excerpt
from skosalign.io.fields import MARC8

log = logging.getLogger(__name__)

#: What Excel saves in Western Europe and the Americas. Only a guess is spelled so.
GUESSED = "Windows-1252"
#: Without its mark, a spreadsheet would take UTF-8 for the local encoding.
MARKED_UTF8 = "utf-8-sig"
_CANDIDATES = ("utf-8", MARKED_UTF8, "utf-16", "utf-16-le", "utf-16-be", GUESSED)
#: No Western text has these: a letter of UTF-8, or four letters or signs beyond ASCII in a row.
_NOT_WESTERN = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2\x80|[^\x00-\x7f\x85\x95-\x97\xa0\xb7]{4}")
_HIGH = re.compile(rb"[\x80-\xff]")
_NAMED = ContextVar("encoding", default="")
_P = ParamSpec("_P")
_R = TypeVar("_R")


def codec(name: str) -> str:
    """The usual name of an encoding, if one is given."""
    if not name or name.lower() in (MARC8, "marc8"):
        return name and MARC8
    try:
        io.TextIOWrapper(io.BytesIO(), name)  # which takes only encodings of text
    except (LookupError, ValueError) as error:
        problem = f'the encoding "{excerpt(name)}" is unknown; try utf-8, marc-8 or cp1252'
        raise SkosalignError(problem) from error
    return codecs.lookup(name).name.removesuffix("-sig")


def named() -> str:
    """The encoding that the user has named for the text files of this call, if any."""
    return _NAMED.get()


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Within the block, text files that are not Unicode are read in this encoding."""
    token = _NAMED.set(named() if codec(name) in ("", MARC8) else codec(name))
    try:
        yield
    finally:
        _NAMED.reset(token)


def takes_encoding(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Makes the keyword `encoding` of a public function hold for every table that it reads.

    As all public functions pass through here, it also spares them most of Python's sweeps.
    """

    @wraps(function)
    def call(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        with naming(str(keywords.get("encoding") or "")), sweeps.seldom():
            return function(*arguments, **keywords)

    return call


def is_plain(block: bytes) -> bool:
    """Whether the bytes are ASCII, and so tell nothing of an encoding."""
    return block.isascii() and b"\0" not in block and b"\x1b" not in block


def of(blocks: Iterable[bytes], given: str) -> str:
    """The encoding of a text. The `given` one is for a text that is not UTF-8 or UTF-16."""
    if (sample := next((block for block in blocks if not is_plain(block)), None)) is None:
        return "utf-8"
    import chardet  # slow to import

    found = chardet.detect(
        sample, include_encodings=_CANDIDATES, max_bytes=len(sample), compat_names=False
    )["encoding"]
    return {"cp1252": given or GUESSED, None: given or "utf-8"}.get(found, str(found))


def check_guess(block: bytes, name: str, lines_before: int) -> None:
    """Refuse a block that is plainly not in the guessed encoding."""
    if odd := _NOT_WESTERN.search(block):
        problem = (
            f'this is not UTF-8 text, nor Windows-1252, which would give "{_word(block, odd)}"; '
            "save the file as UTF-8, or name its encoding with --encoding"
        )
        stray = re.search("[\udc80-\udcff]", text := block.decode(errors="surrogateescape"))
        line = text.count("\n", 0, stray.start()) if stray else block.count(b"\n", 0, odd.start())
        raise InputError(name, problem, lines_before + line + 1)


def show_guess(block: bytes, name: str) -> bool:
    """Show a word that depends on the guess, if the block has one, for the user to judge."""
    if high := _HIGH.search(block):
        advice = "If that is wrong, name its encoding with --encoding"
        log.warning('%s is read as Windows-1252, as in "%s". %s', name, _word(block, high), advice)
    return bool(high)


def _word(block: bytes, found: re.Match[bytes]) -> str:
    start = max(found.start() - 20, 0)
    before = re.split(rb'[\s,;|"]', block[start : found.start()])[-1]
    after = re.split(rb'[\s,;|"]', block[found.start() : found.start() + 20])[0]
    return excerpt((before + after).decode(GUESSED, "replace"))


def holds(text: str, encoding: str) -> bool:
    """Whether the text can be written in the encoding."""
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def too_narrow(name: str, encoding: str) -> str:
    """Says that a file cannot stay in its encoding, and gives the one to use."""
    log.warning("%s is written in UTF-8, as %s cannot hold the new text", name, encoding.upper())
    return MARKED_UTF8
