"""What speed.py measures. speed_inputs.py makes the files that a case names; it writes to out/."""

from typing import NamedTuple

#: The usual sizes, with which a whole run takes under ten minutes on two cores.
RECORDS, GPO_RECORDS, CONCEPTS, MATCHED = 1_000, 1_000, 5_000, 1_000
RULES, LINKS, VERDICTS, COMPARED = 130_000, 3_000, 500, 200


class Case(NamedTuple):
    """A command, the same as a call in Python, and the baseline's command.

    The baseline is skosalign, another program, or one of the `NAMES` in speed_baselines.py.
    The title may give the size of a file, as in "<out/why.tsv>".
    """

    title: str
    command: str
    call: str
    baseline: str


class Group(NamedTuple):
    """Cases with the same kind of input. Its usual `size` goes into the title."""

    title: str
    size: int
    cases: list[Case]


BOTH = "--source gnd.ttl.gz --target bk.ttl.gz"
AS_KEYWORDS = "source='gnd.ttl.gz', target='bk.ttl.gz'"
LEARN = f"learn train.tsv {BOTH} -o out/rules.tsv"
TRANSLATE = "translate rules.tsv test-input.tsv -o out/new.tsv"
AS_CALL = "translate_file('rules.tsv', 'test-input.tsv', 'out/new.tsv'"

# fmt: off
ON_CORPUS = [
    ("`inspect`", "inspect train.tsv", "inspect('train.tsv')", "polars train.tsv"),
    ("`learn`", LEARN, f"learn('train.tsv', 'out/rules.tsv', {AS_KEYWORDS})",
     "pair-counts train.tsv"),
    ("`translate`", TRANSLATE, f"{AS_CALL})", "polars test-input.tsv rules.tsv -o out/new.tsv"),
    ("`translate --engine sparql`", f"{TRANSLATE} --engine sparql", f"{AS_CALL}, engine='sparql')",
     f"skosalign {TRANSLATE}"),
    ("`translate --explain`: <out/why.tsv> for <test-input.tsv> of records",
     f"{TRANSLATE} --explain out/why.tsv", f"{AS_CALL}, explain='out/why.tsv')",
     f"skosalign {TRANSLATE}"),
    ("`evaluate`", "evaluate rules.tsv --records test.tsv", "evaluate('rules.tsv', 'test.tsv')",
     "polars rules.tsv test.tsv"),
    ("`evaluate --audit`",
     "evaluate concordance.sssom.tsv --records train.tsv --audit out/audit.tsv",
     "evaluate('concordance.sssom.tsv', 'train.tsv', audit='out/audit.tsv')",
     "pair-counts train.tsv"),
    ("`evaluate --reference`", "evaluate rules.tsv --reference concordance.sssom.tsv",
     "evaluate_links('rules.tsv', 'concordance.sssom.tsv')",
     "polars rules.tsv concordance.sssom.tsv"),
    ("`review`, until it serves",
     f"review rules.tsv --records test-input.tsv {BOTH} --decisions out/d.tsv --no-browser",
     f"review('rules.tsv', 'test-input.tsv', {AS_KEYWORDS}, decisions='out/d.tsv', browser=False)"
     ".close()",
     "polars rules.tsv test-input.tsv"),
    ("`decisions export`", "decisions export rules.tsv --records test-input.tsv -o out/queue.xlsx",
     "export_queue('rules.tsv', 'out/queue.xlsx', records='test-input.tsv')",
     "polars rules.tsv test-input.tsv"),
    ("`publish`", "publish rules.tsv -o out/plain.rdf", "publish('rules.tsv', 'out/plain.rdf')",
     "polars rules.tsv"),
    ("`publish --records`", "publish rules.tsv --records train.tsv -o out/plain.rdf",
     "publish('rules.tsv', 'out/plain.rdf', records='train.tsv')", f"skosalign {LEARN}"),
    ("Read the working alignment in EDOAL", "inspect rules.rdf", "read_alignment('rules.rdf')",
     "pyoxigraph rules.rdf"),
    ("Write it in EDOAL", "convert rules.tsv -o out/new.rdf", "convert('rules.tsv', 'out/new.rdf')",
     "pyoxigraph rules.rdf -o out/new.rdf"),
    ("`reverse`", "reverse rules.tsv -o out/rules.tsv", "reverse('rules.tsv', 'out/rules.tsv')",
     "polars rules.tsv"),
    ("`merge`", "merge rules.tsv concordance.sssom.tsv -o out/rules.tsv",
     "merge(['rules.tsv', 'concordance.sssom.tsv'], 'out/rules.tsv')",
     "polars rules.tsv concordance.sssom.tsv -o out/rules.tsv"),
    ("`carry`, with 2% of the concepts replaced",
     "carry rules.tsv --source new-gnd.ttl --target new-bk.ttl -o out/rules.tsv",
     "carry('rules.tsv', 'out/rules.tsv', source='new-gnd.ttl', target='new-bk.ttl')",
     "polars rules.tsv -o out/rules.tsv"),
    ("`diff`", "diff rules.tsv other-rules.tsv --records test-input.tsv -o out/diff.tsv",
     "diff('rules.tsv', 'other-rules.tsv', 'out/diff.tsv', records='test-input.tsv')",
     "polars rules.tsv other-rules.tsv test-input.tsv -o out/diff.tsv"),
]
ON_VERDICTS = [
    ("`decisions import`", "decisions import rules.tsv sheet.tsv --decisions out/d.tsv",
     "import_queue('rules.tsv', 'sheet.tsv', decisions='out/d.tsv')",
     "polars sheet.tsv rules.tsv -o out/d.tsv"),
    ("`decisions merge`", "decisions merge reviews/first.tsv reviews/second.tsv -o out/d.tsv",
     "merge_decisions(['reviews/first.tsv', 'reviews/second.tsv'], 'out/d.tsv')",
     "polars reviews/first.tsv reviews/second.tsv -o out/d.tsv"),
]
ON_BOOKS = [
    ("`learn`, with clues", "learn training.tsv -o out/rules.tsv",
     "learn('training.tsv', 'out/rules.tsv')", "pair-counts training.tsv"),
    ("`inspect`, Annif corpus", "inspect books.annif.tsv", "inspect('books.annif.tsv')",
     "polars books.annif.tsv"),
]
MATCH = ("`match`", "match left.ttl right.ttl -o out/links.tsv",
         "match('left.ttl', 'right.ttl', 'out/links.tsv')", "TF-IDF left.ttl right.ttl")
