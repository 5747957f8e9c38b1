"""The benchmark of speed still fits the product. No time is judged here."""

import runpy
import subprocess
import sys

from helpers import ROOT

import skosalign


def test_each_case_calls_a_public_function():
    groups = runpy.run_path(ROOT / "benchmarks" / "speed_cases.py")["GROUPS"]
    called = {case.call.partition("(")[0] for group in groups for case in group.cases}
    assert {"learn", "match", "translate_file"} <= called <= set(skosalign.__all__)


def test_a_case_makes_its_input_and_prints_a_row():
    command = [sys.executable, ROOT / "benchmarks" / "speed.py", "--factor", "1", "read owl"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    *_, group, row = ([cell.strip() for cell in line.split("|")] for line in printed.splitlines())
    assert group[1] == "**A made-up vocabulary of 5,000 concepts**"
    assert (row[1], row[5], len(row)) == ("Read OWL", "pyoxigraph", 10)
