"""What the overview, the concepts and the try-it box say, and what the editor refuses."""

import math
from dataclasses import replace
from urllib.error import HTTPError

import pytest
from catalogues import COAL, FAST, RULES, SCHEMES, ZURICH, lines, marc, read, record, rules_for
from helpers import EXAMPLE, KEYWORD, S, T, rule, write_records
from reviewers import ask, awkward, decide, short, titled

import skosalign as sa


def served(rules, records, folder):
    return sa.review(rules, records, browser=False, decisions=folder / "d.tsv")


def test_the_counts_before_and_after_are_those_of_translate(rules_file, tmp_path):
    def counts(**decisions):
        result = sa.translate(rules_file, EXAMPLE / "records.tsv", **decisions)
        offered = len(result.suggestions.keys() & result.untranslated.keys())
        nothing = len(result.untranslated) - offered
        return {"subjects": len(result.annotations), "suggestions": offered, "nothing": nothing}

    with served(rules_file, EXAMPLE / "records.tsv", tmp_path) as review:
        ask(review, "coverage")
        for gap in ask(review, "concepts")["concepts"][:4]:
            if gap["best"]:
                ask(review, "decide", steps=[{"item": gap["best"]["item"], "verdict": "accept"}])
        found = ask(review, "coverage")
    assert found["before"] == counts()
    assert found["after"] == counts(decisions=review.decisions) != found["before"]


def gaps(review):
    found = ask(review, "concepts")["concepts"]
    return [(c["iri"].rpartition(":")[2].rpartition("/")[2], c["unconverted"]) for c in found]


def test_a_concept_is_judged_by_the_vote(tmp_path):
    def voting(left, confidence, strength, vote):
        return rule(left, "x", confidence, weight=100, strength=strength, vote=vote)

    rules = [voting("a", 0.4, -40, 200), voting("b", 0.6, -90, 0), voting("c AND d", 0.9, 200, 0)]
    alignment = replace(sa.Alignment.of([]), firing="vote", threshold=0.5).with_rules(rules)
    with served(alignment, None, tmp_path) as review:
        assert [name for name, _ in gaps(review)] == ["b", "c", "d"]
    subjects = [("a", ""), ("b", ""), ("b", ""), ("c d", ""), ("c", ""), ("e", "x")]
    with served(alignment, write_records(tmp_path / "r.tsv", subjects), tmp_path) as review:
        assert gaps(review) == [("b", 2), ("c", 1)]


def test_records_that_are_converted_for_good_do_not_wait(tmp_path):
    rules = rules_for(("Coal", COAL.replace(" mining", "")), ("Zürich", ZURICH))
    done, left = (
        record("done", "650 #0 $aCoal", "650 #0 $aBees"),
        record("left", "650 #0 $aAnts"),
    )
    (tmp_path / "in.mrc").write_bytes(marc(done, left))
    assert sa.translate_file(
        rules, tmp_path / "in.mrc", tmp_path / "o.mrc", drop_source=True
    ).dropped
    with served(rules, tmp_path / "o.mrc", tmp_path) as review:
        assert gaps(review) == [("ants", 1)]
        assert ask(review, "coverage")["population"] == 1


def test_the_points_add_up_to_the_confidence(rules_file, tmp_path):
    pair = KEYWORD + "gases", KEYWORD + "mechanics"
    with served(rules_file, EXAMPLE / "records.tsv", tmp_path) as review:
        found = ask(review, "attempt", subjects=pair, year="soon", language_of_record="ger")
        upcoming = ask(review, "spot")["next"]
        position, concept = upcoming["record"]["position"], upcoming["concept"]["iri"]
        (again,) = ask(review, "reasons", records=[position], concepts=[concept])["concepts"]
    assert found["unread"] == ["year"] and len(found["concepts"]) > 1
    assert again == upcoming["why"] and again["fate"] == "assigned"
    for one in (*found["concepts"], again):
        assert 1 / (1 + math.exp(-one["points"] / 100)) == pytest.approx(
            one["confidence"], abs=0.01
        )
        assert one["more"] or sum(r["points"] for r in one["reasons"]) == pytest.approx(
            one["points"]
        )


@pytest.mark.parametrize(
    "text", ["Coal--Mining", "coal -- mining.", "Coal—Min", "Coal AND Mining", "Coal--Ohio--Mining"]
)
def test_a_heading_is_taken_as_it_is_written(tmp_path, text):
    with served(RULES, None, tmp_path) as review:
        choice = ask(review, "suggest", side="left", text=text)["concepts"][0]
        subjects = [[part["iri"] for part in parts] for parts in choice["headings"]]
        (found,) = ask(review, "attempt", subjects=subjects)["concepts"]
    assert (found["iri"], len(subjects)) == (FAST + "1", 1 + ("AND" in text))
    assert choice["unknown"] == ["Ohio"] * ("Ohio" in text)


def test_a_rule_is_found_as_it_is_shown(tmp_path):
    with sa.review(**awkward(tmp_path), browser=False) as review:
        for text in ("Apples AND Baking", "(Apples and Baking) → orchards", "Apples--Baking"):
            found = ask(review, "queue", search=text)["rules"]
            assert [short(one["item"]) for one in found] == ["a AND b < x"]