COMPARE = ("`compare`", "compare few.tsv --subjects-only", "compare('few.tsv', subjects_only=True)",
           "skosalign learn few.tsv --subjects-only -o out/rules.tsv")
# fmt: on

#: The name of a format, the ending of its file, the rules for it, and the baseline.
#: Where no well-known library reads a syntax, the baseline copies the same records in another.
RECORD_FORMATS = [
    ("TSV", "tsv", "table", "polars books.tsv -o out/new.tsv"),
    ("CSV", "csv", "table", "polars books.csv -o out/new.csv"),
    ("DSpace CSV", "dspace.csv", "dspace", "polars books.dspace.csv -o out/new.csv"),
    ("Excel", "xlsx", "table", "openpyxl books.xlsx -o out/new.xlsx"),
    ("MARC-in-JSON", "marc.ndjson", "marc", "json books.marc.ndjson -o out/new.ndjson"),
    ("MarcEdit text", "mrk", "marc", "pymarc books.mrc -o out/new.mrc"),
    ("Aleph sequential", "seq", "marc", "pymarc books.mrc -o out/new.mrc"),
    ("MARC lines", "txt", "marc", "yaz-marcdump -i line books.txt"),
    ("UNIMARC", "unimarc.mrc", "marc", "pymarc books.unimarc.mrc -o out/new.mrc"),
    ("PICA Plain", "pica", "pica", "pymarc books.mrc -o out/new.mrc"),
    ("PICA XML", "pica.xml", "pica", "ElementTree books.pica.xml -o out/new.xml"),
    ("Turtle", "ttl", "table", "pyoxigraph books.ttl -o out/new.ttl"),
    ("RDF/XML", "rdf", "table", "pyoxigraph books.rdf -o out/new.rdf"),
    ("JSON-LD", "jsonld", "table", "pyoxigraph books.jsonld -o out/new.jsonld"),
    ("Dublin Core", "dc.xml", "table", "ElementTree books.dc.xml -o out/new.xml"),
    ("JSKOS", "ndjson", "table", "json books.ndjson -o out/new.ndjson"),
]
GPO_FORMATS = [
    ("binary MARC", "gpo.mrc", "pymarc gpo.mrc -o out/new.mrc"),
    ("MARCXML", "gpo.xml", "yaz-marcdump -i marcxml -o marcxml gpo.xml"),
]
#: The name of a format, its file, and the library that reads its syntax.
VOCABULARY_FORMATS = [
    ("SKOS in Turtle", "skos.ttl", "pyoxigraph"),
    ("SKOS in RDF/XML", "skos.rdf", "pyoxigraph"),
    ("SKOS in JSON-LD", "skos.jsonld", "pyoxigraph"),
    ("the GND ontology", "gnd.ttl", "pyoxigraph"),
    ("MADS/RDF", "mads.nt", "pyoxigraph"),
    ("MeSH RDF", "mesh.ttl", "pyoxigraph"),
    ("OWL", "owl.ttl", "pyoxigraph"),
    ("JSKOS concepts", "concepts.ndjson", "json"),
    ("MARC authorities", "authorities.mrc", "pymarc"),
    ("Annif's TSV", "subjects.tsv", "polars"),
    ("a glossary", "glossary.csv", "polars"),
]
MAPPING_FORMATS = [
    ("level 0", "links.level0.rdf", "pyoxigraph"),
    ("SKOS mappings", "links.ttl", "pyoxigraph"),
    ("SSSOM", "links.sssom.tsv", "polars"),
    ("JSKOS mappings", "links.ndjson", "json"),
]


