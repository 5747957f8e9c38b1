"""A file that is just as skosalign wrote it is read in parts. The result must be the same."""

import random
import re
from dataclasses import replace

import pytest
from helpers import ROOT, rule

import skosalign as sa
from skosalign.alignments.formats import edoal_lines, table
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
    monkeypatch.setattr(edoal_lines, "_BLOCK", 20_011)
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


@pytest.mark.parametrize("name", ["a.tsv", "a.csv.gz", "a.rdf"])
@pytest.mark.parametrize("seed", range(2))
def test_awkward_texts_are_read_alike(tmp_path, name, seed):
    written = sa.convert(made_up(seed), tmp_path / name)
    quickly, carefully = both_ways(tmp_path / name)
    assert quickly == carefully == written


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.rdf"])
def test_clues_are_read_alike(tmp_path, monkeypatch, name):
    monkeypatch.setattr(table, "_BLOCK", 30_011)
    monkeypatch.setattr(checksums, "_BLOCK", 30_011)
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


@pytest.mark.parametrize("name", ["a.tsv", "a.rdf"])
def test_only_a_changed_file_has_a_size_limit(tmp_path, monkeypatch, alignment, name):
    path = tmp_path / name
    sa.convert(alignment, path)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert sa.read_alignment(path) == alignment
    assert sa.inspect(path).facts["rules"] == len(alignment)
    sa.convert(path, tmp_path / "b.tsv")
    sa.convert(alignment, path)  # It may also be replaced.
    path.write_bytes(path.read_bytes() + b"\n\n")
    with pytest.raises(sa.SkosalignError, match="holds more than"):
        sa.read_alignment(path)


CELL = r"(?s) <map>.*?</map>\n"


@pytest.mark.parametrize(
    ("old", "new", "is_quick"),
    [
        (r'(float">)[^<]*', r"\g<1>0.77", True),
        (r'(Instance rdf:about="[^"]*)', r"\1-other", True),
        ("<relation>[^<]*", "<relation> close ", True),
        (CELL, "", True),
        (CELL, r"<!--\n\g<0>-->\n", False),
        (CELL, r"\g<0>\g<0>", False),
        (r'(Instance rdf:about="[^"]*)', r"\1 x", False),
        ('Relation rdf:about="[^"]*', 'Relation rdf:about="http://example.org/author', False),
        ("#equals", "#lower-than", False),
        (" <xml>", ' <xml xmlns:sa="urn:x">', False),
        ("</onto2>\n", "</onto2>\n <ext:note/>", False),
    ],
)
def test_edited_edoal_is_read_as_its_graph_says(tmp_path, old, new, is_quick):
    rules = [rule("a AND b", "x", 0.9, support=9, hits=8), rule("c", "y", 0.8, support=5, hits=4)]
    sa.convert(sa.Alignment.of(rules), path := tmp_path / "a.rdf")
    text, count = re.subn(old, new, path.read_text("utf-8"), count=1)
    path.write_text(text, "utf-8")
    quickly, carefully = both_ways(path)
    assert (count, quickly is not None) == (1, is_quick)
    assert sa.read_alignment(path) == carefully
    assert sa.read_alignment(path).notices == carefully.notices


@pytest.mark.parametrize("cut", [3, 12, 25, 3000])
def test_truncated_edoal_is_refused(tmp_path, alignment, cut):
    sa.convert(alignment, path := tmp_path / "a.rdf")
    path.write_bytes(path.read_bytes()[:-cut])
    with pytest.raises(sa.SkosalignError, match=r"line \d+: .* truncated"):
        sa.read_alignment(path)


def test_a_right_checksum_does_not_excuse_a_wrong_rule(tmp_path):
    sa.convert(sa.Alignment.of([rule("a", "x", 0.25)]), path := tmp_path / "a.tsv")
    content = path.read_bytes().replace(b"\t0.25\t", b"\t2.5\t")
    blank = content.replace(checksums.stated_checksum(content), checksums.BLANK_CHECKSUM.encode())
    files.write({path: checksums.with_checksum([blank])})
    assert checksums.is_intact(files.Source(path))
    with pytest.raises(sa.SkosalignError, match=r'line \d+: the confidence "2.5" must be'):
        sa.read_alignment(path)
