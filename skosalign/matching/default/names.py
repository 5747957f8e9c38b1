"""The names of concepts: each label and its shorter forms, with keys to compare them by."""

import re
from collections.abc import Collection, Iterator

import polars as pl

from skosalign.core.vocabulary import Concept
from skosalign.matching.sides import Side
from skosalign.text import languages, lemmas
from skosalign.text.languages import HEAD_FIRST, NEGATIONS, QUALIFIER, SUBDIVISION

_MAX_ALTERNATIVES = 5
#: A qualifier makes another concept if so many labels, and this share, also exist without it.
_MIN_TWINS, _TWIN_SHARE = 3, 0.3
_CUTTABLE = re.compile(r"[(<\[/]")
_QUALIFIER = re.compile(QUALIFIER)
#: Numbers and negations: labels that differ in these are about different things.
_MARKS = rf"\d+|\b(?:i{{1,3}}|iv|vi{{1,3}}|ix|xi{{1,3}}|{NEGATIONS.replace(' ', '|')})\b"
_SCHEMA = {
    "concept": pl.UInt32,
    "text": pl.String,
    "language": pl.String,
    "preferred": pl.Boolean,
    "form": pl.String,
    "numbered": pl.Boolean,
}


def names_of(side: Side, default_language: str, looked_up: Collection[str]) -> pl.DataFrame:
    """A row for each label, and for each `form` that is `cut` from it at a qualifier or a slash.

    Words in the languages that are `looked_up` have lemmas. Any other word is its own lemma.
    `unknown` are the words that the dictionary lacks, and `head` is the stem of the main
    noun: "history" in "history of art" and in "art history". A list has none.
    """
    names = pl.DataFrame(list(_forms(side)), schema=_SCHEMA, orient="row")

    def lemma(word: str, language: str) -> str | None:
        found = lemmas.lemma(word, language) if language in looked_up else None
        return found and languages.plain(found)

    words = languages.words_of(names["form"], names["language"].replace("", default_language))
    words = languages.with_each_word(words, "lemma", lemma)
    words = languages.with_each_word(words, "plain", lambda word, _: languages.plain(word))
    stem, leading = pl.col("stem"), pl.col("stem").filter(~pl.col("trailing"))
    first = pl.col("language").first().is_in(HEAD_FIRST)
    keys = words.group_by("row", maintain_order=True).agg(
        stems=stem,
        lemmas=pl.coalesce("lemma", "plain"),
        plain=pl.col("plain"),
        unknown=pl.col("plain").filter(pl.col("lemma").is_null()).sort(),
        head=pl.when(first).then(leading.first()).otherwise(leading.last()),
    )
    spelling, language = pl.col("spelling"), pl.col("language").replace("", default_language)
    return (
        names.with_columns(spelling=languages.spellings(names["form"]))
        .with_row_index("row")
        .join(keys, on="row", maintain_order="left")
        .with_columns(
            looked_up=language.is_in(list(looked_up)),
            head=pl.when(~languages.is_list(pl.col("form"), language)).then("head"),
            cut=pl.col("form") != pl.col("text"),
            qualified=pl.col("text").str.contains(QUALIFIER),
            subdivisions=pl.col("form").str.count_matches(SUBDIVISION),
            letters=spelling.str.replace_all(" ", "", literal=True),
            sound=languages.sounds(spelling),
            plain=pl.col("plain").list.join(" "),
            unknown=pl.col("unknown").list.join(" "),
            phrase=pl.col("lemmas").list.join(" "),
            lemmas=pl.col("lemmas").list.sort().list.join(" "),
            bag=pl.col("stems").list.sort().list.join(" "),
            marks=spelling.str.extract_all(_MARKS).list.join(" "),
        )
        .pipe(_without_other_senses)
        .with_columns(homonyms=pl.col("concept").n_unique().over("language", "lemmas"))
        .drop("row", "spelling")
        .with_row_index("name")
    )


def _without_other_senses(names: pl.DataFrame) -> pl.DataFrame:
    """Beside a plain "Russia", "Russia (Motif)" is something else, and keeps its qualifier.

    If the vocabulary often uses "(Motif)" so, "China (Motif)" keeps it too.
    """
    whole = pl.col("preferred") & ~pl.col("cut")
    bare = pl.col("cut") & (pl.col("qualified") | pl.col("numbered"))
    names = names.with_columns(
        twin=bare & whole.any().over("language", "lemmas"),
        qualifier=pl.when(bare).then(pl.col("text").str.extract(QUALIFIER, 0)),
    )
    twin = pl.col("twin")
    usual = ((twin.sum() >= _MIN_TWINS) & (twin.mean() >= _TWIN_SHARE)).over("qualifier")
    other_sense = twin | (usual & pl.col("qualifier").is_not_null())
    return names.filter(~other_sense).drop("twin", "qualifier", "numbered")


def unnumbered(label: str, concept: Concept) -> str:
    """The label without the concept's notation before it: "2411 Money" gives "Money"."""
    first, _, rest = label.partition(" ")
    return rest.lstrip(" -:") or label if first in concept.notations else label


def _forms(side: Side) -> Iterator[tuple[int, str, str, bool, str, bool]]:
    for number, concept in enumerate(side.concepts):
        for labels, preferred in ((concept.labels, True), (concept.synonyms, False)):
            for label in labels:
                forms, words = [label.value], unnumbered(label.value, concept)
                if (numbered := words != label.value) or _CUTTABLE.search(words):
                    bare = _QUALIFIER.sub("", words)
                    forms = list(dict.fromkeys([label.value, words, bare, *_slashed(bare)]))
                for form in forms:
                    yield number, label.value, label.base_language, preferred, form, numbered


def _slashed(label: str) -> list[str]:
    """For "ethnic/national groups", "ethnic groups" and "national groups"."""
    *others, last = (part.strip() for part in label.split("/", _MAX_ALTERNATIVES))
    _, space, shared = last.partition(" ")
    return [part if " " in part else part + space + shared for part in others if part] + [last]