def translating(name: str, file: str, rules: str, baseline: str) -> Case:
    command = f"translate {rules} {file} --best-f1 -o out/{file}"
    call = f"translate_file('{rules}', '{file}', 'out/{file}', best_f1=True)"
    return Case(f"`translate`, {name}", command, call, baseline)


def reading(function: str, name: str, file: str, library: str) -> Case:
    return Case(f"Read {name}", f"inspect {file}", f"{function}('{file}')", f"{library} {file}")


def writing(name: str, file: str, output: str, baseline: str, format: str = "") -> Case:
    """With a `format`, the command is `publish`."""
    verb = "publish" if format else "convert"
    command = f"{verb} {file} -o out/{output}" + f" --format {format} --cutoff 0" * bool(format)
    keywords = f", format='{format}', cutoff=0" * bool(format)
    call = f"{verb}('{file}', 'out/{output}'{keywords})"
    return Case(f"Write {name}", command, call, baseline)


def cases(rows: list[tuple[str, str, str, str]]) -> list[Case]:
    return [Case(*row) for row in rows]


GROUPS = [
    Group("tib-gnd-bk with subjects only, about {} records", 12_000, cases(ON_CORPUS)),
    Group("The rules of tib-gnd-bk, {} made-up verdicts", VERDICTS, cases(ON_VERDICTS)),
    Group(
        "Real records of the GPO, repeated to make {}",
        GPO_RECORDS,
        [translating(name, file, "gpo-rules.tsv", base) for name, file, base in GPO_FORMATS],
    ),
    Group(
        "{} made-up records",
        RECORDS,
        cases(ON_BOOKS)
        + [
            translating(name, f"books.{ending}", f"{rules}-rules.tsv", baseline)
            for name, ending, rules, baseline in RECORD_FORMATS
        ],
    ),
    Group("{} made-up records", COMPARED, [Case(*COMPARE)]),
    Group("Two made-up vocabularies of {} concepts", MATCHED, [Case(*MATCH)]),
    Group(
        "A made-up vocabulary of {} concepts",
        CONCEPTS,
        [
            *(reading("read_vocabulary", *row) for row in VOCABULARY_FORMATS),
            writing("SKOS from SKOS", "skos.ttl", "new.rdf", "pyoxigraph skos.ttl -o out/new.rdf"),
            writing(
                "SKOS from a glossary",
                "glossary.csv",
                "new.ttl",
                "pyoxigraph skos.ttl -o out/new.ttl",
            ),
        ],
    ),
    Group(
        "A made-up working alignment of {} rules",
        RULES,
        [
            reading("read_alignment", "rules in TSV", "many-rules.tsv", "polars"),
            writing(
                "rules in TSV", "many-rules.tsv", "new.tsv", "polars many-rules.tsv -o out/new.tsv"
            ),
        ],
    ),
    Group(
        "{} made-up links",
        LINKS,
        [
            *(reading("read_alignment", *row) for row in MAPPING_FORMATS),
            *(
                writing(name, "links.tsv", file, f"{library} {file} -o out/{file}", format)
                for (name, file, library), format in zip(
                    MAPPING_FORMATS, ("level0", "skos", "sssom", "jskos"), strict=True
                )
            ),
            *(
                writing(f"SPARQL {name}", "links.tsv", "q.rq", "polars links.tsv -o out/q", format)
                for name, format in (("SELECT", "sparql"), ("CONSTRUCT", "construct"))
            ),
        ],
    ),
]
