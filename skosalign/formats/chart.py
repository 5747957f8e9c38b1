"""A line chart as SVG inside HTML, which needs no script and no other file."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

_WIDTH, _HEIGHT = 720, 380
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 30, 12, 48
#: Okabe and Ito's colours, which people with any colour vision can tell apart.
_COLOURS = ("#0072b2", "#000000", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


class Axis(NamedTuple):
    """It runs from the first of its ticks to the last."""

    title: str
    ticks: Mapping[float, str]

    def share(self, value: float) -> float:
        low, high = min(self.ticks), max(self.ticks)
        return (value - low) / (high - low) if high > low else 0.5


def percent_axis(title: str, highest: float) -> Axis:
    """From 0 to the first round percentage that holds the highest value."""
    step = 5 if highest < 0.3 else 10 if highest < 0.7 else 20
    ticks = range(0, min(int(highest * 100) + step, 100) + 1, step)
    return Axis(title, {tick / 100: f"{tick}%" for tick in ticks})


def chart(title: str, x: Axis, y: Axis, lines: Mapping[str, Sequence[tuple[float, float]]]) -> str:
    """A figure with one line, and one entry in the legend, for each name."""
    right, bottom = _WIDTH - _RIGHT, _HEIGHT - _BOTTOM

    def across(value: float) -> str:
        return f"{_LEFT + x.share(value) * (right - _LEFT):.1f}"

    def down(value: float) -> str:
        return f"{bottom - y.share(value) * (bottom - _TOP):.1f}"

    parts = [
        f'<text x="{(_LEFT + right) / 2}" y="{_HEIGHT - 6}">{escape(x.title)}</text>',
        f'<text transform="translate(14 {bottom / 2}) rotate(-90)">{escape(y.title)}</text>',
    ]
    for value, label in x.ticks.items():
        parts.append(f'<path class="grid" d="M{across(value)} {_TOP}V{bottom}"/>')
        parts.append(f'<text x="{across(value)}" y="{bottom + 20}">{escape(label)}</text>')
    for value, label in y.ticks.items():
        parts.append(f'<path class="grid" d="M{_LEFT} {down(value)}H{right}"/>')
        parts.append(f'<text x="{_LEFT - 20}" y="{down(value)}" dy="4">{escape(label)}</text>')
    legend = []
    for (name, points), colour in zip(lines.items(), _COLOURS, strict=False):
        places = [(across(a), down(b)) for a, b in points]
        path = " ".join(f"{a},{b}" for a, b in places)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        if len(places) < 10:
            parts += (f'<circle cx="{a}" cy="{b}" r="3.5" fill="{colour}"/>' for a, b in places)
        legend.append(f'<span><i style="background:{colour}"></i>{escape(name)}</span>')
    return (
        f'<figure><svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}">'
        f"{''.join(parts)}</svg><figcaption>{' '.join(legend)}</figcaption></figure>"
    )
