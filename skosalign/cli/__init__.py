"""The command line."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
import threading

from skosalign.cli.app import app
from skosalign.cli.command import INTERRUPTED
from skosalign.core import memory, sweeps
from skosalign.core.errors import SkosalignError

_STOPS = ("SIGTERM", "SIGHUP", "SIGQUIT")
_NO_SPACE = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def main() -> None:
    """Run a command. An expected failure is one message; a traceback means a bug."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # or numpy's idle threads would spin
    memory.economise()
    gc.set_threshold(sweeps.SELDOM)  # also while the libraries load
    atexit.register(gc.freeze)  # which spares the last sweep
    for stop_signal in _stop_signals():
        if signal.getsignal(stop_signal) != signal.SIG_IGN:  # as `nohup` sets it
            signal.signal(stop_signal, _stop)
    try:
        _run()
    except SkosalignError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if error.errno not in (*_NO_SPACE, errno.EPIPE):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would try again as it exits
        problem = f"Error: the printed output or a temporary file is incomplete: {error.strerror}"
        sys.exit(1 if error.errno == errno.EPIPE else problem)
    except SystemExit as stop:
        if stop.code == INTERRUPTED and threading.active_count() > 1:
            atexit._run_exitfuncs()  # by which libraries remove their temporary files
            os._exit(INTERRUPTED)  # Drafts are removed by now; busy threads would only delay.
        raise


def _run() -> None:
    try:
        app(prog_name="skosalign")
    finally:
        if sys.stdout:
            sys.stdout.flush()


def _stop_signals() -> list[signal.Signals]:
    """Windows lacks some."""
    return [one for one in signal.Signals if one.name in _STOPS]


def _stop(*_: object) -> None:
    """Clean up as Ctrl-C does. A second signal, as from a closing terminal, must not cut in."""
    for stop_signal in _stop_signals():
        signal.signal(stop_signal, signal.SIG_IGN)
    raise KeyboardInterrupt
