"""MARC as MarcEdit and MARCBreaker write it (.mrk), with lines such as "=650  \\0$aOtters."."""

import re
from collections.abc import Iterator
from html.entities import name2codepoint

from skosalign.io import lines, marc8
from skosalign.io.fields import Field
from skosalign.io.files import Source
from skosalign.io.pieces import Piece, Unfit, cut

NAME, SUFFIXES = "MarcEdit text", (".mrk", ".mrk8", ".txt")
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*=(?:LDR|00[01])  ?\S")
_RESERVED = {"$": "{dollar}", "\\": "{bsol}", "{": "{lcub}", "}": "{rcub}"}
_ESCAPES = str.maketrans(_RESERVED)
_IS_RESERVED = re.compile(r"[$\\{}]")
#: The names of the characters of MARC-8, in runs from the first code. "-" is a code with none.
_RUNS = {
    0x1B: "esc",
    0x8D: "joiner nonjoin",
    0xA1: "Lstrok Ostrok Dstrok THORN AElig OElig softsign middot flat reg plusmn Ohorn Uhorn "
    "mlrhring - mllhring lstrok ostrok dstrok thorn aelig oelig hardsign inodot pound eth - ohorn "
    "uhorn - - deg scriptl phono copy sharp iquest iexcl",
    0xE0: "hooka grave acute circ tilde macr breve dot uml caron ring llig rlig rcommaa dblac "
    "candra cedil ogon dotb dbldotb ringb dblunder under commab rcedil breveb ldbltil rdbltil - - "
    "commaa",
}
_NAMES = {
    code: name
    for first, names in _RUNS.items()
    for code, name in enumerate(names.split(), first)
    if name != "-"
}
_CODES = {name: code for code, name in _NAMES.items()} | {"diaer": 0xE8, "curren": 0x24}
_CODES |= {name.strip("{}"): ord(character) for character, name in _RESERVED.items()}
_MNEMONIC = re.compile(rb"\{(\w+|U\+[0-9A-F]{4,5})\}")
#: MarcEdit also names a letter with its accent, as in "{eacute}" and "{ccaron}".
_ACCENTED = re.compile(r"([A-Za-z])(\w+)")


def is_start(head: bytes) -> bool:
    return bool(_START.match(head))


def pieces(source: Source) -> Iterator[Piece]:
    """A record ends at an empty line, or where the next leader stands."""
    return cut(source, rb"\n[ \t\r]*\n|\r[ \t]*\r|[\n\r](?==(?:LDR|000) )")


class Record(lines.LineRecord):
    """A record in MARC-8 spells its accents, as in "Caf{acute}e". One in Unicode need not."""

    pattern = re.compile(r"=(?P<tag>\w{3})  ?(?P<content>[^\r\n]*)")
    blank = "\\"

    def _control(self, content: str) -> str:
        return _read(super()._control(content), False)

    def _field(self, tag: str, content: str, exact: bool) -> Field:
        indicators, pairs = lines.subfields(content, "$")
        if "{" in content or "&#x" in content:
            pairs = tuple((code, _read(text, exact)) for code, text in pairs)
        return Field(tag, indicators.replace("\\", " "), pairs)

    def _written(self, field: Field) -> str:
        if field.content:
            return f"={field.tag}  {field.content}"
        is_marc8 = self.leader[9:10] == " " and self.data.isascii()
        body = "".join(f"${code}{_spelled(text, is_marc8)}" for code, text in field.subfields)
        return f"={field.tag}  " + field.indicators.replace(" ", "\\") + body


def _read(text: str, exact: bool) -> str:
    def decoded(run: re.Match[str]) -> str:
        return marc8.decode(_MNEMONIC.sub(_bytes, run[0].encode()), "strict" if exact else "ignore")

    return re.sub(r"[ -~]+", decoded, text)


def _bytes(mnemonic: re.Match[bytes]) -> bytes:
    """The character in MARC-8. What is no known mnemonic stays as it is."""
    name = mnemonic[1].decode()
    if name in _CODES or re.fullmatch("[0-9A-F]{2}", name):
        return bytes([_CODES.get(name) or int(name, 16)])
    if name in name2codepoint or name.startswith("U+"):
        return b"&#x%04X;" % (name2codepoint.get(name) or int(name[2:], 16))
    if (found := _ACCENTED.fullmatch(name)) and _CODES.get(found[2], 0) >= 0xE0:
        return bytes([_CODES[found[2]]]) + found[1].encode()
    return mnemonic[0]


def _spelled(text: str, is_marc8: bool) -> str:
    if text.isascii() and text.isprintable() and not _IS_RESERVED.search(text):
        return text
    if not is_marc8:
        return text.translate(_ESCAPES)
    try:
        codes = marc8.encode(text)
    except UnicodeEncodeError as error:
        raise Unfit(f'MARC-8 cannot hold "{text}"; convert the records to UTF-8') from error
    return "".join(
        _RESERVED.get(chr(c), chr(c)) if 0x20 <= c < 0x7F else "{%s}" % _NAMES.get(c, f"{c:02X}")  # noqa: UP031
        for c in codes
    )
