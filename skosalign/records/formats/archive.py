"""A tar or zip archive of record files. It is read like a folder, and written as an archive."""

import gzip
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TypeAlias

from skosalign.core.errors import Notice
from skosalign.io import archives, files
from skosalign.io.archives import Member, Packer, Spooled
from skosalign.io.files import Source
from skosalign.io.headers import UnknownFormat
from skosalign.records.batch import Batch, RecordFile
from skosalign.records.output import Output

log = logging.getLogger(__name__)

#: Gives the records in a member with some number, or None if it has none.
Opener: TypeAlias = Callable[[Source, int], RecordFile | None]


def open(source: Source, opener: Opener) -> RecordFile | None:
    """All records of the file, if it is an archive."""
    if not (kind := archives.kind_of(source)):
        return None

    def contents() -> Iterator[tuple[Member, RecordFile | None]]:
        others, count = [], 0
        for member in archives.members(source):
            is_hidden = files.is_hidden(member.name.removeprefix("./").split("/"))
            file = None if is_hidden else opener(member.source, count)
            others += [member.source.name] * (not file and not is_hidden)
            count += bool(file)
            yield member, file
        if not count:
            raise UnknownFormat(source.name, "the archive has no file of records")
        for notice in Notice.of("Files that hold no records, skipped", others):
            log.warning("%s", notice)

    def inner() -> Iterator[RecordFile]:
        return (file for _, file in contents() if file)

    def batches(whole: bool) -> Iterator[Batch]:
        return (replace(batch, write=None) for file in inner() for batch in file.batches(whole))

    own = files.suffix(source.name)
    suffixes = tuple(sorted(archives.SUFFIXES, key=lambda suffix: suffix != own))
    first = next(inner())
    name = f"{first.format} in a {kind} archive"
    return RecordFile(source.name, name, suffixes, batches, False, first.field_for, contents)


@contextmanager
def rewriting(member: Member, packer: Packer) -> Iterator[Output]:
    """What is written in the block takes the member's place in the new archive."""
    new = Spooled(member.source.name)
    with ExitStack() as stack:
        raw = stack.enter_context(new.path.open("wb"))
        is_packed = member.name.lower().endswith(".gz")
        sink = stack.enter_context(gzip.GzipFile("", "wb", 6, raw, 0)) if is_packed else raw
        yield (output := Output(member.name, files.failing("a temporary file")(sink.write)))
        output.close()
    packer.add(member._replace(source=new))
