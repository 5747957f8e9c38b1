"""Results go to standard output; progress and warnings go to standard error."""

import logging

import skosalign

#: So many examples are printed of a long list.
SHOWN = 5


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.levelno >= logging.WARNING:
            return f"Note: {record.getMessage()}"
        return f"[{record.relativeCreated / 1000:5.1f} s] {record.getMessage()}"


def show_log(quiet: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log = logging.getLogger("skosalign")
    log.handlers = [handler]
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def cutoff(cutoff: "skosalign.Cutoff") -> None:
    if quality := cutoff.quality:
        print(
            f"At the cut-off {cutoff.confidence:.2f}, expect {quality.precision:.0%} precision "
            f"and {quality.recall:.0%} recall."
        )
