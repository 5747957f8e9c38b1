"""A file that is just as skosalign wrote it is read in parts. The result must be the same."""

import random
from dataclasses import replace

import pytest
from helpers import ROOT, rule

import skosalign as sa
from skosalign.alignments.formats import table
from skosalign.alignments.read import alignment_in, streamed_alignment
from skosalign.io import checksums, detect, files

TEXTS = [
    *('"Quoted"', '12" disks', "a, b", "=1+1", "'tis", "#tag", "Rock AND roll", "?", "x\\y"),
    *("R&D <b>", "100%", "a -- b", "Ökologie", "NOT", "# end", "17.10", "plain"),
]
LEFTS = ["{}", "{} AND {}", "{} OR {}", "{} AND NOT {}", "{} AND {} OR {} AND {} AND NOT {}"]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(table, "_ROWS", 23)
    monkeypatch.setattr(table, "_BLOCK", 3001)
    monkeypatch.setattr(checksums, "_BLOCK", 17)
    monkeypatch.setattr(checksums, "_HELD", 100)


def made_up(seed):
    draw = random.Random(seed)
    names = ["a", "b", "c,d", "e&f", "g/h", "é", "i%20j", *map(str, range(20))]
    rules = [
        rule(
            draw.choice(LEFTS).format(*draw.sample(names, 5)),
            draw.choice(["{}", "{}", "{} AND {}", "{} OR {}"]).format(*draw.sample(names, 2)),
            draw.choice([1.0, 0.5, 0.123, 0.00001]),
            draw.choice("<=>~"),
            reason=draw.choice([None, *TEXTS]),
            accepted=draw.choice([None, True]),
            support=draw.choice([None, 7]),
        )
        for _ in range(60)
    ]
    bare = sa.Alignment.of(rules)
    concepts = bare.source_concepts + bare.target_concepts
    labels, fields = ({c: draw.choice(TEXTS) for c in draw.sample(concepts, 30)} for _ in "lf")
    return replace(bare, labels=labels, fields=fields, title=draw.choice(TEXTS))


def both_ways(path):
    source = files.Source(path)
    return streamed_alignment(source), alignment_in(detect.read(source))


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.tsv.gz"])
@pytest.mark.parametrize("seed", range(3))
def test_awkward_texts_are_read_alike(tmp_path, name, seed):
    written = sa.convert(made_up(seed), tmp_path / name)
    quickly, carefully = both_ways(tmp_path / name)
    assert quickly == carefully == written


@pytest.mark.parametrize("name", ["a.tsv", "a.csv"])
def test_clues_are_read_alike(tmp_path, monkeypatch, name):
    monkeypatch.setattr(table, "_BLOCK", 30_011)
    stored = sa.convert(ROOT / "tests" / "stored" / "format-2.tsv", tmp_path / name)
    quickly, carefully = both_ways(tmp_path / name)
    assert stored.clues
    assert quickly == carefully == stored


@pytest.mark.parametrize("name", ["a.tsv", "a.csv"])
@pytest.mark.parametrize("gap", ["\n", "\t", '"\n# '])
def test_a_line_break_in_a_cell_shifts_nothing(tmp_path, name, gap):
    rules = [rule("a", "x", reason=f"one{gap}two"), rule("b", "y", 0.5)]
    sa.convert(sa.Alignment.of(rules), tmp_path / name)
    first, second = sa.read_alignment(tmp_path / name)
    assert (first.reason, second) == (" ".join(f"one{gap}two".split()), rules[1])


@pytest.mark.parametrize("name", ["a.tsv"])
def test_only_an_edited_file_has_a_size_limit(tmp_path, monkeypatch, alignment, name):
    path = tmp_path / name
    sa.convert(alignment, path)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert sa.read_alignment(path) == alignment
    assert sa.inspect(path).facts["rules"] == len(alignment)
    sa.convert(path, tmp_path / "b.tsv")
    sa.convert(alignment, path)  # It may also be replaced.
    path.write_bytes(path.read_bytes() + b"\n")
    with pytest.raises(sa.SkosalignError, match="holds more than"):
        sa.read_alignment(path)


def test_a_right_checksum_does_not_excuse_a_wrong_rule(tmp_path):
    sa.convert(sa.Alignment.of([rule("a", "x", 0.25)]), path := tmp_path / "a.tsv")
    content = path.read_bytes().replace(b"\t0.25\t", b"\t2.5\t")
    blank = content.replace(checksums.stated_checksum(content), checksums.BLANK_CHECKSUM.encode())
    files.write({path: checksums.with_checksum([blank])})
    assert checksums.is_intact(files.Source(path))
    with pytest.raises(sa.SkosalignError, match=r'line \d+: the confidence "2.5" must be'):
        sa.read_alignment(path)
