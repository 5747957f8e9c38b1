"""Simple grammar for the default matcher: function words, qualifiers and lists in labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import polars as pl

from skosalign.text.words import fold_to_ascii, stemmer, tokens

#: Languages that put the main noun of a phrase first.
HEAD_FIRST = ("fr", "it", "es", "pt")
NEGATIONS = "non not without except excluding other nicht ohne ausser sans sauf senza sin zonder"
#: A qualifier, as in "Mercury (planet)" and "Halle <Saale>".
QUALIFIER = r"\s*(?:\([^()]*\)|<[^<>]*>|\[[^\[\]]*\])"
#: What stands before a subdivision, as in "Knee--Diseases".
SUBDIVISION = r"\s*(?:--|\u2014)\s*"
#: Pronouns and auxiliaries, which say nothing in a definition.
FILLERS = re.split(
    " ",
    "a as at by is are be was were it its that this these those which who whose their they "
    "with from such has have also ist sind wird werden mit zu zur zum als bei auch sich dies",
)
#: Two ways to write one word, as in "palaeolithic", "harbour", "organize" and "Photographie".
_VARIANTS = {"ae": "e", "oe": "e", "our": "or", "iz": "is", "yz": "ys", "ph": "f"}
#: British and American words that no such rule covers.
_AMERICAN = {"centre": "center", "theatre": "theater", "metre": "meter", "litre": "liter"}
_AMERICAN |= {"fibre": "fiber", "logue": "log", "gramme": "gram", "grey": "gray"}
_AMERICAN |= {"defence": "defense", "offence": "offense", "licence": "license", "ageing": "aging"}
_BRITISH = re.compile(f"(?:{'|'.join(_AMERICAN)})(?=s?$)")
_VARIANT = re.compile("|".join(_VARIANTS))
#: Shorter words that differ so, such as "poet" and "pet", are different words.
_MIN_VARIANT = 6
_MIN_FUNCTION_WORDS = 3
#: Endings that European languages write differently in the same borrowed word.
_ENDINGS = {
    "tion": "tions?|tionen|zion[ei]|cion(?:es)?|ties?",
    "itat": "ity|ities|itat(?:en)?|ites?|ita|idad(?:es)?|iteit",
    "ism": "ism[eo]?s?|ismus|ismi",
    "ic": "ics?|ical|ik(?:en)?|iques?|ic[aoi]s?|iche|isch(?:e[nrs]?)?|iek",
    "i": "y|ies?|ien|ias?|ium|io",
    "": "[aeo]s?|s|en|us|um",
}
#: Letters that they write differently.
_SOUNDS = {"ph": "f", "th": "t", "ch": "c", "k": "c", "qu": "c", "z": "s", "y": "i", "ct": "t"}
_SOUNDS |= {"ae": "e", "oe": "e", "tt": "t", "ll": "l", "ss": "s", "ck": "c", "mm": "m"}


class _Grammar(NamedTuple):
    articles: str = ""
    prepositions: str = ""
    conjunctions: str = ""
    #: Prepositions that say too much to be dropped, as in "violence against women".
    relations: str = ""


_GRAMMARS = {
    "en": _Grammar(
        "an the s", "of for in on to", "and or", "from by with at against between under as"
    ),
    "de": _Grammar(
        "die das dem den ein eine",
        "der des von für im in",
        "und oder",
        "mit bei durch zu zur zum aus an am auf über gegen nach als",
    ),
    "fr": _Grammar(
        "le la les l un une", "de du des d en pour", "et ou", "à au aux par sur avec contre"
    ),
    "it": _Grammar("il lo la le gli l", "di del della dei delle degli dell in per", "e ed o"),
    "es": _Grammar("el la los las un una", "de del en para", "y o"),
    "nl": _Grammar("de het een", "van voor in", "en of"),
}


def guess(texts: Iterable[str]) -> str:
    """The language whose function words the texts use most. It is English if they use few."""
    words = Counter(word for text in texts for word in tokens(text) if len(word) > 1)
    uses = {tag: sum(words[word] for word in _function_words(tag)) for tag in _GRAMMARS}
    best = max(uses, key=uses.__getitem__)
    clear = uses[best] >= max(_MIN_FUNCTION_WORDS, 2 * uses["en"], words.total() / 100)
    return best if clear else "en"


def words_of(texts: pl.Series, languages: pl.Series) -> pl.DataFrame:
    """The content words of the texts, in order: `row`, `language`, `word` and `stem`.

    Articles, prepositions and conjunctions are left out, unless a text has no other words.
    A word is `trailing` if it follows a preposition or a comma, as "art" in "history of art".
    """
    row, word = pl.col("row"), pl.col("word")
    text = texts.str.normalize("NFC").str.replace_all("([a-z]{2})([A-Z][a-z])", "$1 $2")
    found = text.str.to_lowercase().str.extract_all(r"[\p{L}\p{N}\p{M}]+|, ")
    table = pl.DataFrame({"language": languages, "word": found}).with_row_index("row")
    table = table.explode("word").drop_nulls()
    kinds = [
        (tag, each, each in grammar.prepositions.split())
        for tag, grammar in _GRAMMARS.items()
        for each in _function_words(tag)
    ]
    function = pl.DataFrame(kinds, ["language", "word", "preposition"], orient="row")
    content = pl.col("preposition").is_null() & (word != ", ")
    last_break = pl.when(pl.col("preposition") | (word == ", ")).then(row).forward_fill()
    table = (
        table.join(function, on=["language", "word"], how="left", maintain_order="left")
        .with_columns(trailing=last_break.eq_missing(row))
        .filter(content | ~row.is_in(row.filter(content).implode()), word != ", ")
    )
    return with_each_word(table.drop("preposition"), "stem", stem)


def with_each_word(
    words: pl.DataFrame, name: str, find: Callable[[str, str], str | None]
) -> pl.DataFrame:
    """Adds a column with what `find` gives for the `word` and its `language`."""
    distinct = words.select("word", "language").unique()
    values = pl.Series(name, [find(*each) for each in distinct.iter_rows()], pl.String)
    keys = ["word", "language"]
    return words.join(distinct.with_columns(values), on=keys, how="left", maintain_order="left")


def content_words(text: str, language: str) -> list[str]:
    """The words without articles, prepositions and conjunctions, unless it has no others."""
    words, empty = tokens(text), _function_words(language)
    return [word for word in words if word not in empty] or words


@cache
def stem(word: str, language: str) -> str:
    """The stem in ASCII, which is the same for the usual variants of the word's spelling."""
    return fold_to_ascii(stemmer(language)(_one_spelling(word))).lower()