def test_a_rule_that_can_never_fire_is_refused_in_the_page_and_in_a_sheet(tmp_path):
    files = awkward(tmp_path)
    with sa.review(**files, browser=False) as review, pytest.raises(HTTPError, match="400"):
        decide(review, "accept", "b OR a AND NOT a", "x")
    row = f"verdict\tleft\trelation\tright\naccept\t{S}a AND NOT {S}a\t<\t{T}x\n"
    (tmp_path / "sheet.tsv").write_text(row)
    with pytest.raises(sa.SkosalignError, match=r"line 2: .* both needs and excludes"):
        sa.import_queue(files["alignment"], tmp_path / "sheet.tsv")
    assert not review.decisions.exists()
    assert len(sa.read_decisions(tmp_path / "sheet.tsv")) == 1  # One that is stored still opens.


def test_a_new_target_needs_a_label_and_is_written_with_it(tmp_path):
    item = {"left": RULES.source_concepts[0], "relation": "<", "right": FAST + "99"}
    steps = [{"item": item, "verdict": "accept"}]
    with served(RULES, None, tmp_path) as review:
        with pytest.raises(HTTPError, match="400"):
            ask(review, "decide", steps=steps)
        ask(review, "decide", steps=steps, labels={FAST + "99": "Fuel"})
    (tmp_path / "in.mrc").write_bytes(marc(record("a", "650 #0 $aCoal")))
    sa.translate(RULES, tmp_path / "in.mrc", tmp_path / "out.mrc", decisions=review.decisions)
    assert "$aFuel" in lines(read(tmp_path / "out.mrc")[0], "650")[1]


def test_an_accepted_rule_and_no_counterpart_give_a_warning_in_either_order(tmp_path, caplog):
    files = awkward(tmp_path)
    with sa.review(**files, browser=False) as review:
        decide(review, "accept", "a", "x")
        with pytest.raises(HTTPError, match="409"):
            decide(review, "no counterpart", "a")
        decide(review, "no counterpart", "m")
        steps = [
            {"item": {"left": S + "m", "relation": "<", "right": T + "y"}, "verdict": "accept"}
        ]
        assert len(ask(review, "decide", steps=steps)["lone"]) == 1
    sa.read_decided(files["alignment"])
    assert "although the source has no counterpart: 1" in caplog.text


def test_a_class_that_draws_on_its_family_is_converted(tmp_path):
    shelves = [("628.51", "Smog"), ("628.52", "Smog"), ("636", "Farming"), ("636.7", "Dogs")] * 12
    rows = [f"{n}\t{a}\t{b}" for n, (a, b) in enumerate([*shelves, ("628.53", ""), ("823.9", "")])]
    (records := tmp_path / "r.tsv").write_text("\n".join(["record\tsource\ttarget", *rows]))
    sa.learn(records, rules := tmp_path / "rules.tsv", source_scheme="ddc")
    summary = sa.translate_file(rules, records, cutoff=0.6)
    assert (summary.translated, summary.partly_converted) == (1, ())
    with served(rules, records, tmp_path) as review:
        ask(review, "choose", cutoff=0.6)
        assert gaps(review) == [("823.9", 1)]
        for reason in ask(review, "spot")["next"]["why"]["reasons"]:
            ask(review, "decide", steps=[{"item": reason["rule"]["item"], "verdict": "reject"}])
        assert gaps(review) == [("628.53", 1), ("823.9", 1)]


def test_with_clues_the_page_gives_what_translate_gives(tmp_path):
    rules, records = titled(tmp_path)
    real = sa.translate(rules, records)
    with served(rules, records, tmp_path) as review:
        counts = ask(review, "coverage")
        assert counts["after"]["subjects"] == len(real.annotations) > 0
        assert counts["population"] == real.pending.sum()
        for id, subjects in (("waits", [S + "a"]), ("bare", [])):
            best, *_ = ask(review, "attempt", subjects=subjects, title="Bees")["concepts"]
            assert (best["iri"], best["confidence"]) == real.annotations[id][0]
            assert any("bees" in reason["words"] for reason in best["reasons"])
            odds = math.exp(best["points"] / 100)
            assert odds / (1 + odds) == pytest.approx(best["confidence"], abs=0.01)


def test_a_subdivision_is_not_taken_for_the_heading_with_its_words(tmp_path):
    books = [("650 #0 $aCoal$xMining", COAL), ("650 #0 $aMining", ZURICH)] * 10
    (path := tmp_path / "in.mrc").write_bytes(
        marc(*(record(str(n), *b) for n, b in enumerate(books)))
    )
    with served(sa.learn(path, **SCHEMES).alignment, None, tmp_path) as review:
        for text, last in (("Coal--Mining", "--Mining"), ("Coal AND Mining", "Mining")):
            choice = ask(review, "suggest", side="left", text=text)["concepts"][0]
            assert choice["headings"][-1][-1]["label"] == last
