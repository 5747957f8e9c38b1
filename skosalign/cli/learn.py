"""The command `learn`."""

from itertools import groupby
from pathlib import Path
from textwrap import fill
from typing import Any

import skosalign
from skosalign.cli import options as o
from skosalign.cli.command import Group, Option, command, file
from skosalign.core import memory
from skosalign.core.messages import counted

app = Group()
_FIRINGS = {
    "equal": "are exactly its left side",
    "within": "are all part of its left side",
    "all": "contain its left side, or are part of it",
    "cascade": "equal its left side; failing any such rule, contain it; else are part of it",
}
_RELATIONS = {
    "exactMatch": "to an equivalent concept",
    "closeMatch": "to a close concept",
    "broadMatch": "to a broader concept",
    "narrowMatch": "to a narrower concept",
    "relatedMatch": "to a related concept",
    "mappingRelation": "with no stated relation",
    "doubtful": "with a low confidence",
}
_METHOD = [
    Option("method", "NAME", "vote (the default), one-to-one or wang."),
    Option("max_rules", "N", "Keep only the N rules that matter most.", int),
    Option(
        "cluster", "ADDRESS", "Read and count on the workers of the Dask cluster at this address."
    ),
]
_CLASSES = [
    Option(
        f"{side}_depth",
        "N",
        f"Cut {side} classes to N levels, or to N digits of Dewey or UDC.",
        int,
    )
    for side in ("source", "target")
]
_WANG = [
    Option(
        "similarity",
        "NAME",
        "jaccard (the default) or lsa. Repeat it to pool the rules.",
        repeats=True,
    ),
    Option(
        "grouping",
        "NAME",
        "ranking (the default), clustering or overlapping. Repeat it to pool the rules.",
        repeats=True,
    ),
    Option("k", "N", "The number of neighbours in ranking. Default: 10.", int),
    Option(
        "preference",
        "X",
        "A higher value gives more clusters. Default: the median similarity.",
        float,
    ),
    Option(
        "training",
        "NAME",
        "The records to use: all (the default), random, or rich (8 concepts or more).",
    ),
    Option("sample", "N", "The size of a random or rich set. Default: 5300.", int),
    Option(
        "firing",
        "NAME",
        "When a rule fires: equal, contains, within, all (the default) or cascade.",
    ),
]


@command(
    app,
    o.RECORD_FILES,
    o.ALIGNMENT_OUTPUT,
    o.SOURCE,
    o.TARGET,
    file(
        "concordance",
        "Other people's mappings, to weigh as evidence. Repeat it for more files.",
        repeats=True,
    ),
    o.LANGUAGE,
    o.DECISIONS,
    groups={
        **o.RECORDS,
        "Classifications": _CLASSES,
        "Method": _METHOD,
        "Wang et al. (each implies --method wang)": _WANG,
    },
)
def learn(**options: Any) -> None:
    """Learn rules from records that have both vocabularies."""
    memory.share_among_threads()
    _print(skosalign.learn(**options), options["output"])


