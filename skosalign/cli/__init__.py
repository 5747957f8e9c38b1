"""The command line."""

import atexit
import gc
import io
import os
import signal
import sys
import threading

from skosalign.cli.app import app
from skosalign.core.problems import SkosalignError

_INTERRUPTED = 130


def main() -> None:
    """Run a command. An expected failure is one message; a traceback means a bug."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Reading makes millions of small objects without cycles, which need no frequent sweeps.
    gc.set_threshold(3_000_000)
    atexit.register(gc.freeze)  # nor a last one
    # Being told to stop cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="skosalign")
    except SkosalignError as error:
        sys.exit(f"Error: {error}")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED and threading.active_count() > 1:
            sys.stdout.flush()
            os._exit(_INTERRUPTED)  # Drafts are removed by now; busy threads would only delay.
        raise
