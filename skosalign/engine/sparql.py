"""An alignment as a SPARQL 1.1 query, and the triples that it reads.

A store spends its time per triple, so a rule is one triple. "Gas AND Ovens < Heating" is:

    <Ovens> this:starts this:l7 .              Matching starts at the rarer concept.
    this:l7 this:needs <Gas> .
    this:l7 this:weight 93 .
    <Heating> this:l7 100001200000058125 .     The rule's strength and vote: see `_SHIFT`.

The left side is the rule's predicate, as stores have an index that begins with the predicate.
If any left side has an OR, each branch gets a node of its own, which is a `branchOf` its left side.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from textwrap import indent

import polars as pl

from skosalign.core.alignment import LOOKING_WITHIN
from skosalign.core.iris import OURS, XSD
from skosalign.engine.program import Program
from skosalign.engine.vote import CERTAIN, CONFIDENCES, DOUBT, MAX_POINTS, UNIT

_BATCH = 50_000
#: A voting rule's number is `(strength + CERTAIN) * _SHIFT + weight * vote`.
_SHIFT = 10**11
#: OPTIONAL keeps Virtuoso from starting at this pattern, which fits every triple in the store.
_RULES = "OPTIONAL { ?concept ?left ?number }"


def base_of(digest: str) -> str:
    """Where the nodes of one alignment live, so that several can share a store."""
    return f"urn:skosalign:alignment:{digest}#"


def query(
    program: Program,
    base: str,
    property: str,
    cutoff: float,
    namespaces: Sequence[str] = (),
    single: bool = False,
    families: bool = False,
) -> str:
    """Selects `?record ?concept ?confidence`.

    Some firings ask whether a record has any other source concept. If its subjects may be of
    several vocabularies, `namespaces` says where the source concepts are. A record gets only
    its best concept if it is to have a `single` one. With `families`, a subject brings those that
    `family_triples` gives it.
    """
    body = pattern(program, property, cutoff, namespaces, "/this:countsAs" * families)
    return f"""\
# Translates subject annotations. Load the rule triples written with this query into the
# same default graph as the records.
{prologue(base)}
SELECT ?record ?concept ?confidence WHERE {{
{indent(best_of(body) if single else body, "  ")}
}}
"""


def prologue(base: str) -> str:
    """The prefixes that `pattern` and `statements` use."""
    return f"PREFIX xsd: <{XSD}>\nPREFIX sa: <{OURS}>\nPREFIX this: <{base}>\n"


def pattern(
    program: Program, property: str, cutoff: float, namespaces: Sequence[str] = (), path: str = ""
) -> str:
    """The body of `query`. The `path` leads on from a subject to its source concepts."""
    matches = _matches(program, f"?record <{property}>{path}", namespaces)
    return _by_vote(matches, cutoff) if program.firing == "vote" else _by_logic(matches, cutoff)


def best_of(body: str) -> str:
    """The pattern of a vote, with only the most confident concept of each record."""
    key = "CONCAT(STR(2000 - xsd:integer(ROUND(1000 * ?confidence))), STR(?concept))"
    best = _subquery(
        "?record (MIN(?key) AS ?best)",
        "# A record gets one class. The key sorts by falling confidence, and then by IRI.",
        body,
        f"BIND({key} AS ?key)",
        group="?record",
    )
    return f"""\
{best}
BIND(IRI(SUBSTR(?best, 5)) AS ?concept)
BIND(0.001 * (2000 - xsd:integer(SUBSTR(?best, 1, 4))) AS ?confidence)"""


def family_triples(links: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Turtle that says which source concepts each subject counts as, itself among them."""
    return (f"<{subject}> this:countsAs <{concept}> .\n" for subject, concept in links)


