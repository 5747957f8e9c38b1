"""Check values, by which the mark on an added subject tells that a person has changed it.

A check value has three parts: a digest of the words, one of the identifier, and one of all
subjects that were added together. Files keep these values, so how they are made must not change.
"""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from skosalign.io.fields import TEXT, UNIMARC, Field
from skosalign.records.batch import FINAL, MAKER, Origin, State, Subject
from skosalign.vocabularies import schemes

#: The key of a subject that a person has deleted, and of which only the mark is left.
GONE = Field.text().key
_WORDS, _ID, _OWN, _ALL = slice(6), slice(6, 12), slice(12), slice(12, None)
#: MARC-8 writes a ligature in two halves, which converters may or may not join.
_LIGATURES = re.compile("[\u0360\u0361\ufe20-\ufe23]")
_NOTE = re.compile(rf"({FINAL}|{MAKER}) +([01]\.\d+) +check +([0-9a-f]{{16}})\.?")
_NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?")


class Marked(NamedTuple):
    """A subject with our mark, the field that it now is, and the check value if there is one."""

    subject: Subject
    field: Field
    check: str


def of_fields(fields: Sequence[Field]) -> list[str]:
    """The check value of each of the fields that a record gains."""
    owns = list(map(_own, fields))
    of_all = _of_all(owns)
    return [own + of_all for own in owns]


def of_word(word: str) -> str:
    """The check value of a subject in a cell. A spreadsheet may add or drop zeros of a number."""
    if number := _NUMBER.fullmatch(word):
        word = f"{number[1].lstrip('0')}.{(number[2] or '').rstrip('0')}"
    return "c" + _digest([_bare(word)])  # The letter keeps it from being taken for a number.


def examined(marked: Sequence[Marked]) -> Iterator[Subject]:
    """The marked subjects of one record, of which those that were changed are now people's."""
    together: defaultdict[str, list[str]] = defaultdict(list)
    for _, _, check in marked:
        together[check[_ALL]].append(check[_OWN])
    for subject, field, check in marked:
        if not check:
            yield subject._replace(state=State.UNCHECKED)
            continue
        ids = _id_digests(field)
        has_old_id = check[_ID] in ids
        is_reworded = check[_WORDS] != _digest(_words(field))
        if is_reworded or (ids and not has_old_id and check[_ID] != _digest([])):
            key = _without_ids(field).key if has_old_id else subject.key
            yield Subject(key, subject.place, state=State.EDITED)
        elif check[_ALL] != _of_all(together[check[_ALL]]):
            yield subject._replace(state=State.EDITED)
        else:
            yield subject


def notes(fields: Sequence[Field], confidences: Sequence[float], final: bool) -> list[str]:
    """The marks for a format that has no room for them in a field, and no link to one."""
    return [
        f"{FINAL if final else MAKER} {confidence:.3f} check {check}"
        for confidence, check in zip(confidences, of_fields(fields), strict=True)
    ]


def with_notes(
    subjects: Sequence[tuple[Subject, Field]], texts: Mapping[int, str]
) -> tuple[list[Subject], dict[int, int]]:
    """A record's subjects with who made them, and the place of each addition's note.

    `texts` has the record's notes by place. One of ours finds its field by the check value.
    """
    unmarked, marked, lost, places = list(subjects), [], [], {}
    for place, text in texts.items():
        if not (note := _NOTE.fullmatch(text.strip())):
            continue
        own = [one for one in unmarked if _digest(_words(one[1])) == note[3][_WORDS]]
        own = own or [one for one in unmarked if note[3][_ID] in _id_digests(one[1])]
        if not own:
            lost.append(gone(place))
            continue
        unmarked.remove(own[-1])
        subject, field = own[-1]
        places[subject.place] = place
        subject = subject._replace(origin=Origin.of_maker(note[1]), confidence=float(note[2]))
        marked.append(Marked(subject, field, note[3]))
    return [*(subject for subject, _ in unmarked), *examined(marked), *lost], places


def gone(place: int) -> Subject:
    """What stands for a deleted subject whose mark is at the place."""
    return Subject(GONE, place, Origin.OURS, state=State.EDITED)


@lru_cache(2**15)
def _own(field: Field) -> str:
    return _digest(_words(field)) + _digest(_ids(field)[:1])


def _id_codes(field: Field) -> str:
    if field.tag.startswith(UNIMARC):
        return "3"
    return "01" if field.tag == TEXT or len(field.tag) == 3 else "97"


def _ids(field: Field) -> list[str]:
    texts = (text for code in _id_codes(field) for text in field.all(code))
    return [schemes.loose(schemes.identifier(text) or text) for text in texts]


def _id_digests(field: Field) -> set[str]:
    return {_digest([id]) for id in _ids(field)}


def _words(field: Field) -> list[str]:
    """Systems renumber links and occurrences, and add subfields of their own with digits."""
    words = [code + _bare(text) for code, text in field.subfields if code.isalpha()]
    return [field.tag[:4], field.indicators.strip(), *words, *map(_bare, field.all("2"))]


def _without_ids(field: Field) -> Field:
    """The identifier is still that of the wrong concept, so only the new words count."""
    kept = [pair for pair in field.subfields if pair[0] not in _id_codes(field) + "8"]
    if field.tag == TEXT:
        return Field.text(*kept, ("2", schemes.of(field.first("0"))))
    return field._replace(subfields=tuple(kept))


def _bare(text: str) -> str:
    """Without what changes when a file is saved again: Unicode form, spacing and closing marks."""
    text = _LIGATURES.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(text.split()).rstrip(" .,;:")


def _of_all(owns: Iterable[str]) -> str:
    return _digest(sorted(set(owns)))[:4]


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode(errors="replace")).hexdigest()[:6]
