"""Learns from and translates made-up catalogues of growing size, and prints time and memory.

    python benchmarks/scale.py [--peer FOLDER] [RECORDS ...]

The rules of the largest catalogue are also applied to the smaller ones, which shows whether
memory grows with the file. With FOLDER, whose `peer.py` runs Omikuji Bonsai, that is run on the
smallest. Ten million records take 4 GB of temporary files.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from harness import run, show


def generate(work: Path, records: int, sources: int, learned: bool) -> Path:
    """In a process of its own, as a child's peak memory starts at its parent's."""
    path = work / ("train.tsv" if learned else "test-input.tsv")
    run(Path(__file__).with_name("generated.py"), path, records, sources, int(learned))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", type=Path, metavar="FOLDER")
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000, 10_000_000])
    options = parser.parse_args()
    sizes = sorted(options.sizes)
    titles = "Records,Source concepts,Rules,Learn s,Learn MB,Translate s,Translate MB"
    show(titles.split(","), header=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        rules, out = work / "rules.tsv", work / "out.tsv"

        def translate(records: int, sources: int) -> list[str]:
            given = generate(work, records, sources, learned=False)
            done = run("-m", "skosalign", "translate", "-q", rules, given, "--best-f1", "-o", out)
            return [f"{done.seconds:.0f}", f"{done.megabytes:,.0f}"]

        for size in sizes:
            sources = size // 10
            learn = run(
                "-m", "skosalign", "learn", "-q", generate(work, size, sources, True), "-o", rules
            )
            count = re.search(r"Learned (\S+)", learn.output)[1]
            figures = [f"{learn.seconds:.0f}", f"{learn.megabytes:,.0f}", *translate(size, sources)]
            show([f"{size:,}", f"{sources:,}", count, *figures])
            if options.peer and size == sizes[0]:
                peer = run(options.peer / "peer.py", work, out)
                fit, applied = (f"{seconds:.0f}" for seconds in json.loads(peer.output).values())
                figures = [fit, f"{peer.megabytes:,.0f}", applied, ""]
                show([f"{size:,}, Omikuji", f"{sources:,}", "", *figures])
        for size in sizes[-2:-1]:
            show(
                [f"{size:,}, by the last rules", "", "", "", "", *translate(size, sizes[-1] // 10)]
            )


if __name__ == "__main__":
    main()
