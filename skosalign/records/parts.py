"""Cuts files of records into parts that workers can read, each part being one batch.

The cuts depend only on the file. To find them, the command skims the file but parses no record.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from skosalign.records.batch import Cutting, Reader, RecordFile


class Part(NamedTuple):
    """`read()` gives a batch of the file `name`, which has the `number` among the files.

    Until a part is sent, it holds its bytes, so do not keep all parts of a large file.
    """

    name: str
    number: int
    rows_join: bool
    read: Reader


def parts_of(files: Iterable[RecordFile]) -> Iterator[Part]:
    """The parts of all files in order. They give the same batches as `batches(False)`.

    A format that cannot be cut is read here, and its parts are the finished batches.
    """
    for number, file in enumerate(files):
        if file.cut:
            readers = file.cut(Cutting())
        else:
            readers = (partial(replace, replace(one, write=None)) for one in file.batches(False))
        yield from (Part(file.name, number, file.rows_join, read) for read in readers)
