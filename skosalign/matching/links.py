"""What every matcher gives: a table of links."""

import polars as pl

#: Links with at least this confidence are the matcher's choice; the others are runners-up.
THRESHOLD = 0.5
#: `left` and `right` are sides as in `core.expression`. `reason` says why they matched.
LINKS = pl.Schema(
    {
        "left": pl.String(),
        "relation": pl.String(),
        "right": pl.String(),
        "confidence": pl.Float64(),
        "reason": pl.String(),
    }
)
