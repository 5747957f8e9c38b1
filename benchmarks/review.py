"""How long a reviewer waits: for the page, a decision and a search, as Chromium shows them.

No other tool reviews such rules, so the yardstick is a page that is ready in 10 s and answers in
200 ms. The rules are learned from the training records; the page gets the test records too.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import SHARED, run, vocabularies
from playwright.sync_api import sync_playwright

#: Runs in the page: the milliseconds from an action to the evidence that follows it.
TIMED = """async (text) => {
  const evidence = document.querySelector(".evidence");
  const shown = new Promise((done) => new MutationObserver(done).observe(evidence, { childList: true }));
  const start = performance.now();
  if (text.length === 1) document.body.dispatchEvent(new KeyboardEvent("keydown", { key: text, bubbles: true }));
  else Object.assign(document.querySelector("[type=search]"), { value: text }).dispatchEvent(new Event("input"));
  await shown;
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""  # noqa: E501


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--alignment", type=Path, help="use these rules, and learn none")
    parser.add_argument("--steps", type=int, default=100, help="decisions, and searches")
    parser.add_argument("corpus", nargs="?", default="tib-gnd-bk")
    options = parser.parse_args()
    corpus = options.shared / "corpora" / options.corpus
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rules = options.alignment or folder / "rules.tsv"
        run(options.shared / "tools/score.py", "split", corpus, folder)
        if options.alignment is None:
            run(
                "-m",
                "skosalign",
                "learn",
                folder / "train.tsv",
                "-qo",
                rules,
                *vocabularies(corpus),
            )
        records = "--records", folder / "train.tsv", "--records", folder / "test-input.tsv"
        arguments = rules, *records, *vocabularies(corpus), "--decisions", folder / "decisions.tsv"
        measure(arguments, options.steps)


def measure(arguments: tuple[object, ...], steps: int) -> None:
    command = [
        sys.executable,
        "-m",
        "skosalign",
        "review",
        "-q",
        "--no-browser",
        *map(str, arguments),
    ]
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(server.stdout.readline().split()[-1] + "#queue")
                page.wait_for_selector(".evidence h2")
                ready = time.perf_counter() - start
                print(f"Rules: {page.locator('option[value=all]').text_content()}")
                print(f"Ready, from the command to the first rule: {ready:.1f} s")
                labels = page.locator(".items .left bdi").all_text_contents()
                for name, texts in (
                    ("Decision, up to the next rule", ["ar"[n % 2] for n in range(steps)]),
                    (
                        "Search",
                        [labels[n % len(labels)][: 2 + n % 7].ljust(2) for n in range(steps)],
                    ),
                ):
                    times = sorted(page.evaluate(TIMED, text) for text in texts)
                    print(
                        f"{name}: median {statistics.median(times):.0f} ms, "
                        f"95% within {times[int(0.95 * (len(times) - 1))]:.0f} ms"
                    )
                start = time.perf_counter()
                page.keyboard.press("1")
                page.wait_for_selector("text=get a concept")
                print(f"Coverage, the first time: {time.perf_counter() - start:.1f} s")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
