import logging
import os
import signal
import subprocess
import sys
import time
from itertools import count, islice

import psutil
import pytest
from clusters import local_cluster
from helpers import ROOT

from skosalign.core.errors import InputError, SkosalignError
from skosalign.io import cores
from skosalign.io.workers import workers


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as running:
        yield running


@pytest.fixture(params=["alone", "cores", "cluster"])
def pool(request, monkeypatch):
    monkeypatch.setattr(cores.loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(cores, "_MEMORY", 1)
    address = request.param == "cluster" and request.getfixturevalue("cluster").scheduler_address
    with workers(address or None, 1 if request.param == "alone" else None) as made:
        yield made


def test_results_warnings_and_errors_come_in_the_order_of_the_items(pool, caplog):
    def counting(seen, item):
        seen.append(item)
        return item * item, os.getpid(), len(seen)

    taken = count()
    results = list(islice(pool.map(counting, taken, []), 30))
    assert [square for square, _, _ in results] == [n * n for n in range(30)]
    assert next(taken) < 40
    processes = {process for _, process, _ in results}
    assert len(processes) == (2 if pool.pool else 1)
    # Each has got the list once, and has kept it.
    assert sum(seen == 1 for _, _, seen in results) == len(processes)

    def failing(name, item):
        if item == 1:
            raise InputError(name, "it is broken", 7)
        logging.getLogger("skosalign.test").warning("%d%% odd", item)

    def items():
        yield from range(2)
        raise SkosalignError("a later error")

    with pytest.raises(InputError, match=r"^a\.tsv, line 7: it is broken$"):
        list(pool.map(failing, items(), "a.tsv"))
    assert [r.getMessage() for r in caplog.records if r.name == "skosalign.test"] == ["0% odd"]


def test_a_killed_worker_changes_nothing(pool, tmp_path):
    def work(shared, item):
        command, mark = shared
        if os.getpid() != command and item == 1 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return -item

    mark = tmp_path / "killed"
    assert list(pool.map(work, range(12), (os.getpid(), mark))) == [-n for n in range(12)]
    assert mark.exists() == bool(pool.pool)


@pytest.mark.parametrize("pool", ["cores"], indirect=True)
def test_a_worker_that_grows_is_not_started_again(pool):
    def growing(held, seconds):
        held.append(b"x" * 2**28)
        time.sleep(seconds)
        return os.getpid()

    assert len(set(pool.map(growing, [0, 1.1], [])) | set(pool.map(growing, [0], []))) == 1


def test_a_cluster_that_fails_is_named(monkeypatch):
    refused = pytest.raises(
        SkosalignError, match=r"the Dask cluster at nonsense://127.0.0.1 failed"
    )
    with refused, workers("nonsense://127.0.0.1"):
        pass
    monkeypatch.setattr("skosalign.io.cluster.PATIENCE", 0.2)
    with local_cluster(0) as empty, workers(empty.scheduler_address) as pool:
        with pytest.raises(SkosalignError, match="has had no worker"):
            list(pool.map(max, [1], 2))
        assert not [name for name in empty.scheduler.worker_plugins if "skosalign" in name]


SCRIPT = """
import os, sys, time
from skosalign.io import cores
from skosalign.io.workers import workers
cores.loky.cpu_count, cores._MEMORY = lambda: 2, 1
def work(_, item):
    print(os.getpid(), flush=True)
    time.sleep(600)
try:
    with workers() as pool:
        list(pool.map(work, range(2), None))
except KeyboardInterrupt:
    sys.exit(130)
"""


def test_ctrl_c_ends_a_script_without_a_main_guard_and_all_its_workers(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (records := tmp_path / "records").mkdir()
    (records / "joblib.py").write_text("raise SystemExit('a file in the current folder was run')")
    (temporary := tmp_path / "temporary").mkdir()
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(temporary)},
        cwd=records,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        worker = int(script.stdout.readline())
        time.sleep(0.1)
        os.killpg(script.pid, signal.SIGINT)
        assert script.communicate(timeout=60) == (b"", b"")
    assert script.returncode == 130
    assert worker != script.pid and not psutil.pid_exists(worker)
    assert not list(temporary.iterdir())
