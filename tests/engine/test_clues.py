"""Titles, creators, language and year as evidence, on a made-up catalogue."""

import math
import random
from collections import defaultdict
from dataclasses import replace

import pytest
from helpers import ROOT, R, S, T, assigned, check_short_explanation, rows

import skosalign as sa
from skosalign.engine.clues.evidence import ClueIndex

HEADER = "record\tsource\ttarget\ttitle\tcreator\tlanguage\tyear\n"
FILLERS = ["notes", "study", "history", "guide", "report", "survey"]


def book(chance):
    """The subject tells the topic. Only the title or the creator tells the kind of book."""
    topic, kind = chance.randrange(12), chance.choice(["yearbook", "novel", "other", "other"])
    title = f"{chance.choice(FILLERS)} {chance.choice(FILLERS)}"
    title += f" {'abcdefghijkl'[topic] * 4}" * (chance.random() < 0.7)
    title += " Jahrbuch" * (kind == "yearbook")
    creator = "Zyx, Quirina|Doe, J." if kind == "novel" else f"Writer {chance.randrange(200)}"
    targets = {f"t{topic}" if chance.random() < 0.93 else "stray", kind} - {"other"}
    targets = " ".join(T + target for target in sorted(targets))
    return [f"{S}s{topic}", targets, title, creator, "ger", str(chance.randrange(1990, 2020))]


def write(path, books, blank=()):
    lines = (
        "\t".join([f"{R}{path.stem}{n}", *("" if at in blank else c for at, c in enumerate(cells))])
        for n, cells in enumerate(books)
    )
    path.write_text(HEADER + "\n".join(lines) + "\n", encoding="utf-8")
    return path


CHANCE = random.Random(0)
TRAINING, OTHERS = ([book(CHANCE) for _ in range(count)] for count in (1200, 400))


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clues")
    sa.learn(write(folder / "train.tsv", TRAINING), folder / "rules.tsv")
    return folder / "rules.tsv"


@pytest.fixture
def waiting(tmp_path):
    return write(tmp_path / "w.tsv", OTHERS, blank=[1])


def quality(translation):
    real = {(f"{R}w{n}", t) for n, cells in enumerate(OTHERS) for t in cells[1].split()}
    found = {(record, concept) for record, concept, _ in assigned(translation)}
    return len(found & real) / len(found), len(found & real) / len(real)


def test_clues_find_what_subjects_cannot(rules, waiting):
    whole = sa.translate(rules, waiting)
    precision, recall = quality(whole)
    assert recall > 0.9 and precision == pytest.approx(whole.expected_precision, abs=0.03)
    assert quality(sa.translate(rules, waiting, subjects_only=True))[1] < 0.7


def test_the_points_are_named_and_add_up_to_the_confidence(rules, waiting):
    table = sa.translate(rules, waiting, cutoff=0.2).explanation()
    points, best = defaultdict(float), {}
    for row in table.iter_rows(named=True):
        points[row["record"], row["concept"], row["confidence"]] += row["points"]
        best.setdefault(row["concept"], row["rule"])
    for (_, _, confidence), total in points.items():
        assert 1 / (1 + math.exp(-total / 100)) == pytest.approx(confidence, abs=0.003)
    assert 'title has "jahrbuch"' in table.filter(concept=T + "yearbook")["rule"]
    assert "jahrbuch" in best[T + "yearbook"]
    assert best[T + "novel"] in ("creator is Zyx, Quirina", "creator is Doe, J.")


@pytest.mark.parametrize("seed", range(4))
def test_the_report_has_the_deciding_reasons_and_the_sum_of_the_rest(rules, tmp_path, seed):
    chance = random.Random(seed)
    books = [book(chance) for _ in range(60)]
    for cells in books:
        cells[0] = " ".join(f"{S}s{n}" for n in chance.sample(range(12), chance.randrange(4)))
        cells[2] *= chance.random() < 0.9
    waiting, why = write(tmp_path / "w.tsv", books, blank=[1]), tmp_path / "why.tsv"
    rules, decisions = sa.read_alignment(rules), tmp_path / "d.tsv"
    decisions.write_text(
        "# skosalign-decisions\t2\nverdict\tleft\trelation\tright\n"
        + f"reject\t{S}s0\t<\t{T}t0\naccept\t{S}s1\t<\t{T}novel\n" * (seed % 2)
    )
    if seed > 1:  # Rules that a person has added stand on their own confidence.
        pairs = [(f"{S}s{n}", f"{T}t{(n + 1) % 12}") for n in range(12)]
        added = [sa.Rule(sa.Expression.of(s), "<", sa.Expression.of(t), 0.99) for s, t in pairs]
        rules = rules.with_rules([*rules, *added])
    cutoff = chance.choice([0.05, 0.5])
    result = sa.translate(rules, waiting, cutoff=cutoff, decisions=decisions, explain=why)
    check_short_explanation(why, result)
    assert any("the starting points and" in row["rule"] for row in rows(why))


