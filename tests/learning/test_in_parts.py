"""Workers learn the same bytes as one process does, from the made-up example."""

import os
import random
import signal
from functools import partial

import pytest
from clusters import local_cluster
from helpers import EXAMPLE, HEADING, KEYWORD, VOCABULARIES, rows

import skosalign as sa
from skosalign.core import records
from skosalign.io import files, tables, workplace
from skosalign.learning.voting import counts
from skosalign.records import catalogue

MARC = EXAMPLE / "export.mrc"


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as running:
        yield running.scheduler_address


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    """The two sides of each record stand in two files, each in its own order."""
    folder, table = tmp_path_factory.mktemp("apart"), rows(EXAMPLE / "records.tsv")
    for side in ("source", "target"):
        random.Random(side).shuffle(table)
        lines = (f"{row['record']}\t{row['title']}\t{row[side]}\n" for row in table if row[side])
        (folder / f"{side}.tsv").write_text(f"record\ttitle\t{side}\n{''.join(lines)}", "utf-8")
    links = f"source\trelation\ttarget\n{KEYWORD}railways\t=\t{HEADING}railroads\n"
    (folder.parent / "links.tsv").write_text(links)
    return folder


def learned(given, output, **options):
    """The bytes, and all else that `learn` tells."""
    result = sa.learn(given, output, **options)
    return output.read_bytes(), vars(result) | {"alignment": None}


def cut_small(monkeypatch, at_a_time=300):
    monkeypatch.setattr(files, "BLOCK", 9_000)
    monkeypatch.setattr(tables, "MAX_ROW_LINES", 4)
    monkeypatch.setattr(catalogue, "AT_A_TIME", at_a_time)
    monkeypatch.setattr(counts, "SHARD", 400)


def hold_few(monkeypatch):
    monkeypatch.setattr(records, "MAX_HELD", 400)
    monkeypatch.setattr(records, "SAMPLE", 300)


def test_a_cluster_gives_the_same_bytes(cluster, apart, tmp_path, monkeypatch):
    options = VOCABULARIES | {"concordance": apart.parent / "links.tsv"}
    alone = learned(EXAMPLE / "records.tsv", tmp_path / "a.tsv", **options)
    cut_small(monkeypatch)
    assert learned(apart, tmp_path / "b.tsv", cluster=cluster, **options) == alone
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tsv", "b.tsv"]


def test_headings_in_marc_give_the_same_bytes(cluster, tmp_path, monkeypatch):
    options = {"source_scheme": "kw", "target_scheme": "sth"}
    alone = learned(MARC, tmp_path / "a.tsv", **options)
    cut_small(monkeypatch)
    assert learned(MARC, tmp_path / "b.tsv", cluster=cluster, **options) == alone


@pytest.mark.parametrize(("lots", "at_a_time"), [(8, 500), (2, 200)])
def test_the_counts_are_of_all_records_though_only_a_sample_is_held(
    lots, at_a_time, apart, tmp_path, monkeypatch
):
    options = VOCABULARIES | {"subjects_only": True}
    whole = sa.learn(EXAMPLE / "records.tsv", **options)
    hold_few(monkeypatch)
    alone = learned(EXAMPLE / "records.tsv", tmp_path / "a.tsv", **options)
    cut_small(monkeypatch, at_a_time)
    monkeypatch.setattr(catalogue, "LOTS", lots)
    monkeypatch.setattr(workplace, "workers", partial(workplace.workers, most=1))
    assert learned(apart, tmp_path / "b.tsv", **options) == alone

    sampled = sa.read_alignment(tmp_path / "b.tsv")
    assert sampled.curve.records < 400 < whole.alignment.curve.records
    assert alone[1]["dually_indexed"] == whole.dually_indexed
    both = sampled.table.join(whole.alignment.table, ["left", "right"])
    assert len(both) > 100
    assert both["support", "hits"].rows() == both["support_right", "hits_right"].rows()


def test_the_clues_and_the_reach_come_from_the_sample(tmp_path, monkeypatch, cli):
    header, *lines = (EXAMPLE / "records.tsv").read_text("utf-8").splitlines()
    waiting = [line for line in lines if line.endswith("\t")]
    copies = [line.replace("\t", f"-{n}\t", 1) for n in range(9) for line in waiting]
    (path := tmp_path / "all.tsv").write_text("\n".join([header, *lines, *copies, ""]), "utf-8")
    hold_few(monkeypatch)
    assert "The rules would reach about " in cli("learn", path, "-o", "rules.tsv").out
    result = sa.learn(path)
    reached = len(sa.translate(result.alignment, path).annotations)
    assert result.alignment.clues and result.source_only == 600
    assert result.reached == pytest.approx(reached, abs=40)


def test_training_records_are_recognised_by_their_sample(monkeypatch, caplog):
    before = sa.learn(EXAMPLE / "records.tsv", subjects_only=True).alignment
    hold_few(monkeypatch)
    after = sa.learn(EXAMPLE / "records.tsv", subjects_only=True).alignment
    assert after.training != before.training
    both, others = (
        sa.read_records(EXAMPLE / n).dually_indexed() for n in ("records.tsv", "test.tsv")
    )
    for alignment in (before, after):
        assert both.have_digest(alignment.training)
        assert not others.have_digest(alignment.training)


@pytest.mark.parametrize(("module", "step"), [(catalogue, "_assemble"), (counts, "_count")])
def test_a_worker_that_is_killed_midway_changes_nothing(
    module, step, cluster, apart, tmp_path, monkeypatch
):
    def dying(shared, item):
        with calls.open("a") as file:
            file.write(".")
        if calls.stat().st_size >= 3 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return getattr(module, step)(shared, item)  # A worker has the real one.

    calls, mark = tmp_path / "calls", tmp_path / "killed"
    alone = learned(apart, tmp_path / "a.tsv", subjects_only=True)
    cut_small(monkeypatch)
    monkeypatch.setattr(module, step, dying)
    assert learned(apart, tmp_path / "b.tsv", cluster=cluster, subjects_only=True) == alone
    assert mark.exists()


def test_a_folder_that_the_workers_cannot_see(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(workplace, "Path", lambda name="": tmp_path / "absent")
    with pytest.raises(sa.SkosalignError, match=r"absent: No such file.*must see that folder"):
        sa.learn(EXAMPLE / "records.tsv", tmp_path / "rules.tsv", cluster=cluster)
    assert not list(tmp_path.iterdir())
