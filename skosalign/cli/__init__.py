"""The command line."""

import gc
import io
import signal
import sys

from skosalign.cli.app import app
from skosalign.core.problems import SkosalignError


def main() -> None:
    """Run a command. An expected failure is one message; a traceback means a bug."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Reading makes millions of small objects without cycles, which need no frequent sweeps.
    gc.set_threshold(500_000)
    # Being told to stop cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="skosalign")
    except SkosalignError as error:
        sys.exit(f"Error: {error}")
