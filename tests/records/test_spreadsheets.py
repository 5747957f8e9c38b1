"""Tables of records with labels and notations, in any layout."""

import csv
import os
import random
import subprocess
import sys

import openpyxl
import pytest
from catalogues import notices, subjects
from helpers import (
    EXAMPLE,
    ROOT,
    R,
    S,
    T,
    assigned,
    rows,
    rule,
    write_records,
)

import skosalign as sa
from skosalign.io import files, tables
from skosalign.records.resolving.resolver import AMBIGUOUS

TOPICS = [
    ("Coal; Mining", "17.10"),
    ("Computers, Small", "004"),
    ("Sums", "=SUM(A1)"),
    ("Zürich", "4"),
]
ROWS = [(f"r{n}", *TOPICS[n % 4]) for n in range(60)] + [
    (f"new{n}", TOPICS[n][0], "") for n in range(4)
]
CLEAN = "record\tsource\ttarget\n" + "".join("\t".join(row) + "\n" for row in ROWS)
NAMED = {"record_column": "No.", "source_column": "Keywords", "target_column": "Class"}
LOGIC = sa.Alignment.of([rule("a", "x", 0.9), rule("a AND b", "y", 0.8)])


def quoted(separator):
    return "".join(
        separator.join(f'"{cell}"' for cell in line.split("\t")) + "\r\n"
        for line in CLEAN.splitlines()
    )


def one_each(template):
    return "".join(
        template.format(id, word, target)
        for id, words, target in ROWS
        for word in words.split("; ")
    )


SAVED = {
    "semicolons, mark, title": (
        "\ufeffOur export;;\r\n;;\r\n" + quoted(";").replace("\r\n", "\r\n;;\r\n"),
        {},
    ),
    "capitals": (CLEAN.replace("record\tsource", "RECORD\t Source "), {}),
    "bars": (CLEAN.replace("; ", "|"), {}),
    "lines in a cell": (quoted(",").replace("; ", "\r\n"), {}),
    "own separator": (CLEAN.replace("; ", " / "), {"separator": "/"}),
    "own titles": (CLEAN.replace("record\tsource\ttarget", "no\tKEYWORDS\tclass"), NAMED),
    "numbered columns": (
        "No.\tKeywords 1\tKeywords 2\tClass\n"
        + "".join(
            f"{i}\t{(w + '; ').replace('; ', chr(9), 1).strip('; ')}\t{t}\n" for i, w, t in ROWS
        ),
        NAMED,
    ),
    "a row for each subject": ("id\tsource\ttarget\n" + one_each("{}\t{}\t{}\n"), {}),
    "Windows encoding": (quoted(";").encode("cp1252"), {"encoding": "cp1252"}),
    "UTF-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
}