def _print(result: "skosalign.Learning", output: Path) -> None:
    alignment = result.alignment
    print(
        f"Learned {counted(len(alignment), 'rule')} from "
        f"{counted(result.dually_indexed, 'dually indexed record')}, and wrote {output}."
    )
    if alignment.clues:
        clues = counted(len(alignment.clues.terms), "clue")
        print(f"It also holds {clues}, from titles, creators, language, year and subjects.")
    if unused := result.records - result.dually_indexed - result.source_only:
        print(f"Neither dually indexed nor to be converted: {counted(unused, 'record')}.")
    if alignment.classes.single:
        print("Nearly all of these records have one class, so `translate` assigns one.")
    for name, kinds in groupby(result.trust, lambda trust: trust.file):
        print(f"\nThe concordance {name}:")
        for trust in kinds:
            print(fill(_trust(trust), 100, initial_indent="  ", subsequent_indent="    "))
    if alignment.curve is not None:
        print(f"\n{fill(_held_out(result, alignment.curve.records), 100)}")
        print(f"  {'':24}{'precision':>10}{'recall':>8}{'F1':>7}{'cut-off':>9}")
        for name, aim in (
            ("--min-precision 0.9", skosalign.Aim(min_precision=0.9)),
            ("default (0.8)", skosalign.Aim()),
            ("--best-f1", skosalign.Aim(best_f1=True)),
            *[("--cutoff 0 (every rule)", skosalign.Aim(cutoff=0))] * (alignment.firing != "vote"),
        ):
            cutoff = alignment.cutoff(aim)
            if cutoff and alignment.calibration.collapse is not None:
                print(f"  {name:24} not known")
            else:
                _print_row(name, cutoff)
    if alignment.clues:
        _print_without_clues(alignment)
    if result.warning:
        print(f"\n{fill(result.warning, 100)}.")
    for advice in result.advice:
        print(f"\n{fill(advice, 100, break_long_words=False, break_on_hyphens=False)}")
    if result.highlights:
        print("\nSome rules, with their confidence and the records that bear them out:")
    for rule in result.highlights:
        evidence = f"{rule.hits:,} of {rule.support:,}"
        print(f"  {rule.confidence:5.3f} {evidence:>16}  {rule.words(alignment.labels)}")
    if result.highlights and alignment.firing in _FIRINGS:
        print(f"A rule fires if the record's source concepts {_FIRINGS[alignment.firing]}.")
    if result.source_only:
        share = result.reached / result.source_only
        about = "about " * result.is_estimated
        rest = result.source_only - result.reached - result.suggested
        print(
            f"\nTo be converted: {counted(result.source_only, 'record')} with source concepts only."
            f"\nThe rules would reach {about}{result.reached:,} ({share:.0%}). "
            f"Of the others, {result.suggested:,} would get suggestions, and {rest:,} nothing."
        )


def _trust(trust: "skosalign.Trust") -> str:
    """How the links of one relation fared, and what follows from it."""
    if not trust.links:
        return (
            "Not used, as none of its links joins a source concept to a target concept. If it "
            "names them in another way than the records do, give --source and --target."
        )
    links = counted(trust.links, "link") + " " + _RELATIONS[trust.relation]
    links += ", taken over from broader concepts" * trust.inherited
    tried = f"applied {counted(trust.applied, 'time')}, and {trust.confirmed:,} of those were right"
    expect = f" Expect an untried link to be right {trust.rate:.0%} of the time." * bool(trust.rate)
    return f"{links}: {tried}. {trust.verdict.capitalize()}.{expect}"


def _print_without_clues(alignment: "skosalign.Alignment") -> None:
    scale = alignment.clues.without_subjects if alignment.clues else None
    curves = {
        "from subjects alone": alignment.curve_of_rules,
        "from clues alone": scale and scale.curve,
    }
    print("By default, for records that have only their subjects, or no subject at all:")
    for name, curve in curves.items():
        _print_row(name, curve.cutoff(skosalign.Aim()) if curve else None)


def _print_row(name: str, cutoff: "skosalign.Cutoff | None") -> None:
    if cutoff and (q := cutoff.quality) and q.assigned:
        figures = f"{q.precision:10.1%}{q.recall:8.1%}{q.f1:7.3f}{cutoff.confidence:9.2f}"
        print(f"  {name:24}{figures}")
    else:
        print(f"  {name:24} {'too few records to tell' if cutoff else 'cannot be had'}")


def _held_out(result: "skosalign.Learning", count: int) -> str:
    """A sentence on the records that the quality was measured on."""
    held, waiting = counted(count, "held-out record"), counted(result.source_only, "waiting record")
    if result.blocks:
        ways = " and by ".join(block.by for block in result.blocks)
        return (
            f"The {waiting} differ from the dually indexed ones. So the quality was measured on "
            f"the held-out records that are most like them by {ways}. Expect of the waiting ones:"
        )
    if result.source_only:
        return f"No difference shows between the {waiting} and the others. On {held}:"
    return f"No record here waits to be converted. For records like these, on {held}:"