@cache
def plain(word: str) -> str:
    """The word in ASCII, and the same for the usual variants of its spelling."""
    return fold_to_ascii(_one_spelling(word)).lower()


@cache
def _one_spelling(word: str) -> str:
    word = _BRITISH.sub(lambda found: _AMERICAN[found[0]], word)
    if len(word) < _MIN_VARIANT:
        return word
    return _VARIANT.sub(lambda found: _VARIANTS[found[0]], word)


def spellings(texts: pl.Series) -> pl.Series:
    """The texts as they are compared letter by letter: in lower-case ASCII, without punctuation.

    The signs in "C#" and "C++" are spelled as numbers, so that these labels differ.
    """
    folded = pl.Series([fold_to_ascii(text) for text in texts], dtype=pl.String)
    for sign, number in ((r"\+\+", 1), (r"\+", 2), ("#", 3)):
        folded = folded.str.replace_all(rf"(\w){sign}(\W|$)", f"$1 0{number} ")
    spelled = folded.str.to_lowercase().str.extract_all("[a-z0-9]+").list.join(" ")
    return spelled.zip_with(spelled != "", texts)


def sounds(spelled: pl.Expr) -> pl.Expr:
    """The `spellings`, made alike for cognates such as "criminology" and "kriminologie"."""
    for ending, variants in _ENDINGS.items():
        # The dot keeps an ending from being replaced twice.
        spelled = spelled.str.replace_all(rf"(\w{{3}}?)(?:{variants})( |$)", f"${{1}}{ending}.$2")
    return spelled.str.replace_all(".", "", literal=True).str.replace_many(_SOUNDS, leftmost=True)


def is_list(labels: pl.Expr, languages: pl.Expr) -> pl.Expr:
    """Whether each label has a conjunction or a slash, as "Fruits and vegetables" has."""
    joined = (
        (languages == tag) & labels.str.contains(_conjunction(tag).pattern) for tag in _GRAMMARS
    )
    return pl.any_horizontal(labels.str.contains("[&/]"), *joined)


def alternatives(label: str, language: str) -> list[str]:
    """The parts of a label such as "Fruits, nuts and vegetables"; else the label alone."""
    parts = _conjunction(language).split(label)
    return [each for part in parts for each in part.split(", ")] if len(parts) > 1 else parts


def preposition_after(label: str, language: str) -> int:
    """How many content words come before the first preposition; 0 if there is none."""
    grammar = _GRAMMARS.get(language, _Grammar())
    prepositions = f"{grammar.prepositions} {grammar.relations}".split()
    before = 0
    for word in tokens(label):
        if word in prepositions:
            return before
        before += word not in _function_words(language)
    return 0


@cache
def _conjunction(language: str) -> re.Pattern[str]:
    conjunctions = "|".join(["&", *_GRAMMARS.get(language, _Grammar()).conjunctions.split()])
    return re.compile(rf"(?i),? (?:{conjunctions}) ")


@cache
def _function_words(language: str) -> frozenset[str]:
    return frozenset(" ".join(_GRAMMARS.get(language, _Grammar())[:3]).split())
