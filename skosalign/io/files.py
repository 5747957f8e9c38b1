"""Reads files, and writes several files so that either all of them are replaced or none is."""

import codecs
import gzip
import io
import logging
import os
import re
import secrets
import shutil
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeAlias

from skosalign.core.errors import InputError, SkosalignError
from skosalign.io import encodings

log = logging.getLogger(__name__)

File: TypeAlias = str | os.PathLike[str]
Sink: TypeAlias = Callable[[bytes], object]
#: The limit for a file that is read whole. A file that is read in blocks may have any size.
MAX_BYTES = 2**30
BLOCK = 2**23
DECISIONS = ".decisions.tsv"
_HEAD = 2**20
_MAX_LINE = 2**27
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.-]+)""")


class Source:
    """A file, unpacked if it is gzipped, that can be read more than once even if it is a pipe."""

    def __init__(self, path: File) -> None:
        self.name = str(path)
        self._held: bytes | None = None
        self._named, self._was_read = encodings.named(), False

    def blocks(self, size: int = 0) -> Iterator[bytes]:
        """The content from its start."""
        try:
            with self.raw() as raw:
                packed = raw.read(2) == b"\x1f\x8b"
                raw.seek(0)
                file = gzip.GzipFile(fileobj=raw) if packed else raw
                while block := file.read(size or BLOCK):
                    yield block
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(self.name, "the gzip file is truncated or damaged") from error
        except OSError as error:
            raise InputError(self.name, f"cannot be read: {error.strerror}") from error

    def lines(self, size: int, start: int = 0) -> Iterator[bytes]:
        """The content from `start`, in blocks of whole lines."""
        rest = b""
        for block in self.blocks(size):
            block, start = block[start:], max(start - len(block), 0)
            if end := block.rfind(b"\n") + 1:
                yield rest + memoryview(block)[:end]
                rest = b""
            if len(rest := rest + block[end:]) > _MAX_LINE:
                raise InputError(self.name, f"a line has no end within {_MAX_LINE >> 20} MiB")
        if rest:
            yield rest

    def raw(self) -> BinaryIO:
        """The file as it is stored, open for reading."""
        if self._held is None:
            file = Path(self.name).open("rb")  # noqa: SIM115 (the caller closes it)
            if file.seekable():
                return file
            with file:
                self._held = self._joined(iter(partial(file.read, BLOCK), b""))
        return io.BytesIO(self._held)

    @cached_property
    def shared_path(self) -> Path | None:
        """Where another process finds the file, unless it is a pipe or was never stored."""
        path = real_path(self.name)
        with suppress(OSError):
            return path if path.is_file() and not path.is_relative_to("/dev/fd") else None
        return None

    @cached_property
    def head(self) -> bytes:
        """Enough of the content to tell its format."""
        return next(self.blocks(_HEAD), b"")

    def content(self) -> bytes:
        """The whole content."""
        return self._joined(self.blocks())

    def _joined(self, blocks: Iterable[bytes]) -> bytes:
        content = io.BytesIO()
        for block in blocks:
            if content.write(block) and content.tell() > MAX_BYTES:
                problem = f"holds more than {MAX_BYTES // 2**20:,} MiB; split it into parts"
                raise InputError(self.name, problem)
        return content.getvalue()

    @cached_property
    def encoding(self) -> str:
        """The encoding, if the file is text."""
        return encodings.of(self.blocks(_HEAD), self._named)

    @property
    def is_utf8(self) -> bool:
        return self.encoding.startswith("utf-8")

    @cached_property
    def start(self) -> str:
        """The `head` as text, without a byte order mark. What does not decode is replaced."""
        encoding = "utf-8" if encodings.is_plain(self.head) else self.encoding
        return self.head.decode(encoding, "replace").removeprefix("\ufeff")

    @property
    def signs(self) -> str:
        """The beginning as text in which only ASCII is right. Unlike `start`, it costs nothing."""
        head = self.head[: 2**16].replace(b"\0", b"")  # which UTF-16 has beside each such sign
        return head.lstrip(b"\xfe\xff").decode("utf-8-sig", "replace")

    def texts(self, encoding: str = "") -> Iterator[str]:
        """The text block by block, without a byte order mark, and with "\\n" for any line end."""
        newlines = io.IncrementalNewlineDecoder(None, True)
        is_quiet, self._was_read = self._was_read, True
        for text in _decoded(self.blocks(), self.name, encoding or self.encoding, is_quiet):
            if text := newlines.decode(text):
                yield text
        if text := newlines.decode("", final=True):
            yield text


def read_bytes(path: File) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    return Source(path).content()


def encoding_of(content: bytes) -> str:
    """The encoding of a text that is held whole."""
    blocks = (content[start : start + _HEAD] for start in range(0, len(content), _HEAD))
    return encodings.of(blocks, encodings.named())


def decode(content: bytes, name: str, encoding: str = "", is_whole: bool = True) -> str:
    """The text, without a byte order mark. Unless it `is_whole`, it may end within a character."""
    return "".join(_decoded([content], name, encoding or encoding_of(content), False, is_whole))


def _decoded(
    blocks: Iterable[bytes], name: str, encoding: str, is_quiet: bool, is_whole: bool = True
) -> Iterator[str]:
    try:
        b"\0\0\0\0".decode(encoding)  # which takes only encodings of text
    except (LookupError, UnicodeError) as error:
        raise InputError(name, f"the encoding {encoding} is unknown", 1) from error
    decoder, lines = codecs.getincrementaldecoder(encoding)(), 0
    for number, block in enumerate(chain(blocks, [b""] * is_whole)):
        if encoding == encodings.GUESSED:
            encodings.check_guess(block, name, lines)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            line = lines + block.count(b"\n", 0, getattr(error, "start", 0)) + 1
            what = "UTF-8" if encoding in (encodings.GUESSED, encodings.MARKED_UTF8) else encoding
            advice = "save the file as UTF-8, or name its encoding with --encoding"
            raise InputError(name, f"this is not {what.upper()} text; {advice}", line) from error
        if encoding == encodings.GUESSED and not is_quiet:
            is_quiet = encodings.show_guess(block, name)
        lines += block.count(b"\n")
        yield text if number else text.removeprefix("\ufeff")


def declared_encoding(content: bytes) -> str:
    """The encoding that an XML declaration names, if there is one."""
    declared = _XML_ENCODING.match(content)
    return declared[1].decode().lower() if declared else ""


def suffix(path: File) -> str:
    """The ending that names the format, such as ".tsv" for "Rules.TSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_hidden(parts: Iterable[str]) -> bool:
    """Whether a path with these parts is hidden, a lock of an office program, or a Mac's extra."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in parts)


def beside(path: Path, infix: str, ending: str | None = None) -> Path:
    """The name of a further output, such as "rules.2.rq.gz" for "rules.rq.gz"."""
    packed = path.suffix * (path.suffix.lower() == ".gz")
    plain = path.with_suffix("") if packed else path
    return path.with_name(f"{plain.stem}{infix}{ending or plain.suffix}{packed}")


def check_writable(output: File, taken: Iterable[object] = ()) -> None:
    """Refuse an output that cannot be written, or that is one of the `taken` files."""
    path = real_path(output)
    with failing(output):
        if any(isinstance(other, str | os.PathLike) and _is_same(path, other) for other in taken):
            raise SkosalignError(f"{output} is an input or another output; choose a new name")
        if not path.parent.is_dir():
            raise SkosalignError(f"{output}: the folder {Path(output).parent} does not exist")
        if not os.access(path.parent, os.W_OK):
            raise SkosalignError(f"{output} cannot be written: its folder is read-only")
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(mode := path.stat().st_mode):
                raise SkosalignError(f"{output} is not an ordinary file; give a file name")
            # The system would let an administrator write any file, and anyone replace one.
            if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
                raise SkosalignError(f"{output} is read-only; name another, or make it writable")


def real_path(path: File) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` fails on a loop of links


def _is_same(path: Path, other: File) -> bool:
    with suppress(OSError):
        return path.samefile(other)
    return path == real_path(other)


def write(outputs: Mapping[File, Iterable[str | bytes]], outdated: Iterable[Path] = ()) -> None:
    """Write the text of each file, and remove the `outdated` ones.

    No file is replaced or removed until all of them are complete.
    """
    with drafting() as draft:
        for output, chunks in outputs.items():
            log.info("Writing %s", output)
            with draft(output) as sink, failing(output):
                for chunk in chunks:
                    sink(chunk if isinstance(chunk, bytes) else chunk.encode())
        for path in outdated:
            log.info("Removing %s, which an earlier run wrote", path)
            with failing(path):
                path.unlink()


@contextmanager
def drafting() -> Iterator[Callable[[File], AbstractContextManager[Sink]]]:
    """Gives a function that opens drafts of files. If nothing fails, they replace the files."""
    drafts: dict[File, Path] = {}

    @contextmanager
    def draft(output: File) -> Iterator[Sink]:
        path = Path(output).resolve()
        drafts[output] = path.with_name(f".skosalign-{secrets.token_hex(8)}.tmp")
        with failing(output), drafts[output].open("xb") as file:
            if path.exists():
                shutil.copymode(path, drafts[output])
            packed = Path(output).suffix.lower() == ".gz"
            # With no name and no time in its header, a gzip file is reproducible.
            with gzip.GzipFile("", "wb", 6, file, 0) if packed else nullcontext(file) as sink:
                yield failing(output)(sink.write)
            file.flush()
            os.fsync(file.fileno())

    try:
        yield draft
        for output, path in drafts.items():
            with failing(output):
                path.replace(Path(output).resolve())
    finally:
        for path in drafts.values():
            with suppress(OSError):
                path.unlink()


@contextmanager
def failing(output: File) -> Iterator[None]:
    """Turns a failure to write into an error that names the file."""
    try:
        yield
    except BrokenPipeError:  # of standard output, never of a draft
        raise
    except OSError as error:
        raise SkosalignError(f"{output} cannot be written: {error.strerror}") from error
