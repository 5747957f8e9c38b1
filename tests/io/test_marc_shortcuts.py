"""The quick ways of reading MARC give what the thorough ones give. Made-up records."""

import random
import re
from collections import Counter

import pymarc

from skosalign.io import elements, iso2709, marcxml
from skosalign.io.fields import Field, values_in
from skosalign.io.pieces import Unfit

RECORD = """<record type="Bibliographic">
 <!-- A warning -->
 <leader>00000nam a2200000 a 4500</leader>
 <controlfield tag="001">a&amp;b</controlfield>
 <datafield tag="245" ind1="1" ind2="0"><subfield code="a">Z&#252;rich > $5</subfield></datafield>
 <datafield ind1=" " ind2="7" tag="650">
  <subfield code="8">1\\p</subfield>
  <subfield code="a">Caf&#xE9;s &lt;é&gt;</subfield>
 </datafield>
</record>"""
SLIPS = [
    *"<>&\"'$ /=8-\t\r\n\x00\x0b\x1f\x7f\x85\xa0\ufffe\uffff\U0001f600",
    *("", "]]>", "&#0;", "&#13;", "&#36;", "&#xD800;", "&#xFFFE;", "&#x1F;", "&#X41;", "&nbsp;"),
    *("<!-- c -->", "<![CDATA[<]]>", "<?pi x?>", "<b/>", ' id="x"', ' tag="500"', ' code="8">'),
    *('<subfield code="x"/>', '<controlfield tag="650"> ind1="1" ind2="2"</controlfield>'),
]
NEW = [Field.control("005", "1 & 2"), Field("650", '"7', (("a", "<Kohle> & Erdöl €"), ("2", "x")))]


def seen(parse, data, encoding):
    try:
        record = parse(data, encoding)
    except (Unfit, UnicodeError) as error:
        return str(error)
    places = range(len(record.tags))
    return (
        (record.type, record.leader, record.tags, list(record.links())),
        [(record.line(place), record.control(place)) for place in places],
        [record.rebuilt({place}, {place: NEW, len(places): NEW}) for place in places],
    )


def test_marcxml_in_the_usual_form_is_read_and_changed_as_by_an_xml_parser():
    chance, kinds = random.Random(1), Counter()
    for _ in range(4000):
        text = RECORD if chance.random() < 0.7 else re.sub("<(/?)(?=[a-z])", r"<\1m:", RECORD)
        # Most slips go where text may stand.
        places = [found.end() for found in re.finditer(chance.choice([">", "."]), text)]
        at = chance.choice(places)
        text = text[:at] + chance.choice(SLIPS) + text[at + chance.choice([0, 0, 1]) :]
        encoding = chance.choice(["utf-8", "latin-1"])
        data = text.encode(encoding, "replace")
        thorough = seen(marcxml.Record, data, encoding)
        assert seen(marcxml.parse, data, encoding) == thorough, text
        is_refused = isinstance(thorough, str)
        kinds[is_refused or type(marcxml.parse(data, encoding))] += 1
    assert len(kinds) == 3 and min(kinds.values()) > 300


def test_all_tags_of_records_are_found_whatever_stands_between_them():
    words = "<record> </record> <m:record\n> <records> <a record > <!-- --> <![CDATA[ ]]> <!ENTITY"
    words = [*words.split(" "), " ", "!", "<", f"</{'p' * 50}:record>", f"<{'p' * 51}:record>"]
    chance, pattern = random.Random(2), re.compile(elements._MARKUP % (elements.PREFIX, b"record"))
    for _ in range(1000):
        data = "".join(chance.choices(words, k=12)).encode()
        found = [tag.span() for tag in elements._markup(data, b"record")]
        assert found == [tag.span() for tag in pattern.finditer(data)], data


def test_values_are_those_of_the_parsed_field():
    chance = random.Random(3)
    for _ in range(2000):
        line = "245 10 " + "".join(chance.choices("$$ab5 x\n", k=8))
        assert values_in(line, "ab") == Field.parse(line).all("ab"), line


def test_binary_fields_may_be_stored_in_another_order_than_the_directory_has():
    record = pymarc.Record(force_utf8=True)
    record.add_field(pymarc.Field("003", data="DLC"), pymarc.Field("001", data="first"))
    data = record.as_marc()
    read = iso2709.Record(data[:24] + data[36:48] + data[24:36] + data[48:], "")
    assert (read.tags, read.control(0), read.control(1)) == (["001", "003"], "first", "DLC")
    record.fields.reverse()
    assert read.rebuilt(set(), {}) == record.as_marc()
