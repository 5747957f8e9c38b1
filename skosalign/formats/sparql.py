"""An alignment as one SPARQL 1.1 query, and as the triples that the query reads."""

from collections.abc import Iterator
from textwrap import indent

import polars as pl

from skosalign.core.program import Program
from skosalign.core.vote import CONFIDENCES, DOUBT, MAX_POINTS, UNIT
from skosalign.formats.iris import OURS

_BATCH = 50_000


def namespace(digest: str) -> str:
    """Where the nodes of one alignment live, so that several can share a store."""
    return f"urn:skosalign:alignment:{digest}#"


def query(votes: bool, base: str, property: str, cutoff: float) -> str:
    """Selects `?record ?concept ?confidence`."""
    has = f"?record <{property}>"
    matches = _subquery(
        "DISTINCT ?record ?left",
        f"{has} ?anchor .",
        "?anchor this:starts ?branch .",
        "?branch sa:branchOf ?left .",
        f"FILTER NOT EXISTS {{\n  ?branch sa:needs ?x .\n  FILTER NOT EXISTS {{ {has} ?x }}\n}}",
        f"FILTER NOT EXISTS {{ ?branch sa:excludes ?y . {has} ?y }}",
    )
    body = _by_vote(matches, cutoff) if votes else _by_logic(matches, cutoff)
    return f"""\
# Translates subject annotations. Load the rule triples written with this query into the
# same default graph as the records.
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PREFIX sa: <{OURS}>
PREFIX this: <{base}>

SELECT ?record ?concept ?confidence WHERE {{
{indent(body, "  ")}
}}
"""


def _by_logic(matches: str, cutoff: float) -> str:
    surest = _subquery(
        "?record ?concept (MAX(?sure) AS ?confidence)",
        matches,
        "?rule sa:left ?left ; sa:assigns ?concept ; sa:confidence ?sure .",
        group="?record ?concept",
    )
    return f"{surest}\nFILTER(?confidence >= {cutoff:.6f})"


def _by_vote(matches: str, cutoff: float) -> str:
    total = _subquery(
        f"?record (SUM(?weight) + {DOUBT} AS ?total)",
        matches,
        "?left sa:weight ?weight .",
        group="?record",
    )
    votes = _subquery(
        "?record ?concept (MAX(?strength) AS ?best) (SUM(?weighted) AS ?votes)",
        matches,
        "?rule sa:left ?left ; sa:assigns ?concept ;",
        "      sa:strength ?strength ; sa:weighted ?weighted .",
        group="?record ?concept",
    )
    # Joining a table of triples here instead is slow on Oxigraph, and fails on Virtuoso.
    table = "".join(f"{round(confidence * 1000):03}" for confidence in CONFIDENCES)
    return f"""\
# The weight of all left sides that the record matches.
{total}
# The strongest rule for each concept, and the weighted votes for it.
{votes}
BIND(?best + xsd:integer(FLOOR(?votes / ?total)) AS ?sum)
BIND(IF(?sum > {MAX_POINTS}, {MAX_POINTS}, IF(?sum < -{MAX_POINTS}, -{MAX_POINTS}, ?sum))
     AS ?points)
# The cut-off: so many points are a confidence of {cutoff:g}.
FILTER(?points >= {int((cutoff > CONFIDENCES).sum()) - MAX_POINTS})
# SPARQL has no exponential, so 1 / (1 + exp(-points / {UNIT})) is listed in thousandths.
BIND(xsd:integer(3 * (?points + {MAX_POINTS}) + 1) AS ?place)
BIND(0.001 * xsd:integer(SUBSTR("{table}", ?place, 3)) AS ?confidence)"""


def _subquery(selected: str, *patterns: str, group: str = "") -> str:
    body = indent("\n".join(patterns), "  ")
    return f"{{ SELECT {selected} WHERE {{\n{body}\n}}{group and ' GROUP BY '}{group} }}"


def triples(program: Program, base: str) -> Iterator[str]:
    """Turtle with no blank node, so that loading it twice changes no sum."""

    def each(table: pl.DataFrame, template: str, *columns: str | pl.Expr) -> Iterator[str]:
        for part in table.iter_slices(_BATCH):
            yield part.select(pl.format(template + " .\n", *columns).str.join("")).item()

    yield f"@prefix sa: <{OURS}> .\n@prefix this: <{base}> .\n\n"
    terms = program.terms.join(program.weights, on="left", how="semi", maintain_order="left")
    anchors, others = terms.filter("anchor"), terms.filter(~pl.col("anchor"))
    yield from each(anchors, "<{}> this:starts this:b{}", "concept", "branch")
    yield from each(anchors, "this:b{} sa:branchOf this:l{}", "branch", "left")
    verb = pl.when("negated").then(pl.lit("excludes")).otherwise(pl.lit("needs"))
    yield from each(others, "this:b{} sa:{} <{}>", "branch", verb, "concept")

    rules = program.assigning.with_row_index("row")
    head = "this:r{} sa:left this:l{} ; sa:assigns <{}> ; "
    keys = "row", "left", "concept"
    confidence = pl.col("confidence").cast(pl.Decimal(7, 6))
    if not program.votes:
        yield from each(rules, head + "sa:confidence {}", *keys, confidence)
        return
    rules = rules.join(program.weights, on="left", maintain_order="left")
    weighted = pl.col("weight") * pl.col("vote")
    yield from each(rules, head + "sa:strength {} ; sa:weighted {}", *keys, "strength", weighted)
    yield from each(program.weights, "this:l{} sa:weight {}", "left", "weight")
