"""Times each command and each format beside a baseline, at a usual size and at ten times that.

    python benchmarks/speed.py [--shared FOLDER] [--keep FOLDER] [WORD ...]

A case runs once as a command, and once as a call in a Python program that has made its imports.
The command and the baseline are whole processes, start-up included. The memory and the ratio are
the command's. speed_cases.py lists the cases. Install yaz first, and keep the machine otherwise
idle. No peak shows as less than the 20 MB or so of this script, from which each process starts.
"""

import argparse
import gc
import importlib
import logging
import multiprocessing
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache
from pathlib import Path

import speed_baselines
from harness import SHARED, Run, measure, show
from speed_cases import GROUPS, Case

HERE = Path(__file__).resolve().parent
PYTHON = [sys.executable, "-B"]
TITLES = "Case,Command s,Python s,Peak MB,Baseline,Its s,Its MB,Ratio"


def empty_out(folder: Path) -> None:
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "out").mkdir()


def timed(folder: Path, command: list[str], **options) -> Run:
    """What a command says is shown only if it fails."""
    empty_out(folder)
    with (folder / "messages.txt").open("w+") as messages:
        try:
            return measure(command, cwd=folder, stderr=messages, **options)
        except SystemExit:
            messages.seek(0)
            print(messages.read(), file=sys.stderr)
            raise


def as_command(folder: Path, words: str) -> Run:
    command = [*PYTHON, "-m", "skosalign", *words.split(), "-q"]
    return timed(folder, command, serves=words.startswith("review"))


def in_python(folder: Path, call: str) -> Run:
    """Runs in the process of a pool, like a call in a program that has started already."""
    import skosalign

    empty_out(folder)
    os.chdir(folder)
    gc.collect()
    start, cpu = time.perf_counter(), time.process_time()
    eval(call, {name: getattr(skosalign, name) for name in skosalign.__all__})
    return Run("", time.perf_counter() - start, 0, time.process_time() - cpu)


def import_all() -> None:
    import skosalign

    logging.disable(logging.WARNING)
    for module in pkgutil.walk_packages(skosalign.__path__, "skosalign."):
        if module.name != "skosalign.__main__":
            importlib.import_module(module.name)


@cache
def baseline(folder: Path, words: str) -> Run:
    name, _, rest = words.partition(" ")
    if name == "skosalign":
        return as_command(folder, rest)
    script = [*PYTHON, speed_baselines.__file__] * (name in speed_baselines.NAMES)
    with tempfile.TemporaryFile() as printed:
        return timed(folder, [*script, *words.split()], stdout=printed)


def with_sizes(title: str, folder: Path) -> str:
    return re.sub("<(.+?)>", lambda m: f"{(folder / m[1]).stat().st_size / 1e6:.1f} MB", title)


def row(case: Case, folders: list[Path], clock: str, python: Executor) -> list[str]:
    """Each cell has one figure for each size. The title is that for the last size."""
    figures = []
    for folder in folders:
        ours = as_command(folder, case.command)
        title = with_sizes(case.title, folder)
        called = python.submit(in_python, folder, case.call).result()
        runs = ours, called, baseline(folder, case.baseline)
        command, call, other = (getattr(one, clock) for one in runs)
        own = f"{command:.1f} {call:.2f} {ours.megabytes:,.0f}"
        figures.append(f"{own} {other:.2f} {runs[2].megabytes:,.0f} {command / other:.1f}".split())
    cells = [" → ".join(column) for column in zip(*figures, strict=True)]
    name, second, *_ = case.baseline.split()
    return [title, *cells[:3], f"`{second}`" if name == "skosalign" else name, *cells[3:]]


def make_inputs(cases: list[Case], folder: Path, shared: Path) -> None:
    """In a process of its own, as a child's peak memory starts at its parent's."""
    folder.mkdir(parents=True, exist_ok=True)
    words = dict.fromkeys(w for case in cases for w in f"{case.command} {case.baseline}".split())
    command = [*PYTHON, HERE / "speed_inputs.py", shared.resolve(), folder.name, *words]
    if subprocess.run(command, cwd=folder).returncode:
        sys.exit("The inputs could not be made. The real ones need --shared.")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--shared", type=Path, default=SHARED, help="the folder with the real data")
    add("--keep", type=Path, metavar="FOLDER", help="where the inputs stay for the next run")
    add("--factor", type=int, action="append", help="times the usual size; by default, 1 and 10")
    add("--cpu", action="store_true", help="give CPU seconds in place of wall seconds")
    add("words", nargs="*", metavar="WORD", help="only the cases with one of these in the title")
    return parser.parse_args()


def main() -> None:
    options = arguments()
    factors, clock = options.factor or [1, 10], "cpu_seconds" if options.cpu else "seconds"
    wanted = re.compile("|".join(map(re.escape, options.words)), re.IGNORECASE).search
    groups = [
        g._replace(cases=[c for c in g.cases if wanted(f"{g.title} {c.title}")]) for g in GROUPS
    ]
    if not (cases := [case for group in groups for case in group.cases]):
        sys.exit("No case has such a title.")
    failures = []
    python = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), import_all)
    with tempfile.TemporaryDirectory() as scratch, python:
        folders = [Path(options.keep or scratch, str(factor)).resolve() for factor in factors]
        for folder in folders:
            make_inputs(cases, folder, options.shared)
        show(titles := TITLES.split(","), header=True)
        for group in groups:
            if group.cases:
                sizes = " → ".join(f"{group.size * factor:,}" for factor in factors)
                show([f"**{group.title.format(sizes)}**", *[""] * (len(titles) - 1)])
            for case in group.cases:
                try:
                    show(row(case, folders, clock, python))
                except (Exception, SystemExit) as error:  # The other cases are still worth having.
                    failures.append(f"{case.title}: {error}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