def _matches(program: Program, has: str, namespaces: Sequence[str]) -> str:
    """Selects each `?record` with each `?left` side that fires on it."""
    firing, is_source = program.firing, []
    if namespaces:
        listed = ", ".join(f'"{base}"' for base in namespaces)
        is_source = [
            f'FILTER(isIRI(?z) && REPLACE(STR(?z), "^(.*[#/:]).*$", "$1") IN ({listed}))',
            "FILTER NOT EXISTS { ?z this:isOnly sa:Target }",
        ]
    branch, of_left = "?left", []
    if _has_or(program):
        branch, of_left = "?branch", ["?branch sa:branchOf ?left ."]
    if program.terms["negated"].any():
        of_left.append(_absent(f"{branch} sa:excludes ?y . {has} ?y"))
    no_other = _absent(f"{has} ?z .", *is_source, _absent(f"{branch} this:needs ?z"))
    contains = [
        f"{has} ?anchor .",
        f"?anchor this:starts {branch} .",
        *of_left,
        _absent(f"{branch} this:needs ?x .", _absent(f"{has} ?x")),
    ]
    rarest = _subquery(
        "?record (MIN(?rank) AS ?rarest)", f"{has} ?c . ?c this:rank ?rank .", group="?record"
    )
    within = [
        rarest,
        f"?start this:rank ?rarest . {branch} this:needs ?start .",
        *of_left,
        no_other,
    ]
    cases = {"equal": [*contains, no_other], "contains": contains, "within": within}
    selected = "DISTINCT ?record ?left"
    if firing == "all":
        both = (_subquery(selected, *cases[case]) for case in ("contains", "within"))
        return _subquery(selected, "\nUNION\n".join(both))
    if firing == "cascade":
        tiers = "\nUNION\n".join(
            _subquery(f"{selected} ({tier} AS ?tier)", *case)
            for tier, case in enumerate(cases.values())
        )
        best = _subquery("?record (MIN(?tier) AS ?first)", tiers, group="?record")
        every = _subquery("?record ?left ?tier", tiers)
        return _subquery(selected, best, every, "FILTER(?tier = ?first)")
    return _subquery(selected, *cases.get(firing, contains))


def _absent(*patterns: str) -> str:
    if len(patterns) == 1:
        return f"FILTER NOT EXISTS {{ {patterns[0]} }}"
    return "FILTER NOT EXISTS {\n" + indent("\n".join(patterns), "  ") + "\n}"


def _by_logic(matches: str, cutoff: float) -> str:
    surest = _subquery(
        "?record ?concept (MAX(?number) AS ?confidence)",
        matches,
        _RULES,
        group="?record ?concept",
    )
    return f"{surest}\nFILTER(?confidence >= {cutoff:.6f})"


def _by_vote(matches: str, cutoff: float) -> str:
    total = _subquery(
        f"?record (SUM(?weight) + {DOUBT} AS ?total)",
        matches,
        "?left this:weight ?weight .",
        group="?record",
    )
    # Virtuoso's optimiser fails on a filter that draws on two aggregates, so they are added here.
    strongest = f"FLOOR(MAX(?number) / {_SHIFT}) - {CERTAIN}"
    weighted = f"SUM(?number - {_SHIFT} * FLOOR(?number / {_SHIFT}))"
    points = f"xsd:integer({strongest} + FLOOR({weighted} / MAX(?total)))"
    sums = _subquery(
        f"?record ?concept ({points} AS ?sum)",
        "# The weight of all left sides that the record matches.",
        total,
        "# Their rules. A number has a rule's strength in front, and its weighted vote at the end.",
        matches,
        _RULES,
        group="?record ?concept",
    )
    too_low = int((cutoff > CONFIDENCES).sum())
    least = too_low - MAX_POINTS if too_low < len(CONFIDENCES) else CERTAIN
    # Joining a table of triples here instead is slow on Oxigraph, and fails on Virtuoso.
    first = min(least, MAX_POINTS)
    table = "".join(f"{round(share * 1000):03}" for share in CONFIDENCES[first + MAX_POINTS :])
    chosen = _subquery(
        "?record ?concept ?sum",
        "# The strongest rule for each concept, plus the weighted mean of the votes for it.",
        sums,
        f"# So many points are a confidence of {cutoff:g}. Accepted rules always have more.",
        f"FILTER(?sum >= {least if too_low else -CERTAIN})",
    )
    return f"""\
{chosen}
BIND(IF(?sum > {MAX_POINTS}, {MAX_POINTS}, IF(?sum < {first}, {first}, ?sum)) AS ?points)
# SPARQL has no exponential, so 1 / (1 + exp(-points / {UNIT})) is listed in thousandths,
# from {first} points on.
BIND(xsd:integer(3 * (?points - ({first})) + 1) AS ?place)
BIND(0.001 * xsd:integer(SUBSTR("{table}", ?place, 3)) AS ?voted)
BIND(IF(?sum >= {CERTAIN}, 1.0, ?voted) AS ?confidence)"""


