"""Puts a title, a creator and a licence on what is published."""

import re
from dataclasses import replace

from skosalign.core.alignment import Alignment
from skosalign.core.problems import SkosalignError
from skosalign.core.text import excerpt, plain
from skosalign.formats.iris import is_iri

_CC = "https://creativecommons.org/"


def credited(alignment: Alignment, title: str, creator: str, licence: str) -> Alignment:
    """What is not given stays as it was."""
    return replace(
        alignment,
        title=plain(title) or alignment.title,
        creator=plain(creator) or alignment.creator,
        licence=licence_iri(licence) or alignment.licence,
    )


def licence_iri(text: str) -> str:
    """The address of a licence, given that or the name of one by Creative Commons."""
    name = "-".join(text.lower().replace("-", " ").split())
    if not name or is_iri(text):
        return text.strip()
    if re.fullmatch(r"cc0(-1\.0)?", name):
        return _CC + "publicdomain/zero/1.0/"
    if found := re.fullmatch(r"cc-(by(?:-nc)?(?:-sa|-nd)?)-([1-4]\.0)", name):
        return f"{_CC}licenses/{found[1]}/{found[2]}/"
    raise SkosalignError(
        "--licence needs an address, or a name such as CC0 or CC-BY-4.0; "
        f'"{excerpt(text)}" is neither'
    )
