"""What the benchmarks share: their options, and the measuring of a whole command."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def run(*arguments: object) -> Run:
    """Run Python in a process of its own, so that time and memory are those of a whole command."""
    start = time.perf_counter()
    command = [sys.executable, "-B", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(output, time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


def corpora(description: str) -> list[Path]:
    """The folders of the corpora that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help="by default, all")
    options = parser.parse_args()
    folder = options.shared / "corpora"
    if not folder.is_dir():
        sys.exit(f"{folder} does not exist; name the folder with the corpora by --shared")
    return [folder / name for name in options.corpora] or sorted(folder.glob("*/"))


def vocabularies(corpus: Path) -> tuple[object, ...]:
    """The options that name the corpus's two vocabularies."""
    return "--source", corpus / "source.ttl.gz", "--target", corpus / "target.ttl.gz"


def show(cells: list[str], header: bool = False) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(cells), "|", flush=True)
    if header:
        show(["---"] + ["---:"] * (len(cells) - 1))
