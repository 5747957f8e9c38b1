"""Sorts what a file says by concept."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from skosalign.core.errors import Notice
from skosalign.core.messages import plain
from skosalign.core.vocabulary import Concept
from skosalign.io.rdf import Iris
from skosalign.io.triples import BLANK, Triples, among, without
from skosalign.vocabularies import columns
from skosalign.vocabularies.columns import Column, Concepts

_PATH = r"(?:[\w.~:/+=(),;?&@!*'-]|%[0-9A-Fa-f]{2})*"
#: Most IRIs are seen to be valid by this, and need no closer look.
_USUAL = rf"(?-u)^(?:https?://[a-zA-Z0-9.-]+/|urn:){_PATH}(?:#{_PATH})?$"
_NAMESPACE = r"[^#/:]*$"


def assembled(
    triples: Triples, concepts: pl.Series, fields: dict[str, pl.DataFrame], marked: pl.Series
) -> tuple[Mapping[str, Concept], Mapping[str, Concept], tuple[Notice, ...]]:
    """The concepts, the withdrawn ones, and the notices. This uses up the `fields`.

    They have a table of links or texts for each field of a concept. The `marked` are deprecated.
    """
    names, notices = _mended(triples)
    replaced = fields["successors"]
    old, new = (pl.col(end).cast(pl.String).str.replace(_NAMESPACE, "") for end in replaced.columns)
    retired = replaced.filter(among("other", concepts) | (old == new))["node"]
    gone = without(replaced["node"], concepts).unique()
    few = {name: table.clear() for name, table in fields.items()}
    few |= {"successors": replaced, "labels": fields["labels"].filter(among("node", gone))}
    withdrawn = _sorted(names, gone, few, gone)
    return _sorted(names, concepts, fields, pl.concat([marked, retired])), withdrawn, notices


def _mended(triples: Triples) -> tuple[pl.Series, tuple[Notice, ...]]:
    """The IRI of each node. A blank node has none, nor has one whose IRI cannot be mended."""
    names, iris = triples.names(), Iris()
    odd = (~names.str.contains(_USUAL)).arg_true()
    is_blank = names.gather(odd).str.contains(BLANK)
    unusual = odd.filter(~is_blank)
    better = pl.Series([iris[name] for name in names.gather(unusual)], dtype=pl.String)
    names = names.scatter(unusual, better.replace(Iris.BROKEN, None))
    known = {notice.what for notice in triples.notices}
    notices = (n for n in iris.checked("", [], {}).notices if n.what not in known)
    return names.scatter(odd.filter(is_blank), None), (*triples.notices, *notices)


def _sorted(
    names: pl.Series, nodes: pl.Series, fields: dict[str, pl.DataFrame], deprecated: pl.Series
) -> Mapping[str, Concept]:
    codes = nodes.to_physical()
    own = pl.DataFrame({"code": codes, "iri": names.gather(codes)}).drop_nulls().sort("iri")
    is_first = own["iri"].ne_missing(own["iri"].shift())  # Mending can make two IRIs one.
    iris = own["iri"].filter(is_first)
    numbers = np.full(len(names), len(iris), np.uint32)
    numbers[own["code"].to_numpy()] = is_first.cum_sum().to_numpy() - 1
    made = {name: _column(fields.pop(name), numbers, len(iris), names) for name in list(fields)}
    flags = np.zeros(len(iris) + 1, bool)
    flags[numbers[deprecated.to_physical().to_numpy()]] = True
    concepts = Concepts(iris, made, flags)
    return concepts if len(concepts) > columns.LARGE else {one.iri: one for one in concepts.each()}


def _column(
    table: pl.DataFrame, numbers: NDArray[np.uint32], count: int, names: pl.Series
) -> Column:
    """Rows about other nodes than the concepts have the number `count`, and are left out."""
    starts = np.zeros(count + 1, np.uint32)
    if table.is_empty():
        return Column(starts, names.clear(), table.get_column("language", default=None))
    owners = numbers[table["node"].to_physical().to_numpy()]
    starts[1:] = np.bincount(owners, minlength=count + 1)[:count].cumsum()
    table = table.drop("node")[pl.Series(owners).arg_sort()[: int(starts[-1])]]
    if "other" in table.columns:
        return Column(starts, names.gather(table["other"].to_physical()))
    if "language" in table.columns:
        return Column(starts, table["text"], table["language"])
    texts = table["text"]
    odd = texts.str.contains("[^ -~]|  |^ | $").arg_true()
    return Column(starts, texts.scatter(odd, pl.Series(map(plain, texts[odd]), dtype=pl.String)))
