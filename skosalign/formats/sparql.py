"""An alignment as one SPARQL 1.1 query, and as the triples that the query reads."""

from collections.abc import Iterator

import polars as pl

from skosalign.core.program import Program
from skosalign.core.vote import CONFIDENCES, DOUBT, MAX_POINTS
from skosalign.formats.iris import OURS

_BATCH = 50_000


def namespace(digest: str) -> str:
    """Where the nodes of one alignment live, so that several can share a store."""
    return f"urn:skosalign:alignment:{digest}#"


def query(votes: bool, base: str, property: str, cutoff: float) -> str:
    """Selects `?record ?concept ?confidence`."""
    matches = f"""{{
        SELECT DISTINCT ?record ?left WHERE {{
          ?record <{property}> ?anchor .
          ?anchor this:starts ?branch .
          FILTER NOT EXISTS {{
            ?branch sa:needs ?needed .
            FILTER NOT EXISTS {{ ?record <{property}> ?needed }}
          }}
          FILTER NOT EXISTS {{ ?branch sa:excludes ?excluded . ?record <{property}> ?excluded }}
          ?branch sa:branchOf ?left .
        }}
      }}"""
    by_logic = f"""\
  {{
    SELECT ?record ?concept (MAX(?sure) AS ?confidence) WHERE {{
      {matches}
      ?rule sa:left ?left ; sa:assigns ?concept ; sa:confidence ?sure .
    }} GROUP BY ?record ?concept
  }}"""
    by_vote = f"""\
  # The weight of all left sides that the record matches.
  {{
    SELECT ?record (SUM(?weight) + {DOUBT} AS ?total) WHERE {{
      {matches}
      ?left sa:weight ?weight .
    }} GROUP BY ?record
  }}
  # The strongest rule for each concept, and the weighted votes for it.
  {{
    SELECT ?record ?concept (MAX(?strength) AS ?best) (SUM(?weighted) AS ?votes) WHERE {{
      {matches}
      ?rule sa:left ?left ; sa:assigns ?concept ; sa:strength ?strength ; sa:weighted ?weighted .
    }} GROUP BY ?record ?concept
  }}
  BIND(?best + xsd:integer(FLOOR(?votes / ?total)) AS ?sum)
  BIND(IF(?sum > {MAX_POINTS}, {MAX_POINTS}, ?sum) AS ?capped)
  BIND(IF(?capped < -{MAX_POINTS}, -{MAX_POINTS}, ?capped) AS ?points)
  # SPARQL has no exponential, so a table turns points into a confidence.
  ?level this:points ?points ; sa:confidence ?confidence ."""
    return f"""\
# Translates subject annotations. Load the rule triples written with this query into the
# same default graph as the records. The last FILTER holds the cut-off.
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PREFIX sa: <{OURS}>
PREFIX this: <{base}>

SELECT ?record ?concept ?confidence WHERE {{
{by_vote if votes else by_logic}
  FILTER(?confidence >= {cutoff:.6f})
}}
"""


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
    for level, value in enumerate(CONFIDENCES):
        yield f"this:p{level} this:points {level - MAX_POINTS} ; sa:confidence {value:.3f} .\n"