def test_the_clues_are_weighed_once_for_the_records_and_their_report(
    rules, waiting, tmp_path, monkeypatch
):
    weighed, evidence = [], ClueIndex.evidence

    def counting(index, records, *others):
        weighed.append(len(records))
        return evidence(index, records, *others)

    monkeypatch.setattr(ClueIndex, "evidence", counting)
    sa.translate_file(rules, waiting, explain=tmp_path / "why.tsv")
    assert sum(weighed) == len(OTHERS)


def test_records_without_subjects_are_served_and_counted_apart(rules, tmp_path, cli):
    bare = write(tmp_path / "w.tsv", OTHERS, blank=[0, 1])
    summary, translation = sa.translate_file(rules, bare), sa.translate(rules, bare)
    assert summary.without_subjects == len(translation.annotations) > 300
    precision, _ = quality(translation)
    assert precision > 0.8
    assert summary.precision_without_subjects == pytest.approx(precision, abs=0.04)
    assert "had no source subject" in cli("translate", rules, bare, "-o", "out.tsv").out


def test_subjects_alone_give_what_they_gave_without_clues(rules, tmp_path, waiting, caplog):
    plain = sa.learn(write(tmp_path / "train.tsv", TRAINING), subjects_only=True).alignment
    assert plain.clues is None and plain == sa.read_alignment(rules).without_clues()
    expected = assigned(sa.translate(plain, waiting))
    assert assigned(sa.translate(rules, waiting, engine="sparql")) == expected
    assert "clues from titles, creators, language and year stay unused" in caplog.text
    untitled = write(tmp_path / "w.tsv", OTHERS, blank=[1, 2])
    assert assigned(sa.translate(rules, untitled)) == expected


def test_clues_that_say_nothing_are_left_out(tmp_path):
    chance = random.Random(1)
    books = [
        [f"{S}s{n % 9}", f"{T}t{n % 9}", chance.choice(FILLERS), "", "", ""] for n in range(400)
    ]
    assert sa.learn(write(tmp_path / "r.tsv", books)).alignment.clues is None


@pytest.mark.parametrize("name", ["p.rdf", "p.ttl", "p.sssom.tsv", "p.json", "p.rq"])
def test_nothing_published_has_a_title_or_a_name(rules, tmp_path, name):
    for path in sa.publish(rules, tmp_path / name).files:
        text = path.read_text("utf-8").lower()
        assert "jahrbu" not in text and "quirina" not in text


@pytest.mark.parametrize("name", ["copy.tsv", "copy.csv", "copy.rdf"])
def test_a_working_alignment_keeps_its_clues(rules, tmp_path, name):
    sa.convert(rules, tmp_path / name)
    assert sa.read_alignment(tmp_path / name) == sa.read_alignment(rules)


def test_a_misnamed_source_column_is_named_as_the_fault(rules, waiting):
    waiting.write_text(waiting.read_text().replace("source\ttarget", "keywords\tnew", 1))
    with pytest.raises(sa.InputError, match=r"no column is named for the subjects.*keywords"):
        sa.translate(rules, waiting)


def test_subjects_of_another_vocabulary_are_not_passed_over_for_the_titles(rules, waiting):
    foreign = [[cells[0] + "x", *cells[1:]] for cells in OTHERS]
    with pytest.raises(sa.InputError, match="400 records have source subjects, but the rules know"):
        sa.translate(rules, write(waiting, foreign, blank=[1]))
    assert assigned(sa.translate(rules, write(waiting, foreign[:20], blank=[1])))


def test_no_recall_is_promised_where_most_records_lack_subjects(rules, tmp_path):
    books = OTHERS[:5] + [["", *cells[1:]] for cells in OTHERS[5:]]
    summary = sa.translate_file(rules, write(tmp_path / "w.tsv", books, blank=[1]))
    assert summary.expected_precision and summary.expected_recall is None


