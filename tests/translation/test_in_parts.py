"""Workers give the bytes and the summary that one process gives. Made-up records."""

import gzip
import json
import logging
import os
import signal
import tarfile
from dataclasses import replace

import pytest
from catalogues import COAL, FAST, RULES, marc, marcxml, record
from clusters import local_cluster
from helpers import EXAMPLE, VOCABULARIES

import skosalign as sa
from skosalign.io import cores, files, tables
from skosalign.records.batch import Stamp
from skosalign.records.formats import stream
from skosalign.translation import run, steps
from skosalign.translation.job import Job

HEADINGS = (
    ["650 #0 $aCoal$xMining"],
    ["651 #0 $aZürich", "650 #7 $aTowns$2other"],
    ["650 #0 $aCoal$xMining", COAL],
    [],
)
RECORDS = [
    record(f"r{n % 22}", *HEADINGS[n % 4], f"650 #0 $aUnknown {n % 7}", f"650 #7 $aX$2own{n // 5}")
    for n in range(24)
]
BINARY = marc(*RECORDS[:17]) + b"00026damaged\x1d" + marc(*RECORDS[17:])
ROWS = "".join(
    f'r{n // 2 % 14},"Title\n{n // 2 % 14}",{("Coal--Mining", "Zürich", f"Odd {n}")[n % 3]},lcsh\n'
    for n in range(40)
)
ZURICH = "urn:skosalign:terms:lcsh:zürich"


def numbered(template):
    return "".join(template.format(n=n) for n in range(1, 13)).encode()


FILES = {
    "a.mrc": BINARY,
    "b.mrc.gz": gzip.compress(BINARY),
    "c.xml": marcxml(*RECORDS),
    "d.mrk": "\n".join(map(str, RECORDS)).encode(),
    "e.json": json.dumps([one.as_dict() for one in RECORDS]).encode(),
    "f.csv": f"record,title,subject,scheme\n{ROWS}".encode(),
    "g.seq": numbered(
        "{n:09} LDR   L 00000nam^a2200000^i^4500\n{n:09} 001   L a{n}\n{n:09} 651 0 L $$aZürich\n"
    ),
    "i.xml": b'<all xmlns:dc="http://purl.org/dc/elements/1.1/">%s</all>'
    % numbered(
        '<dc><dc:identifier>d{n}</dc:identifier><dc:subject xsi:type="dcterms:LCSH">Zürich'
        "</dc:subject></dc>\n"
    ),
    "j.ndjson": numbered(f'{{{{"uri": "urn:j:{{n}}", "subject": [{{{{"uri": "{ZURICH}"}}}}]}}}}\n'),
    "k.nt": numbered(f"<urn:k:{{n}}> <http://purl.org/dc/terms/subject> <{ZURICH}> .\n"),
}


@pytest.fixture(scope="module")
def cluster():
    with local_cluster() as running:
        yield running.scheduler_address


@pytest.fixture(autouse=True)
def tiny_parts(monkeypatch):
    monkeypatch.setattr(stream, "BATCH_RECORDS", 9)
    monkeypatch.setattr(files, "BLOCK", 500)
    monkeypatch.setattr(tables, "MAX_ROW_LINES", 4)
    monkeypatch.setattr(Stamp, "now", lambda stamp: stamp._replace(at="20010203040506"))


@pytest.fixture
def folder(tmp_path):
    (given := tmp_path / "given").mkdir()
    for name, content in FILES.items():
        (given / name).write_bytes(content)
    return given


def outcome(rules, given, into, name="out", **options):
    """The summary, and the content of each file that was written."""
    into.mkdir()
    reports = {"explain": into / "explain.tsv", "untranslated": into / "untranslated.tsv"}
    summary = sa.translate_file(rules, given, into / name, cutoff=0.5, **reports, **options)
    paths = (path for path in into.rglob("*") if path.is_file())
    return summary, {path.relative_to(into).as_posix(): path.read_bytes() for path in paths}


def test_a_folder_of_each_format_and_its_undo(cluster, folder, tmp_path):
    alone = outcome(RULES, folder, tmp_path / "alone")
    assert outcome(RULES, folder, tmp_path / "shared", cluster=cluster) == alone
    summary, written = alone
    assert [name for name, old in FILES.items() if written[f"out/{name}"] == old] == []
    assert b"20010203" in written["out/a.mrc"]
    assert any("a.mrc, record 18 at byte" in "".join(n.examples) for n in summary.notices)
    _, undone = outcome(
        RULES, tmp_path / "alone/out", tmp_path / "undone", undo=True, cluster=cluster
    )
    lost = [name for name, old in FILES.items() if undone[f"out/{name}"] != old]
    assert lost == ["b.mrc.gz"]
    assert gzip.decompress(undone["out/b.mrc.gz"]) == BINARY