def _subquery(selected: str, *patterns: str, group: str = "") -> str:
    body = indent("\n".join(patterns), "  ")
    return f"{{ SELECT {selected} WHERE {{\n{body}\n}}{group and ' GROUP BY '}{group} }}"


def triples(program: Program, base: str, targets: Sequence[str] = ()) -> Iterator[str]:
    """Turtle with no blank node, so that loading it twice changes no sum.

    `targets` are the target concepts that share a namespace with source concepts.
    """
    yield prefixes(base) + "\n"
    yield from statements(program, targets)


def prefixes(base: str) -> str:
    """Those of the `statements`, in Turtle."""
    return f"@prefix sa: <{OURS}> .\n@prefix this: <{base}> .\n"


def statements(program: Program, targets: Sequence[str] = ()) -> Iterator[str]:
    """The `triples` without their prefixes, one to a line."""

    def each(table: pl.DataFrame, template: str, *columns: str | pl.Expr) -> Iterator[str]:
        for part in table.iter_slices(_BATCH):
            yield part.select(pl.format(template + " .\n", *columns).str.join("")).item()

    terms = program.terms.join(program.weights, on="left", how="semi", maintain_order="left")
    anchors, needs = terms.filter("anchor"), terms.filter(~pl.col("negated"))
    branch = pl.format("this:l{}", "left")
    if _has_or(program):
        branch = pl.format("this:b{}", "branch")
        yield from each(anchors, "{} sa:branchOf this:l{}", branch, "left")
    yield from each(anchors, "<{}> this:starts {}", "concept", branch)
    yield from each(terms.filter("negated"), "{} sa:excludes <{}>", branch, "concept")
    if program.firing in ("equal", *LOOKING_WITHIN):
        ranked = needs.group_by("concept").len().sort("len", "concept").with_row_index("rank")
        yield from each(ranked, "<{}> this:rank {}", "concept", "rank")
        yield from each(pl.DataFrame({"t": targets}), "<{}> this:isOnly sa:Target", "t")
    else:
        needs = needs.filter(~pl.col("anchor"))  # which the record is known to have
    yield from each(needs, "{} this:needs <{}>", branch, "concept")

    yield from each(program.weights, "this:l{} this:weight {}", "left", "weight")
    yield from each(_numbers(program), "<{}> this:l{} {}", "concept", "left", "number")


def with_terms(program: Program, kept: pl.Expr) -> Program:
    """The program with fewer branches, to make fewer `triples` of."""
    terms = program.terms.filter(kept)
    is_left = pl.col("left").is_in(terms["left"].implode())
    rules, weights = program.assigning.filter(is_left), program.weights.filter(is_left)
    return replace(program, terms=terms, assigning=rules, weights=weights)


def _has_or(program: Program) -> bool:
    return not program.terms.filter("anchor")["left"].is_unique().all()


def _numbers(program: Program) -> pl.DataFrame:
    """The `number` that each `left` side gives each `concept`. Equal triples would count once."""
    if program.firing != "vote":
        return program.assigning.with_columns(number=pl.col("confidence").cast(pl.Decimal(7, 6)))
    strength, weight, vote = (pl.col(n).cast(pl.Int64) for n in ("strength", "weight", "vote"))
    return (
        program.assigning.group_by("left", "concept", maintain_order=True)
        .agg(pl.max("strength"), pl.sum("vote"))
        .join(program.weights, on="left", maintain_order="left")
        .with_columns(number=(strength + CERTAIN) * _SHIFT + weight * vote)
    )
