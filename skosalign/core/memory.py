"""Keeps the memory of a long job down."""

import ctypes
import sys


def give_back() -> None:
    """Return freed memory to the system. Linux keeps it for numpy, where polars cannot use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