def test_a_wrong_code_does_not_hide_the_subjects(tmp_path):
    def field(code, text):
        return f"=650  \\7$a{text.rpartition('/')[2]}$2{code}\n"

    def record(n, source, targets, title, *_):
        subjects = field("old", source) + field("rare", source) * (n % 100 == 0)
        subjects += "".join(field("new", target) for target in targets.split() if n % 4)
        return f"=LDR  00000nam a2200000 a 4500\n=001  {n}\n=245  00$a{title}\n{subjects}\n"

    export, output = tmp_path / "export.mrk", tmp_path / "out.mrk"
    export.write_text("".join(record(n, *cells) for n, cells in enumerate(TRAINING[:600])))
    rules = sa.learn(export, source_scheme="old", target_scheme="new").alignment
    for wrong in ({"source_scheme": "rare"}, {"target_scheme": "nwe"}):
        with pytest.raises(sa.InputError, match=r"learned with (old|new) .* says (rare|nwe)"):
            sa.translate_file(rules, export, output, **wrong)
    assert not output.exists()
    assert sa.translate_file(rules, export, source_scheme="OLD", target_scheme="new").assigned


def test_a_record_gets_the_same_in_any_company(rules, tmp_path, waiting):
    among_all = assigned(sa.translate(rules, waiting))
    assert set() < assigned(sa.translate(rules, write(waiting, OTHERS[:7], [1]))) <= among_all


def test_clue_rows_may_be_sorted_or_deleted_but_not_damaged(rules, tmp_path, waiting):
    lines = rules.read_text("utf-8").splitlines(keepends=True)
    first = next(n for n, line in enumerate(lines) if line.startswith("# clues"))
    edited, expected = tmp_path / "edited.tsv", assigned(sa.translate(rules, waiting))

    edited.write_text("".join(lines[:first] + sorted(lines[first:-1], reverse=True) + lines[-1:]))
    assert {a[:2] for a in assigned(sa.translate(edited, waiting))} == {a[:2] for a in expected}
    edited.write_text("".join(line for line in lines if "jahrbu" not in line))
    assert T + "yearbook" not in {a[1] for a in assigned(sa.translate(edited, waiting))}
    edited.write_text("".join(lines[:first] + lines[-1:]))
    assert sa.read_alignment(edited) == sa.read_alignment(rules).without_clues()
    edited.write_text("".join(line for line in lines if "\tweights\t" not in line))
    with pytest.raises(sa.InputError, match="its clues are damaged"):
        sa.read_alignment(edited)


def test_verdicts_stand_against_the_clues(rules, tmp_path):
    untold = [[f"{S}s{n}", "", "notes", "", "", ""] for n in (0, 1)]
    records, decisions = write(tmp_path / "w.tsv", untold), tmp_path / "d.tsv"
    before = {a[:2] for a in assigned(sa.translate(rules, records))}
    assert before == {(f"{R}w0", T + "t0"), (f"{R}w1", T + "t1")}
    decisions.write_text(
        "# skosalign-decisions\t2\nverdict\tleft\trelation\tright\n"
        f"reject\t{S}s0\t<\t{T}t0\naccept\t{S}s1\t<\t{T}novel\n"
    )
    after = sa.translate(rules, records, decisions=decisions)
    assert {a[:2] for a in assigned(after)} == {(f"{R}w1", T + "t1"), (f"{R}w1", T + "novel")}
    assert after.expected_precision < 0.6


def test_a_retired_target_is_not_assigned_by_a_clue(rules, waiting):
    kept = [c for c in sa.read_alignment(rules).target_concepts if c != T + "novel"]
    target = sa.Vocabulary({concept: sa.Concept(concept) for concept in kept})
    found = {a[1] for a in assigned(sa.translate(rules, waiting, target=target))}
    assert T + "yearbook" in found and T + "novel" not in found

    moved = sa.Concept(T + "novel", successors=(T + "fiction",), deprecated=True)
    more = {T + "novel": moved, T + "fiction": sa.Concept(T + "fiction")}
    carried = sa.carry(rules, target=replace(target, concepts=target.concepts | more)).alignment
    assert T + "fiction" in {a[1] for a in assigned(sa.translate(carried, waiting))}


def test_the_stored_file_of_format_2_still_gives_the_same(waiting):
    """It was learned from 400 of the made-up books."""
    stored = ROOT / "tests" / "stored"
    expected = {
        (row["record"], row["concept"], float(row["confidence"]))
        for row in rows(stored / "format-2-result.tsv")
    }
    found = assigned(sa.translate(stored / "format-2.tsv", waiting))
    assert {one for one in found if one[0] in {record for record, *_ in expected}} == expected
