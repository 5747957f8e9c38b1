import csv
import gzip
import io
import pickle
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from skosalign.core.errors import InputError
from skosalign.io import files, tables
from skosalign.io.parcels import packed
from skosalign.records.formats import stream
from skosalign.records.options import RecordOptions
from skosalign.records.parts import parts_of
from skosalign.records.read import opened


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 3_000)
    monkeypatch.setattr(tables, "MAX_ROW_LINES", 5)
    monkeypatch.setattr(stream, "BATCH_RECORDS", 2)


def sent(path):
    return [packed(part) for part in parts_of(opened(path, RecordOptions()))]


def contents(batches):
    return [(b.records.rows(), b.subjects.rows(), b.notices, b.held) for b in batches]


def table_text(rows=600):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["record", "title", "source"])
    writer.writerows(
        [f"r{n // 3}", f'Tür "{n // 3}"\nr0,x,y\n', f"http://example.org/{n}"] for n in range(rows)
    )
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("plain.csv", str.encode),
        ("windows.csv", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
        ("packed.csv.gz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_a_table_is_cut_between_its_records(tmp_path, request, name, stored):
    (path := tmp_path / name).write_bytes(stored(table_text()))
    (whole,) = (pickle.loads(part).read() for part in sent(path))
    request.getfixturevalue("tiny")
    parts = sent(path)
    batches = [pickle.loads(part).read() for part in parts]
    assert len(batches) > 5
    assert pl.concat(batch.records for batch in batches).equals(whole.records)
    assert pl.concat(b.subjects["key", "place"] for b in batches).equals(
        whole.subjects["key", "place"]
    )
    assert (b"http://example.org/" in parts[2]) == (name != "plain.csv")


@given(
    st.lists(st.text('a",\t \n', max_size=6), min_size=8, max_size=40),
    st.sampled_from(",\t"),
    st.integers(1, 30),
)
@example(["", "", 'aaaa,"', "", "", 'aaa\t,"', "", ""], ",", 1)
def test_any_text_gives_the_same_rows_or_the_same_line_of_error_in_any_pieces(rows, mark, size):
    text = mark.join("abcdefghij") + "\n" + "x\n" * 4 + "\n".join(rows)

    def read(pieces):
        try:
            cut = tables.stretches(pieces, "name", 0, mark, "records")
            return [row for stretch in cut for row in stretch.table().rows.rows()]
        except InputError as error:
            return str(error).partition(":")[0]

    ends = [*range(0, len(text), size), len(text)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "MAX_ROW_LINES", 4)
        assert read(text[a:b] for a, b in pairwise(ends)) == read(iter([text]))


def test_an_error_in_a_late_part_names_its_line(tmp_path, tiny):
    (path := tmp_path / "a.csv").write_text(table_text(300) + "a,b,c,d\n" + table_text(300))
    with pytest.raises(InputError, match=r"a\.csv, line 902: the row has more cells"):
        [pickle.loads(part).read() for part in sent(path)]


@pytest.mark.parametrize(
    "name",
    [
        "gpo-census-utf8.mrc",
        "gpo-basic.marcxml.xml",
        "k10plus-plain.pica",
        "bartoc-registries.jskos.ndjson",
        "gutenberg-pg7.rdf",
    ],
)
def test_parts_that_were_sent_give_the_batches_of_the_file(shared, tiny, name):
    (file,) = opened(path := shared / "records" / name, RecordOptions())
    read = contents(pickle.loads(part).read() for part in sent(path))
    assert read == contents(file.batches(False))
    assert (len(read) > 1) == (not name.endswith(".rdf"))


def test_a_worker_must_see_the_same_file(tmp_path):
    (path := tmp_path / "a.csv").write_text(table_text())
    (part,) = sent(path)
    path.write_text(table_text().replace("r7", "r8"))
    with pytest.raises(InputError, match=r"a\.csv: it has changed, or a worker has another file"):
        pickle.loads(part)
    path.unlink()
    with pytest.raises(InputError, match=r"a\.csv: a worker cannot read it: No such file.*shared"):
        pickle.loads(part)
