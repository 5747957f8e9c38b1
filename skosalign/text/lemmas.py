"""Looks words up in simplemma's dictionaries, which are installed with it."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

#: What may stand between the parts of a compound, in the languages that write it as one word.
_JOINTS = {
    "de": ("", "s", "es"),
    "nl": ("", "s", "e"),
    "sv": ("", "s"),
    "da": ("", "s", "e"),
    "nb": ("", "s", "e"),
    "fi": ("",),
}
#: Endings that happen to be words too, as in "Wirtschaft" and "Mission".
_SUFFIXES = tuple("schaft ion tum bar los tor ist ade ern ente kunde wesen schap".split())  # noqa: SIM905
#: "Verbrauch" is "ver" and "brauch", and no kind of "Rauch".
_PREFIXES = ("be", "dar", "ent", "er", "ge", "ver", "zer")
_MIN_PART, _MAX_WORD = 3, 60
#: The dictionary takes "banking" and "learned" for forms of verbs. In a label they are other words.
_NO_INFLECTIONS = {"en": ("ing", "ed", "er", "est")}


@cache
def lemma(word: str, language: str) -> str | None:
    """The dictionary form of a word in lower case, or None if the dictionary lacks the word.

    Labels are mostly nouns, so the German "lagen" gives "lage", and not "liegen".
    """
    dictionary = _dictionary(language)
    first, second = (word.capitalize(), word) if language == "de" else (word, word.capitalize())
    if (found := dictionary.get(first) or dictionary.get(second)) is None:
        return None
    return word if word.endswith(_NO_INFLECTIONS.get(language, ())) else found.lower()


def splits(
    word: str, language: str, may_be_head: Callable[[str], bool]
) -> Iterator[tuple[str, str]]:
    """Each way to cut a compound into two words of the dictionary, the longest head first.

    "Arbeitsmarkt" gives "arbeit" and "markt". "Darlehen" gives nothing, as "darl" is no word.
    Only the heads that pass the caller's quicker test are looked up.
    """
    if language not in _JOINTS or len(word) > _MAX_WORD:
        return
    for cut in range(_MIN_PART, len(word) - _MIN_PART + 1):
        start, head = word[:cut], word[cut:]
        if (
            not may_be_head(head)
            or head in _SUFFIXES
            or lemma(head, language) in (None, *_SUFFIXES)
        ):
            continue
        if any(lemma(word[len(p) :], language) for p in _PREFIXES if word.startswith(p)):
            return
        starts = (start.removesuffix(joint) for joint in _JOINTS[language] if start.endswith(joint))
        if modifier := next((each for each in starts if _can_modify(each, language)), None):
            yield modifier, head


def _can_modify(word: str, language: str) -> bool:
    """Of the shortest words only German nouns count, as "gas" does."""
    if len(word) > _MIN_PART:
        return lemma(word, language) is not None
    return language == "de" and len(word) == _MIN_PART and _is_noun(word)


def _is_noun(word: str) -> bool:
    return _dictionary("de").get(word.capitalize(), "").istitle()


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    # This kind is built once and kept in the user's cache folder. After that it opens at once.
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    try:
        return TrieDictionaryFactory().get_dictionary(language)
    except ValueError:
        return {}
