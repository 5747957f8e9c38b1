"""What the benchmarks share: their options, and the measuring of a whole command."""

import argparse
import compileall
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"

# As pip does when it installs. Otherwise a checkout would be compiled anew by each command.
compileall.compile_dir(Path(__file__).resolve().parents[1] / "skosalign", quiet=1)


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    cpu_seconds: float


def run(*arguments: object) -> Run:
    """Run Python in a process of its own, so that time and memory are those of a whole command."""
    return measure([sys.executable, "-B", *map(str, arguments)])


def measure(command: list[str], serves: bool = False, **options) -> Run:
    """Run any program. One that `serves` is stopped when it has printed a line.

    The memory is the peak of the process together with the processes that it starts.
    """
    start, over = time.perf_counter(), threading.Event()
    options = {"stdout": subprocess.PIPE, "encoding": "utf-8"} | options
    with subprocess.Popen(command, **options) as process, ThreadPoolExecutor(1) as pool:
        together = pool.submit(_peak_of_tree, process.pid, over)
        try:
            output = (
                process.stdout and (process.stdout.readline if serves else process.stdout.read)()
            )
            if serves:
                os.kill(process.pid, signal.SIGKILL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        finally:
            over.set()
    if not output if serves else status:
        sys.exit(f"Failed: {shlex.join(command)}")
    alone = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    peak = max(alone, together.result()) / 1e6
    return Run(output or "", seconds, peak, usage.ru_utime + usage.ru_stime)


def _peak_of_tree(pid: int, over: threading.Event) -> int:
    """The system keeps only the peak of each process, so their sum is looked up now and then."""
    peak = 0
    while not over.wait(0.1):
        with suppress(psutil.Error):  # A process has just ended.
            root = psutil.Process(pid)
            tree = root, *root.children(recursive=True)
            peak = max(peak, sum(one.memory_info().rss for one in tree))
    return peak


def corpora(description: str, extra: bool = False) -> list[Path]:
    """The folders of the corpora that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help="by default, all")
    options = parser.parse_args()
    folder = options.shared / "corpora"
    if not folder.is_dir():
        sys.exit(f"{folder} does not exist; name the folder with the corpora by --shared")
    usual, others = (sorted(path.glob("*/")) for path in (folder, options.shared / "corpora-extra"))
    by_name = {corpus.name: corpus for corpus in usual + others}
    return [by_name[name] for name in options.corpora] or usual + others * extra


def vocabularies(corpus: Path) -> tuple[object, ...]:
    """The options that name the corpus's two vocabularies."""
    return "--source", corpus / "source.ttl.gz", "--target", corpus / "target.ttl.gz"


def show(cells: list[str], header: bool = False) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(cells), "|", flush=True)
    if header:
        show(["---"] + ["---:"] * (len(cells) - 1))


class Split(NamedTuple):
    """A corpus, and a folder with its training and test records."""

    corpus: Path
    work: Path

    @property
    def rules(self) -> Path:
        return self.work / "rules.tsv"

    def learn(self, *options: object) -> Run:
        given = self.work / "train.tsv", *vocabularies(self.corpus), *options
        return run("-m", "skosalign", "learn", "-q", *given, "-o", self.rules)

    def translate(self, *options: object, rules: Path | None = None) -> Run:
        """Writes ours.tsv."""
        given = rules or self.rules, self.work / "test-input.tsv", *options
        return run("-m", "skosalign", "translate", "-q", *given, "-o", self.work / "ours.tsv")

    def peer(self, *precision: float) -> Run:
        """Writes peer.tsv."""
        return self.tool("peer.py", self.work, self.work / "peer.tsv", *precision)

    def score(self, found: str, truth: str = "test.tsv") -> dict[str, float]:
        scored = self.tool("score.py", "records", self.work / truth, self.work / found)
        return json.loads(scored.output)

    def tool(self, name: str, *arguments: object) -> Run:
        return run(self.corpus.parents[1] / "tools" / name, *arguments)


def splits(description: str, how: str = "split") -> Iterator[Split]:
    """Each corpus that the command line asks for, split in a temporary folder."""
    for corpus in corpora(description.splitlines()[0], extra=how != "split"):
        if how != "split" and not (corpus / "fields.tsv.gz").exists():
            continue
        with tempfile.TemporaryDirectory() as work:
            split = Split(corpus, Path(work))
            split.tool("score.py", how, corpus, work)
            yield split
