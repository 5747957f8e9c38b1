"""How far the surroundings of two concepts match too."""

import polars as pl

from skosalign.matching.side import Side


def support(source: Side, target: Side, pairs: pl.DataFrame, anchors: pl.DataFrame) -> pl.DataFrame:
    """`a`, `b` and `structure`: the share of their anchored neighbours that correspond.

    `anchors` are sure pairs. Neighbours are the concepts up to two steps above, and one below.
    """
    near_a, near_b = (
        _neighbours(side)
        .join(anchors.with_row_index("anchor"), left_on="near", right_on=end)
        .select(pl.col("concept").alias(end), "anchor")
        .unique()
        for side, end in ((source, "a"), (target, "b"))
    )
    sizes = [
        near.group_by(end).agg(pl.len().alias(f"{end}s"))
        for near, end in ((near_a, "a"), (near_b, "b"))
    ]
    shared = (
        pairs.select("a", "b")
        .join(near_a, on="a")
        .join(near_b, on=["b", "anchor"])
        .group_by("a", "b")
        .len()
    )
    return (
        shared.join(sizes[0], on="a")
        .join(sizes[1], on="b")
        .select("a", "b", structure=pl.col("len") / (pl.col("as") * pl.col("bs")).sqrt())
    )


def _neighbours(side: Side) -> pl.DataFrame:
    links = [
        (number, side.position[iri])
        for number, concept in enumerate(side.concepts)
        for iri in concept.broader + concept.related
        if iri in side.position
    ]
    up = pl.DataFrame(links, schema={"concept": pl.UInt32, "near": pl.UInt32}, orient="row")
    further = up.join(up, left_on="near", right_on="concept").select("concept", near="near_right")
    return pl.concat([up, further, up.select(concept="near", near="concept")]).unique()
