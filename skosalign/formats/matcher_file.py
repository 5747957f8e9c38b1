"""A trained matcher as JSON. Reading one runs no code from it."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from skosalign.core.arrays import Floats
from skosalign.core.problems import InputError
from skosalign.formats import files
from skosalign.matching.sirbu.matcher import Matcher
from skosalign.matching.sirbu.treatment import CLASSIFIERS, KERNELS, TEXTS, Treatment

FORMAT, VERSION = "skosalign matcher", 1
#: No trained value comes near these, and within them no decision overflows.
_SMALLEST, _LARGEST = 1e-30, 1e30


class _Damaged(Exception):
    """Names the field that is missing or wrong."""


def lines(matcher: Matcher) -> Iterator[str]:
    """One field a line."""
    fields = {"format": FORMAT, "version": VERSION} | vars(matcher)
    fields["treatment"] = matcher.treatment._asdict()
    texts = (f' "{k}": {json.dumps(v, default=np.ndarray.tolist)}' for k, v in fields.items())
    yield "{\n" + ",\n".join(texts) + "\n}\n"


def read(path: files.File) -> Matcher:
    name = str(path)
    text = files.decode(files.read_bytes(path), name)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = "this is not a saved matcher, or it is damaged: it is not valid JSON"
        raise InputError(name, problem, getattr(error, "lineno", None)) from error
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(name, "this is not a matcher that skosalign has saved")
    if type(version := fields.get("version")) is int and version > VERSION:
        raise InputError(name, f"the matcher is of format {version}; upgrade skosalign to read it")
    try:
        _choice(fields, "version", (VERSION,))
        return _matcher(fields)
    except _Damaged as error:
        raise InputError(name, f'the matcher\'s "{error}" is damaged; train it again') from error


def _matcher(fields: dict[str, Any]) -> Matcher:
    treatment = _treatment(fields.get("treatment"))
    width = treatment.width
    duals, grams = fields.get("duals"), fields.get("grams")
    count = len(duals) if isinstance(duals, list) else 0
    if not isinstance(grams, dict):
        raise _Damaged("grams")
    weights = _numbers({"grams": list(grams.values())}, "grams", len(grams))
    return Matcher(
        treatment=treatment,
        kernel=_choice(fields, "kernel", KERNELS),
        classifier=_choice(fields, "classifier", CLASSIFIERS),
        gamma=float(_numbers(fields, "gamma", least=0)),
        c=float(_numbers(fields, "c", least=_SMALLEST)),
        mean=_numbers(fields, "mean", width),
        scale=_numbers(fields, "scale", width, least=_SMALLEST),
        duals=_numbers(fields, "duals", count),
        vectors=_numbers(fields, "vectors", *((count, width) if count else (0,))).reshape(
            -1, width
        ),
        grams=dict(zip(grams, weights.tolist(), strict=True)),
        weights=_numbers(fields, "weights", width),
        intercept=float(_numbers(fields, "intercept")),
        cutoff=float(_numbers(fields, "cutoff")),
        spread=float(_numbers(fields, "spread", least=_SMALLEST)),
    )


def _treatment(fields: object) -> Treatment:
    if not isinstance(fields, dict) or fields.keys() != set(Treatment._fields):
        raise _Damaged("treatment")
    choices: dict[str, Collection[object]] = {"text": TEXTS}
    return Treatment(
        *(_choice(fields, k, choices.get(k, (False, True))) for k in Treatment._fields)
    )


def _choice(fields: dict[str, Any], key: str, known: Collection[object]) -> Any:
    value = fields.get(key)
    if not any(type(value) is type(choice) and value == choice for choice in known):
        raise _Damaged(key)
    return value


def _numbers(fields: dict[str, Any], key: str, *shape: int, least: float = -_LARGEST) -> Floats:
    try:
        values = np.array(fields.get(key))
    except ValueError as error:
        raise _Damaged(key) from error
    if values.shape != shape or values.dtype.kind not in "if":
        raise _Damaged(key)
    if not np.all((least <= values) & (values <= _LARGEST)):
        raise _Damaged(key)
    return values.astype(np.float64)