@pytest.fixture
def save(tmp_path):
    def save(text, name="in.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(("text", "options"), SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it_gives_the_clean_alignment(save, tmp_path, text, options):
    clean = sa.learn(save(CLEAN, "clean.tsv")).alignment
    learned = sa.learn(save(text), tmp_path / "rules.tsv", **options).alignment
    assert (learned.table.rows(), learned.labels, learned.fields) == (
        clean.table.rows(),
        clean.labels,
        clean.fields,
    )
    # The alignment remembers the columns and the separator.
    sa.translate(
        tmp_path / "rules.tsv",
        save(text),
        tmp_path / "out.tsv",
        encoding=options.get("encoding", ""),
    )
    with (tmp_path / "out.tsv").open(encoding=options.get("encoding", "utf-8"), newline="") as file:
        written = list(filter(any, csv.reader(file, delimiter="\t")))
    assert [row[-4] for row in written[-4:]] == ["17.10", "004", "'=SUM(A1)", "4"]


def test_two_files_and_a_column_of_vocabularies(save):
    old, new = (
        save("id,subject\n1,Coal\n2,Gas\n", "old.csv"),
        save("id,subject\n2,004\n", "new.csv"),
    )
    both = save("id,vocabulary,subject\n1,OLD,Coal\n2,old,Gas\n2,new,004\n2,third,US$\n")
    for given in ([old, new], both):
        records = sa.read_records(given, source_scheme="old", target_scheme="new")
        assert subjects(records, "source") == {"1": {"coal"}, "2": {"gas"}}
        assert subjects(records, "target") == {"2": {"004"}}


def test_notations_may_be_parted_by_spaces_or_commas(save):
    records = sa.read_records(save("record;source;target\n1;a;17.10 004\n2;a;17.10,18.05\n"))
    assert subjects(records, "target") == {"1": {"17.10", "004"}, "2": {"17.10", "18.05"}}


def test_labels_parted_by_commas_are_not_taken_for_one(save):
    text = "record;source;target\n" + "".join(
        f"{n};{words};x\n" for n, words in enumerate(["A", "B", "C", "A, B", "B, C", "C, A"])
    )
    with pytest.raises(sa.InputError, match='--separator ","'):
        sa.read_records(save(text))
    assert sa.read_records(save(text), separator=",").source["concept"].n_unique() == 3
    assert sa.read_records(save(text), separator=";").source["concept"].n_unique() == 6


VOCABULARY = f"""@prefix : <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
<{S}1> a :Concept; :prefLabel "Café", "Bistro"; :altLabel "Coffee house"@en;
    :notation "17.10", "C" .
<{S}2> a :Concept; :prefLabel "Bank"; :notation "17.1" .
<{S}3> a :Concept; :prefLabel "Bank" .
<https://d-nb.info/gnd/4-4> a :Concept; :prefLabel "Köln"; owl:deprecated true .
"""


@pytest.mark.parametrize(
    ("cell", "concept"),
    [
        *((cell, "1") for cell in ("CAFE\u0301.", "bistro", "coffee  house", "17.10", "C")),
        (S.replace("https", "http") + "1", "1"),
        (S.upper() + "1.", "1"),
        ("17.1", "2"),
        *((cell, "4-4") for cell in ("(DE-588)4-4", "http://d-nb.info/gnd/4-4", "4-4")),
    ],
)
def test_a_subject_is_found_by_any_of_its_names(save, cell, concept):
    records = sa.read_records(
        save(f"record\tsource\n1\t{cell}\n"), source=save(VOCABULARY, "v.ttl")
    )
    assert subjects(records, "source") == {"1": {concept}}


def test_an_ambiguous_label_is_reported_not_guessed(save):
    records = sa.read_records(
        save("record\tsource\n1\tBank; Tea\n"), source=save(VOCABULARY, "v.ttl")
    )
    assert records.source.is_empty()
    assert notices(records) == {AMBIGUOUS: 1, "Concepts not in the source vocabulary, skipped": 1}


def test_translating_needs_no_vocabulary_to_know_notations_and_synonyms(save, tmp_path):
    text = "record\tsource\ttarget\n" + "".join(
        f"{n}\t{['17.10', 'Coffee house'][n % 2]}\t{T}x\n" for n in range(20)
    )
    sa.learn(save(text), tmp_path / "rules.tsv", source=save(VOCABULARY, "v.ttl"))
    new = save("record\tsource\n1\t17.10\n2\tcoffee house\n3\t17.1\n")
    assert list(sa.translate(tmp_path / "rules.tsv", new).annotations) == ["1", "2"]


def test_http_and_https_are_one_concept(save):
    text = f"record\tsource\n1\t{S}a\n2\t{S}a\n3\t{S.replace('https', 'http')}a\n"
    assert sa.read_records(save(text)).source["concept"].to_list() == [S + "a"] * 3


def test_a_workbook_keeps_its_cells_and_gets_text(save, tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("Notes")["A1"] = "=1+1"
    for row in [["Our export"], [], ["Record", "Source", "Target", "Copies"], *ROWS]:
        book.active.append([*row, *[3] * (len(row) == 3)])
    for [cell] in book.active["C4:C63"]:
        cell.data_type = "s"
        if cell.value in ("17.10", "004"):  # as a spreadsheet keeps what is typed
            cell.number_format, cell.value = ("0.00", 17.1) if "." in cell.value else ("000", 4)
    book.save(given := tmp_path / "in.xlsx")

    def cells(path):
        return [
            [[(c.value, c.data_type) for c in row if c.value] for row in sheet]
            for sheet in openpyxl.load_workbook(path)
        ]

    rules = sa.learn(given).alignment
    assert rules == sa.learn(save(CLEAN)).alignment
    for source in (save(CLEAN), given):
        sa.translate(rules, source, tmp_path / "out.xlsx", explain=tmp_path / "why.xlsx")
        assert [row[2] for row in cells(tmp_path / "out.xlsx")[0][-4:]] == [
            (t, "s") for _, t in TOPICS
        ]
    assert ("=SUM(A1)", "s") in [row[1] for row in cells(tmp_path / "why.xlsx")[0]]
    widths = openpyxl.load_workbook(tmp_path / "why.xlsx").active.column_dimensions
    assert widths["D"].width > widths["E"].width > len("rule_confidence")
    assert sa.translate_file(rules, tmp_path / "out.xlsx", tmp_path / "again.xlsx").changed == 0
    sa.translate(rules, tmp_path / "out.xlsx", tmp_path / "again.xlsx", undo=True)
    assert cells(tmp_path / "again.xlsx") == cells(given)


def test_a_table_keeps_its_dialect_and_undo_restores_it(save, tmp_path):
    given = save(f'\ufeffrecord;note;source;target\r\n1;"a;b";{S}a;\r\n2;=1;{S}a;{T}y\r\n')
    out, again = tmp_path / "out.csv", tmp_path / "again.csv"
    for also_indexed, last in ((False, f"{T}y;;;"), (True, f"{T}y {T}x;kept 0.9;;cd3cd35")):
        sa.translate(LOGIC, given, out, also_indexed=also_indexed)
        assert out.read_bytes().endswith(f"{T}x;0.9;;cd3cd35\r\n2;=1;{S}a;{last}\r\n".encode())
        assert subjects(sa.read_records(out).dually_indexed(), "target") == {"2": {"y"}}
        sa.translate(LOGIC, out, again, undo=True)
        assert again.read_bytes() == given.read_bytes()


def test_new_rules_replace_our_cells_but_not_those_that_a_person_edited(save, tmp_path):
    sa.translate(LOGIC, write_records(tmp_path / "in.tsv", [("a", "")] * 3), tmp_path / "out.tsv")
    text = (
        (tmp_path / "out.tsv")
        .read_text()
        .replace(f"{T}x", f"{T}x {T}own", 1)
        .replace("x\t0.9", "x\t", 1)
    )
    for options, last in (({}, T + "z"), ({"undo": True}, "")):
        sa.translate(
            sa.Alignment.of([rule("a", "z")]), save(text), tmp_path / "again.tsv", **options
        )
        assert [row["target"] for row in rows(tmp_path / "again.tsv")] == [
            f"{T}x {T}own",
            T + "x",
            last,
        ]


def test_a_choice_is_listed_for_a_person_even_if_the_record_got_something(tmp_path):
    rules = sa.Alignment.of([rule("a", "x AND y OR x AND z"), rule("b", "x")])
    given = write_records(tmp_path / "in.tsv", [("a", ""), ("b", "")])
    sa.translate(rules, given, untranslated=tmp_path / "left.csv")
    [row] = rows(tmp_path / "left.csv", delimiter=",")
    assert (row["record"], row["suggestions"]) == (R + "0", f"{T}y (1.0); {T}z (1.0)")


def test_dropping_takes_only_the_sources_that_were_used(tmp_path):
    given = write_records(tmp_path / "in.tsv", [("a c", ""), ("b", ""), ("a", "y")])
    sa.translate(LOGIC, given, tmp_path / "out.tsv", drop_source=True)
    assert [row["source"] for row in rows(tmp_path / "out.tsv")] == [S + "c", S + "b", S + "a"]
    sa.translate(LOGIC, tmp_path / "out.tsv", tmp_path / "again.tsv")
    assert (tmp_path / "again.tsv").read_bytes() == (tmp_path / "out.tsv").read_bytes()


@pytest.mark.parametrize("title", ["Plain", '"Two\nlines"'])
def test_rows_far_apart_are_one_record_in_any_batches(
    save, tmp_path, monkeypatch, alignment, title
):
    lines = [
        "\t".join(
            [row["record"], title, *(concept * (side == own) for own in ("source", "target"))]
        )
        + "\n"
        for row in rows(EXAMPLE / "records.tsv")
        for side in ("source", "target")
        for concept in row[side].split()
    ]
    random.Random(0).shuffle(lines)
    given = save("record\ttitle\tsource\ttarget\n" + "".join(lines))
    expected = sa.translate(alignment, EXAMPLE / "records.tsv")
    sa.translate(alignment, given, tmp_path / "whole.tsv")
    monkeypatch.setattr(files, "BLOCK", 20_000)
    monkeypatch.setattr(tables, "MAX_ROW_LINES", 5)
    result = sa.translate(
        alignment, given, tmp_path / "out.tsv", untranslated=tmp_path / "left.tsv"
    )
    assert (assigned(result), result.untranslated) == (assigned(expected), expected.untranslated)
    listed = [row for row in rows(tmp_path / "left.tsv") if "partly" not in row["reason"]]
    assert len(listed) == len(expected.untranslated)
    assert (tmp_path / "out.tsv").read_bytes() == (tmp_path / "whole.tsv").read_bytes()
    for side in ("source", "target"):
        assert subjects(sa.read_records(given), side) == subjects(expected.records, side)


def test_a_long_table_has_no_size_limit_and_errors_keep_their_line(save, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    monkeypatch.setattr(files, "BLOCK", 4_000)
    text = "record\tsource\n" + "".join(f"{n}\ta\n" for n in range(3000))
    assert len(sa.read_records(save(text))) == 3000
    for bad, message in (
        (b"x\ta\tb\n", "the row has more cells"),
        (b"x\t\x81\n", "this is not UTF-8"),
    ):
        with pytest.raises(sa.InputError, match=f"line 3002: {message}"):
            sa.read_records(save(text.encode() + bad))


def test_nothing_depends_on_the_locale_and_a_pipe_can_be_read(save, tmp_path):
    sa.learn(save(CLEAN), tmp_path / "rules.tsv")
    given = "/dev/stdin" if os.name == "posix" else save(CLEAN)
    command = [
        ROOT / "cli.py",
        "translate",
        tmp_path / "rules.tsv",
        given,
        "-o",
        tmp_path / "out.tsv",
    ]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run(
        [sys.executable, *command], input=CLEAN.encode(), env=os.environ | ascii_only, check=True
    )
    assert list(rows(tmp_path / "out.tsv")[-1].values())[1:3] == ["Zürich", "4"]


@pytest.mark.parametrize("nothing", ["-", "#N/A", "NULL"])
def test_a_placeholder_is_no_subject(save, tmp_path, nothing):
    given = save(CLEAN.replace("\t\n", f"\t{nothing}\n"))
    rules = sa.learn(given).alignment
    assert len(sa.read_records(given).dually_indexed()) == 60
    assert sa.translate_file(rules, given, tmp_path / "out.tsv").translated == 4
    assert "new0\tCoal; Mining\t17.10\t" in (tmp_path / "out.tsv").read_text("utf-8")


def test_inspect_knows_columns_that_are_named_after_vocabularies(save, caplog):
    body = "".join(f"{id}\tA title\t{source}\t{target}\n" for id, source, target in ROWS)
    facts = sa.inspect(save("ID\tTitle\tLCSH\tDDC\n" + body)).facts
    assert facts["shared_records"] == {"ddc + lcsh": 60}
    assert "--source-scheme lcsh --target-scheme ddc" in facts["next"]
    sa.inspect(save("ID\tTitle\tOld\tNew\n" + body))
    assert "give --source-column" in caplog.text


def test_a_remembered_column_that_is_missing_is_named(save):
    rules = sa.learn(save("No.\tKeywords\tClass\n" + CLEAN.partition("\n")[2]), **NAMED).alignment
    with pytest.raises(sa.InputError, match=r'no header has .*"Keywords" \(--source-column\)'):
        sa.translate(rules, save("No.\tWords\n1\tCoal\n"))


@pytest.mark.parametrize(("formula", "message"), [(None, "C3 .* merged"), ("=D2", "C2 .* formula")])
def test_a_merged_cell_or_a_formula_is_not_overwritten(tmp_path, formula, message):
    book = openpyxl.Workbook()
    for row in ["record", "source", "target"], ["1", S + "a", formula], ["2", S + "a"]:
        book.active.append(row)
    if not formula:
        book.active.merge_cells("C2:C3")
    book.save(tmp_path / "in.xlsx")
    with pytest.raises(sa.InputError, match=message):
        sa.translate(LOGIC, tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()


def test_an_addition_in_several_rows_is_counted_once(save, tmp_path):
    sa.translate(LOGIC, save(f"record\tsource\n1\t{S}a\n1\t{S}c\n"), out := tmp_path / "out.tsv")
    assert sa.translate_file(LOGIC, out, tmp_path / "again.tsv", undo=True).removed == 1


def test_ids_that_a_spreadsheet_has_rounded_do_not_join_records(save):
    with pytest.raises(sa.InputError, match=r"line 2: .* rounded the record id to 9,90012E\+17"):
        sa.translate(LOGIC, save(f"MMS ID;source\n9,90012E+17;{S}a\n9,90012E+17;{S}b\n"))


def test_our_additions_are_not_learned_from_in_the_other_direction(save, tmp_path):
    given, out = save(CLEAN), tmp_path / "out.tsv"
    sa.translate(sa.learn(given).alignment, given, out)
    records = sa.read_records(out, source_column="target", target_column="source")
    assert len(records.dually_indexed()) == 60


def test_a_mistyped_column_is_named(save):
    with pytest.raises(sa.InputError, match='column "Clas" is missing'):
        sa.learn(save("id,source,Class\n1,Coal,17.10\n"), target_column="Clas")