def test_pica_and_a_dry_run(cluster, tmp_path):
    (given := tmp_path / "a.pica").write_bytes(numbered("003@ $0p{n}\n044A $aZürich\n\n"))
    rules = replace(RULES, labels=RULES.labels | {FAST + "2": "Zürich"})
    alone, shared = [], []
    for shown, address in (alone, None), (shared, cluster):
        options = {"cutoff": 0.5, "target_scheme": "044Z", "cluster": address}
        sa.translate_file(rules, given, dry_run=shown.append, **options)
    assert len(alone) == 12 and shared == alone


def test_an_archive_on_two_cores(folder, tmp_path, monkeypatch, caplog):
    with tarfile.open(given := tmp_path / "given.tar", "w") as archive:
        for path in (
            EXAMPLE / "source.ttl",
            folder / "a.mrc",
            folder / "c.xml",
            EXAMPLE / "target.ttl",
        ):
            archive.add(path, path.name)
    options = {"name": "out.tar", "update_005": True, "drop_source": True}
    alone = outcome(RULES, given, tmp_path / "alone", **options)
    monkeypatch.setattr(run, "BYTES_PER_PROCESS", 1)
    monkeypatch.setattr(cores.loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(cores, "_MEMORY", 1)
    here, translate = [], Job.translate
    monkeypatch.setattr(Job, "translate", lambda job, o: here.append(o.number) or translate(job, o))
    with caplog.at_level(logging.INFO):
        assert outcome(RULES, given, tmp_path / "shared", **options) == alone
    assert 0 < len(here) < 6 and "A worker has failed" not in caplog.text
    with tarfile.open(tmp_path / "shared/out.tar") as archive:
        assert archive.getnames() == ["source.ttl", "a.mrc", "c.xml", "target.ttl"]


def test_learned_rules_with_clues_return_the_same_translation(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", (EXAMPLE / "records.tsv").stat().st_size // 3)
    rules = sa.learn(EXAMPLE / "records.tsv", **VOCABULARIES).alignment
    alone, shared = (
        sa.translate(rules, EXAMPLE / "records.tsv", **VOCABULARIES, also_indexed=True, cluster=one)
        for one in (None, cluster)
    )
    assert shared.annotations and shared.annotations == alone.annotations
    assert shared.explanation().equals(alone.explanation())


def test_the_order_in_which_a_worker_gets_its_batches_changes_nothing(
    folder, tmp_path, monkeypatch
):
    def backwards(job, each, _pool):
        return [(step, job.translate(step.order)) for step in list(each)[::-1]][::-1]

    alone = outcome(RULES, folder / "a.mrc", tmp_path / "alone", "out.mrc")
    monkeypatch.setattr(run, "translated", backwards)
    assert outcome(RULES, folder / "a.mrc", tmp_path / "shared", "out.mrc") == alone


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, folder, tmp_path, monkeypatch):
    mark = tmp_path / "killed"

    def dying(job, order):
        if order.number == 2 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return job.translate(order)

    alone = outcome(RULES, folder / "c.xml", tmp_path / "alone", "out.xml")
    monkeypatch.setattr(steps, "_translate", dying)
    assert (
        outcome(RULES, folder / "c.xml", tmp_path / "shared", "out.xml", cluster=cluster) == alone
    )
    assert mark.exists()


def test_a_file_that_the_workers_cannot_see(cluster, folder, cli, monkeypatch):
    def elsewhere(span):
        fetch, (name, *place) = reduce(span)
        return fetch, (f"{name}.absent", *place)

    reduce = stream.Span.__reduce__
    monkeypatch.setattr(stream.Span, "__reduce__", elsewhere)
    sa.convert(RULES, rules := folder.parent / "rules.tsv")
    before = set(folder.parent.iterdir())
    error = cli("translate", rules, folder / "a.mrc", "-o", "out.mrc", "--cluster", cluster).error
    assert "a worker cannot read it: No such file or directory. Each worker must see" in error
    assert set(folder.parent.iterdir()) == before


def test_swapped_columns_are_refused_after_batches_without_subjects(tmp_path):
    empty = "".join(f"r{n}\t\t\n" for n in range(200))
    (given := tmp_path / "a.tsv").write_text(f"record\tsource\ttarget\n{empty}x\t{FAST}1\t\n")
    with pytest.raises(sa.InputError, match="seem to be swapped"):
        sa.translate_file(RULES, given, tmp_path / "out.tsv", cutoff=0.5)
