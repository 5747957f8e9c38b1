"""What goes to a worker and comes back: a function, its items, and results, errors and warnings."""

import logging
import os
import pickle
import secrets
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from skosalign.core.errors import SkosalignError
from skosalign.io import encodings

#: On two machines, processes may have the same id.
_PROCESS = secrets.token_hex(8)


def packed(value: object) -> bytes:
    """The value as `pickle` reads it, even if it has local functions."""
    import cloudpickle

    return bytes(cloudpickle.dumps(value))


class Outcome(NamedTuple):
    """What a call returned or raised, and the logger, level and text of each of its warnings."""

    value: Any = None
    error: Exception | None = None
    warnings: tuple[tuple[str, int, str], ...] = ()

    def result(self) -> Any:
        """Does here what the call did in the worker."""
        for name, level, text in self.warnings:
            logging.getLogger(name).log(level, "%s", text)
        if self.error is not None:
            raise self.error
        return self.value


class Parcel:
    """A function with its first argument. Each thread of a worker unpacks them once."""

    def __init__(self, function: Callable[[Any, Any], object], shared: object) -> None:
        self._content, self._encoding = packed((function, shared)), encodings.named()
        self._unpacked: dict[int, tuple[Callable[[Any, Any], object], object]] = {}
        self._sender = os.getpid(), _PROCESS

    def __call__(self, item: bytes) -> bytes:
        """The packed `Outcome` for a packed item."""
        is_home = self._sender == (os.getpid(), _PROCESS)  # Its log shows warnings anyway.
        with _Warnings().collected(not is_home) as warnings, encodings.naming(self._encoding):
            try:
                if (thread := threading.get_ident()) not in self._unpacked:
                    self._unpacked[thread] = pickle.loads(self._content)
                function, shared = self._unpacked[thread]
                outcome = Outcome(function(shared, pickle.loads(item)))
            except Exception as error:
                if not isinstance(error, SkosalignError):
                    error.add_note(f"In a worker:\n{traceback.format_exc()}")
                outcome = Outcome(error=error)
        return packed(outcome._replace(warnings=tuple(warnings)))


class _Warnings(logging.Handler):
    """Those of the thread that has made the handler."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._thread, self._found = threading.get_ident(), list[tuple[str, int, str]]()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._found.append((record.name, record.levelno, record.getMessage()))

    @contextmanager
    def collected(self, is_wanted: bool) -> Iterator[list[tuple[str, int, str]]]:
        log = logging.getLogger("skosalign")
        if is_wanted:
            log.addHandler(self)
        try:
            yield self._found
        finally:
            log.removeHandler(self)
