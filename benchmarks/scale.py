"""Learns from and translates made-up catalogues, alone and on a local Dask cluster.

    python benchmarks/scale.py [--learn-only] [RECORDS ...]

The cluster has two workers, of which one is killed in the middle of each command. The rules are
applied to two million new records. Thirty million records take about 25 GB of temporary files.
"""

import argparse
import filecmp
import logging
import os
import resource
import signal
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from distributed import Client, LocalCluster
from harness import run, show

TRANSLATED = 2_000_000
TITLES = (
    "Command,Records,Concepts,Alone s,Its MB,Cluster s,Command MB,Worker MB,Scheduler MB,Output"
)


def generate(path: Path, records: int, sources: int, learned: bool) -> Path:
    """In a process of its own, as a child's peak memory starts at its parent's."""
    run(Path(__file__).with_name("generated.py"), path, records, sources, int(learned))
    return path


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def both_ways(output: Path, *arguments: object) -> list[str]:
    """The cells of a command's row."""
    command, other = ("-m", "skosalign", *arguments, "-q", "-o"), output.with_stem("on-cluster")
    alone = run(*command, output)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    env = {"POLARS_MAX_THREADS": "1"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, env=env, **options) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        (killing := threading.Timer(alone.seconds / 3, os.kill, (victim, signal.SIGKILL))).start()
        shared = run(*command, other, "--cluster", cluster.scheduler_address)
        killing.join()
        worker = max(client.run(peak).values())
    figures = alone.seconds, alone.megabytes, shared.seconds, shared.megabytes, worker, peak()
    is_same = filecmp.cmp(output, other, shallow=False)
    return [*(f"{figure:,.0f}" for figure in figures), "same" if is_same else "DIFFERS"]


def apart(*arguments: object) -> list[str]:
    """The scheduler's memory must not count for the commands of the next row."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(both_ways, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000_000, 10_000_000])
    parser.add_argument("--learn-only", action="store_true")
    options = parser.parse_args()
    show(TITLES.split(","), header=True)
    with tempfile.TemporaryDirectory() as folder:
        records, rules, out = (Path(folder, name) for name in ("in.tsv", "rules.tsv", "out.tsv"))
        for size in options.sizes:
            sources = size // 10
            cells = apart(rules, "learn", generate(records, size, sources, True))
            show(["learn", f"{size:,}", f"{sources:,}", *cells])
            if options.learn_only:
                continue
            given = generate(records, TRANSLATED, sources, False)
            cells = apart(out, "translate", rules, given, "--best-f1")
            show(["translate", f"{TRANSLATED:,}", f"{sources:,}", *cells])


if __name__ == "__main__":
    main()
