"""The MARC-8 character set, both ways, by pymarc's tables.

pymarc itself cannot encode, and puts a space for whatever it cannot decode.
"""

import re
import unicodedata
from functools import cache

_ASCII, _ANSEL, _EAST_ASIAN = 0x42, 0x45, 0x31
#: Greek symbols, subscripts and superscripts have escapes of one letter, which "s" ends.
_SHORT = b"gbp"
_ESCAPE = re.compile(rb"\x1b(?:([gbps])|(?:\$?([(,)-])|\$)!?([0-~]))")
_REFERENCE = re.compile(r"&#x(10[0-9A-F]{4}|(?!D[89A-F]..;|00[01].;)[0-9A-F]{4,5});", re.IGNORECASE)
_STRUCTURE = b" \x1f"


def decode(data: bytes, errors: str = "strict") -> str:
    """One field. `errors` is "strict" or "ignore"."""
    if data.isascii() and b"\x1b" not in data:
        return _REFERENCE.sub(_referred, data.decode())
    sets, text, accents, at = [_ASCII, _ANSEL], "", "", 0
    while at < len(data):
        if escape := _ESCAPE.match(data, at):
            final = (escape[1] or escape[3])[0]
            sets[escape[2] in (b")", b"-")] = _ASCII if escape[1] == b"s" else final
            at = escape.end()
            continue
        charset = sets[data[at] >> 7]
        if data[at] in _STRUCTURE or data[at - 1 : at] == b"\x1f":  # Subfield codes are ASCII.
            charset = _ASCII
        width = 3 if charset == _EAST_ASIAN else 1
        table, point = _codesets().get(charset, {}), int.from_bytes(data[at : at + width])
        found = table.get(point) or table.get(point ^ 0x80)
        at += width
        if found is None or point == 0x1B:
            if errors == "strict":
                raise UnicodeDecodeError("MARC-8", data, at - width, at, "no such character")
        elif found[1]:
            accents += chr(found[0])
        else:
            text, accents = text + chr(found[0]) + accents, ""
    return unicodedata.normalize("NFC", _REFERENCE.sub(_referred, text + accents))


def _referred(reference: re.Match[str]) -> str:
    return chr(int(reference[1], 16))


def encode(text: str) -> bytes:
    """One subfield, which begins and ends in the default sets."""
    if text.isascii():
        return text.encode()
    codes: list[tuple[int, int]] = []
    letter = 0
    for character in "".join(map(_spelled, unicodedata.normalize("NFC", text))):
        if character not in _codes():
            raise UnicodeEncodeError("MARC-8", character, 0, 1, "no such character")
        charset, point, is_accent = _codes()[character]
        if not is_accent:
            letter = len(codes)
        codes.insert(letter, (charset, point))  # An accent comes before its letter.
        letter += is_accent
    data, sets = b"", [_ASCII, _ANSEL]
    for charset, point in codes:
        upper = 0x80 <= point <= 0xFF
        data += _escape(sets[upper], charset, upper)
        data += point.to_bytes(3 if charset == _EAST_ASIAN else 1)
        sets[upper] = charset
    return data + _escape(sets[0], _ASCII, False) + _escape(sets[1], _ANSEL, True)


def _spelled(character: str) -> str:
    """The character, taken apart only as far as need be: MARC-8 has an o with a horn."""
    if character in _codes() or len(parts := unicodedata.normalize("NFD", character)) == 1:
        return character
    base = unicodedata.normalize("NFC", parts[:-1])
    return "".join(map(_spelled, base)) + parts[-1]


def _escape(current: int, wanted: int, upper: bool) -> bytes:
    if current == wanted:
        return b""
    if wanted in _SHORT:
        return b"\x1b%c" % wanted
    if current in _SHORT and wanted == _ASCII:
        return b"\x1bs"
    return b"\x1b%s%c" % (b")" if upper else b"$" if wanted == _EAST_ASIAN else b"(", wanted)


@cache
def _codes() -> dict[str, tuple[int, int, int]]:
    """The set and the code of each character. The default sets win, and the symbols lose."""
    order = sorted(_codesets(), key=lambda name: (name in (_ASCII, _ANSEL), name not in _SHORT))
    return {
        chr(character): (charset, point, is_accent)
        for charset in order
        for point, (character, is_accent) in reversed(_codesets()[charset].items())
    }


@cache
def _codesets() -> dict[int, dict[int, tuple[int, int]]]:
    from pymarc.marc8_mapping import CODESETS  # slow to import, and seldom needed

    return CODESETS
