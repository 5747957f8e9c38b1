"""The options of the commands, and their list in the manual."""

import runpy
from dataclasses import fields
from inspect import signature

import pytest
from helpers import ROOT

import skosalign as sa
from skosalign.cli.app import app
from skosalign.records.options import RecordOptions

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "options.py"))
COMMANDS = dict(SCRIPT["commands"](app))
FUNCTIONS = {
    "translate": [sa.translate_file, sa.translate_in_store],
    "evaluate": [sa.evaluate, sa.evaluate_links],
    "compare": [sa.compare, sa.compare_definitions, sa.format_comparison],
    "convert": [sa.convert, sa.convert_vocabulary],
    "match": [sa.match, sa.Svm],
    "decisions export": [sa.export_queue],
    "decisions import": [sa.import_queue],
    "decisions merge": [sa.merge_decisions],
}
ONLY_FOR_THE_COMMAND = {
    *("quiet", "json", "timeout", "graph", "source_graph", "target_graph"),
    *("no_browser", "no_stem", "drop_stop_words"),
}


def test_the_list_of_options_is_up_to_date():
    assert SCRIPT["PAGE"].read_text("utf-8") == SCRIPT["page"](), "run python scripts/options.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_is_a_keyword_in_python(name):
    functions = FUNCTIONS.get(name) or [getattr(sa, name)]
    keywords = {keyword for function in functions for keyword in signature(function).parameters}
    keywords |= {field.name for field in fields(RecordOptions)}
    options = {one.name for one in COMMANDS[name].params if one.param_type_name == "option"}
    assert options - keywords <= ONLY_FOR_THE_COMMAND


def test_help_opens_with_the_everyday_options(cli):
    out = cli("learn", "--help").out
    places = [out.index(text) for text in ("--output", "Reading records:", "Wang", "--similarity")]
    assert places == sorted(places)
