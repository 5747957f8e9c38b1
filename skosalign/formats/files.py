"""Bytes from files, and bytes to files: all of them or none."""

import gzip
import io
import logging
import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TypeAlias

from skosalign.core.problems import InputError, SkosalignError

log = logging.getLogger(__name__)

File: TypeAlias = str | os.PathLike[str]

MAX_BYTES = 2**30
_BLOCK = 2**24


def read_bytes(path: File) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    content = io.BytesIO()
    try:
        with Path(path).open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            while block := file.read(_BLOCK):
                if content.write(block) and content.tell() > MAX_BYTES:
                    problem = f"holds more than {MAX_BYTES // 2**20:,} MiB; split it into parts"
                    raise InputError(str(path), problem)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(str(path), "the gzip file is truncated or damaged") from error
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from error
    return content.getvalue()


def decode(content: bytes, name: str, encoding: str = "utf-8") -> str:
    """The text, without a byte order mark."""
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        problem = f"this is not {encoding.upper()} text; save the file as UTF-8"
        raise InputError(name, problem, content.count(b"\n", 0, error.start) + 1) from error
    except (LookupError, UnicodeError) as error:
        raise InputError(name, f"the encoding {encoding} is unknown", 1) from error


def suffix(path: File) -> str:
    """The ending that names the format, such as ".tsv" for "Rules.TSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def check_outputs(outputs: Iterable[File | None], inputs: Iterable[object]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    taken = {Path(item).resolve() for item in inputs if isinstance(item, str | os.PathLike)}
    for output in outputs:
        if output is None:
            continue
        path = Path(output).resolve()
        try:
            if path in taken:
                raise SkosalignError(f"{output} is an input or another output; choose a new name")
            if not path.parent.is_dir():
                raise SkosalignError(f"{output}: the folder {Path(output).parent} does not exist")
            if path.exists() and not path.is_file():
                raise SkosalignError(f"{output} is not an ordinary file; give a file name")
        except OSError as error:
            raise SkosalignError(f"{output} cannot be written: {error.strerror}") from error
        taken.add(path)


def write(outputs: Mapping[File, Iterable[str]]) -> None:
    """Write the text of each file. No file is replaced until all of them are complete."""
    drafts = {}
    with ExitStack() as cleanup:
        try:
            for output, chunks in outputs.items():
                log.info("Writing %s", output)
                path = Path(output).resolve()
                drafts[output] = path.with_name(f".skosalign-{secrets.token_hex(8)}.tmp")
                with drafts[output].open("xb") as file:
                    cleanup.callback(drafts[output].unlink, missing_ok=True)
                    if path.exists():
                        shutil.copymode(path, drafts[output])
                    packed = Path(output).suffix.lower() == ".gz"
                    # With no name and no time in its header, a gzip file is reproducible.
                    packer = gzip.GzipFile("", "wb", 6, file, 0) if packed else nullcontext(file)
                    with packer as sink:
                        for chunk in chunks:
                            sink.write(chunk.encode())
                    file.flush()
                    os.fsync(file.fileno())
            for output, draft in drafts.items():
                draft.replace(Path(output).resolve())
        except OSError as error:
            raise SkosalignError(f"{output} cannot be written: {error.strerror}") from error
