"""The command `match`."""

from pathlib import Path
from typing import Any

import skosalign
from skosalign.cli import options as o
from skosalign.cli.command import Group, Option, argument, command, file, flag
from skosalign.core.messages import counted

app = Group()
_SCOPE = [
    Option("source_scheme", "IRI", "Match only this source scheme, or the IRIs that begin so."),
    Option("target_scheme", "IRI", "Match only this target scheme, or the IRIs that begin so."),
    *o.CONTEXTS,
    o.LEAVES,
]
_METHOD = [
    Option("method", "NAME", "default, bootstrap or svm."),
    Option("model", "NAME", "The name or folder of the model for --embeddings."),
]
_TRAINING = [
    file("train", "Links to train on. Default: links that are found by bootstrapping.", "LINKS"),
    file("train_source", "The source vocabulary of those links, if it is another one.", "VOC"),
    file("train_target", "The target vocabulary of those links, if it is another one.", "VOC"),
]
_SVM = [
    Option("text", "NAME", "What to compare: definition (the default), path or parent."),
    flag("drop_stop_words", "Leave stop words out."),
    flag("no_stem", "Do not reduce words to their stems."),
    flag("lemmas", "Compare the lemmas of words."),
    flag("pos", "Tag each word with its part of speech."),
    flag("synonyms", "Use alternative labels as synonyms."),
    file("lexicon", "A WordNet folder, or a list of synonyms.", "PATH"),
    flag("hyponyms", "Use WordNet's hyponyms."),
    flag("antonyms", "Use WordNet's antonyms."),
    Option("kernel", "NAME", "rbf (the default), string or multiple."),
    Option("classifier", "NAME", "svm (the default) or logistic."),
    file("save_matcher", "Save the trained matcher, as JSON."),
    file("matcher", "Use a saved matcher."),
]


@command(
    app,
    argument("source", "SOURCE", "SKOS, OWL, or a glossary table.", graph="source_graph"),
    argument(
        "target",
        "TARGET",
        "The other vocabulary. Give the same file to find near-duplicates.",
        graph="target_graph",
    ),
    o.ALIGNMENT_OUTPUT,
    flag("embeddings", "Also compare by meaning, with a language model."),
    o.LANGUAGE,
    o.DECISIONS,
    groups={
        "What to match": _SCOPE,
        "Method": _METHOD,
        "Sîrbu et al. (each implies --method svm)": _TRAINING + _SVM,
    },
)
def match(**options: Any) -> None:
    """Match two vocabularies by labels, definitions and hierarchy."""
    svm = {option.name: options.pop(option.name) for option in _SVM if option.name in options}
    for name, opposite in (("stop_words", "drop_stop_words"), ("stem", "no_stem")):
        if svm.pop(opposite, False):
            svm[name] = False
    _print(skosalign.match(**options, svm=skosalign.Svm(**svm) if svm else None), options["output"])


def _print(result: "skosalign.Matching", output: Path) -> None:
    links = result.links
    others = len(result.alignment) - len(links)
    print(
        f"Found {counted(len(links), 'link')} for {len(links.source_concepts):,} of "
        f"{counted(result.sources, 'source concept')} and {len(links.target_concepts):,} of "
        f"{counted(result.targets, 'target concept')}.\n"
        f"Wrote them to {output}, with {counted(others, 'other candidate')}."
    )
    for kind, rules in result.by_kind.items():
        print(f"\n{kind}: {len(rules):,}")
        for rule in rules[:3]:
            print(f"  {rule.confidence:4.2f}  {rule.words(links.labels)}\n        {rule.reason}")
