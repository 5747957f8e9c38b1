"""Folds texts, splits them into words, and finds the stems, lemmas and classes of the words.

Stop words and parts of speech need the extra `linguistics`.
"""

import logging
import re
import unicodedata
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import Stemmer
from anyascii import anyascii

from skosalign.core.errors import SkosalignError

log = logging.getLogger(__name__)

_WORD = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"[A-Z](?<=[a-z]{2}.)(?=[a-z])")
#: Arabic is left out: nltk's stemmer for it keeps state from one word to the next.
_NLTK_STEMMERS = {
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
}
# These lists hold function words only. The longer ones of other packages also drop "name",
# "number" and "amount", which are what tells two data elements apart.
_STOP_WORDS = {
    "da": "DANISH",
    "de": "GERMAN",
    "en": "EN_PLUS",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nb": "NORWEGIAN",
    "nl": "DUTCH",
    "no": "NORWEGIAN",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
}
#: What encloses an article that does not file, as in "<<Der>> Spiegel", or follows it, as PICA's
#: "Der @Spiegel". MARC has U+0098 and U+009C, and UNIMARC U+0088 and U+0089.
_NON_SORTING = re.compile(
    r"<<([^<>]{1,30})>>|¬([^¬]{1,30})¬|[\x88\x89\x98\x9c]|(?:(?<=\w[ '\u2019])|^)[@¬](?=\w)"
)
#: Soft hyphens, spaces of no width, and marks for the direction of writing.
_INVISIBLE = re.compile(r"[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
#: Each of these characters is one way to type or encode its value.
_SPELLINGS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ș": "ş", "ț": "ţ", "\u201c": '"', "\u201d": '"'}
    | dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    # Joiners, variation selectors, and the tie over two romanized letters, whole or in halves.
    | dict.fromkeys("\u200c\u200d\u034f\ufe0e\ufe0f\u0360\u0361\ufe20\ufe21\ufe22\ufe23", "")
)
_UNACCENTED = str.maketrans(
    dict(zip("øłđðħ\u0131", "olddhi", strict=True))
    | dict.fromkeys([*map(chr, range(0x300, 0x370)), *"\u02b9\u02ba\u02bb\u02be\u02bf"], "")
)
_TAGGERS = {"de": "ger", "en": "en", "nl": "dutch"}


def fold_case(text: str) -> str:
    """Ignores case and Unicode form, but keeps accents: "Straße É" gives "strasse é"."""
    return unicodedata.normalize("NFKC", text).casefold()


def unmarked(text: str) -> str:
    """Without non-sorting marks and invisible characters: "<<Der>> Tag" gives "Der Tag"."""
    if text.isascii() and "<<" not in text and "@" not in text:
        return text
    return _INVISIBLE.sub("", _NON_SORTING.sub(r"\1\2", text))


def fold_spelling(text: str) -> str:
    """Like `fold_case`, but also ignores ligatures and typography: "Œuvre" gives "oeuvre"."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", fold_case(text).translate(_SPELLINGS))


def unaccented(folded: str) -> str:
    """A folded text without its diacritics. The vowel signs of other scripts stay."""
    if folded.isascii():
        return folded
    bare = unicodedata.normalize("NFD", folded).translate(_UNACCENTED)
    return fold_spelling(bare)


def fold_accents(texts: pl.Series) -> pl.Series:
    """Ignores case and accents, but keeps the script: "Straße É" gives "straße e"."""
    folded = _beyond_ascii(texts).str.normalize("NFKD").str.to_lowercase()
    return folded.str.replace_all(r"\p{M}", "").fill_null(texts.str.to_lowercase())


def composed(texts: pl.Series) -> pl.Series:
    """The texts in Unicode's form NFC, in which "é" is one character."""
    return _beyond_ascii(texts).str.normalize("NFC").fill_null(texts)


def _beyond_ascii(texts: pl.Series) -> pl.Series:
    """Null for each text that is only ASCII. To normalise it would be slow and change nothing."""
    return texts.set(texts.str.len_bytes() == texts.str.len_chars(), None)


def fold_to_ascii(text: str) -> str:
    """Spells any script in ASCII, but keeps the case: "Straße É" gives "Strasse E"."""
    return text if text.isascii() else anyascii(text)


def tokens(text: str) -> list[str]:
    """The runs of letters and digits, in lower case. "camelCase" gives two."""
    return _WORD.findall(_lower_case(text))


def _lower_case(text: str) -> str:
    return _CAMEL.sub(lambda capital: " " + capital[0], text).lower()


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """The Snowball stemmer for a language such as "de". An unknown language is not stemmed."""
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(language, maxCacheSize=0).stemWord
    except (KeyError, UnicodeError):
        return str
    return cache(stem)


def nltk_tokens(text: str) -> list[str]:
    """Like `tokens`, but by nltk."""
    return list(_nltk_tokenizer().tokenize(_lower_case(text)))


@cache
def _nltk_tokenizer() -> Any:
    from nltk.tokenize import RegexpTokenizer  # slow to import

    return RegexpTokenizer(_WORD.pattern)


@cache
def nltk_stemmer(language: str) -> Callable[[str], str]:
    """Like `stemmer`, but by nltk if that has the language. A few stems differ between the two."""
    if language not in _NLTK_STEMMERS:
        return stemmer(language)
    from nltk.stem import SnowballStemmer

    return cache(SnowballStemmer(_NLTK_STEMMERS[language]).stem)


class Analyser(NamedTuple):
    """A tokenizer, and the stemmers that go with it."""

    tokens: Callable[[str], list[str]]
    stemmer: Callable[[str], Callable[[str], str]]


PYSTEMMER = Analyser(tokens, stemmer)
NLTK = Analyser(nltk_tokens, nltk_stemmer)


@cache
def stop_words(language: str) -> frozenset[str]:
    lists = _load("bm25s.stopwords", "dropping stop words")
    if language not in _STOP_WORDS:
        log.warning('No stop words are known for the language "%s", so none are dropped', language)
        return frozenset()
    return frozenset(getattr(lists, f"STOPWORDS_{_STOP_WORDS[language]}"))


@cache
def lemmatiser(language: str) -> Callable[[str], str]:
    from simplemma import lemmatize

    try:
        lemmatize("word", lang=language)
    except ValueError:
        log.warning('No lemmas are known for the language "%s", so its words stay', language)
        return str
    return cache(lambda word: lemmatize(word, lang=language).lower())


@cache
def tagger(language: str) -> Callable[[list[str]], list[str]]:
    """Gives the words of a sentence their classes, such as "NN", without number or tense."""
    hanta = _load("HanTa.HanoverTagger", "tagging parts of speech")
    if language not in _TAGGERS:
        log.warning('No tagger is known for the language "%s", so it stays untagged', language)
        return lambda words: [""] * len(words)
    # Given a bare name, HanTa would rather load a file of that name from the current folder.
    path = Path(hanta.__file__).with_name(f"morphmodel_{_TAGGERS[language]}.pgz")
    model = hanta.HanoverTagger(str(path))

    @cache
    def tag(words: tuple[str, ...]) -> list[str]:
        tags = model.tag_sent(list(words), taglevel=0, casesensitive=False)
        return [re.sub(r"\W.*", "", tag)[:2] for tag in tags]

    return lambda words: tag(tuple(words))


def _load(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        advice = "in its folder, run: pip install '.[linguistics]'"
        raise SkosalignError(f"{purpose} needs the extra linguistics; {advice}") from error
