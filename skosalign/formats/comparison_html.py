"""A comparison as one self-contained page."""

from html import escape
from math import log

from skosalign.evaluation.comparison import BASELINE, VOTE, Comparison, Run
from skosalign.evaluation.sheets import Sheet, heading, paper_runs, remarks, sheets, shown
from skosalign.formats.chart import Axis, chart, percent_axis

#: Gains in F1 from the last doubling of the records: a clear one, and one worth mentioning.
_CLEAR_GAIN, _SMALL_GAIN = 0.02, 0.005
#: A precision over fewer assigned concepts than this is too noisy to draw.
_MIN_ASSIGNED = 20
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; background: #fff;
       max-width: 54rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; overflow-wrap: anywhere } h2 { font-size: 1.2rem; margin-top: 2.2rem }
figure { margin: 1rem 0 } figcaption { text-align: center; font-size: .9rem }
figcaption span { margin: 0 .5rem; white-space: nowrap }
figcaption i { display: inline-block; width: 1.2rem; height: 3px; margin: 0 .3rem .25rem 0 }
svg text { font-size: 12px; text-anchor: middle; fill: #444 } .grid { stroke: #e4e4e4 }
table { border-collapse: collapse; width: 100%; margin: 1.6rem 0; font-size: .9rem;
        font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding-bottom: .3rem }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #e4e4e4; text-align: right }
th { border-color: #1b1b1b } .text { text-align: left } .ours { background: #eaf4fb }
dt { font-weight: 600 } dd { margin: 0 0 .4rem 1rem }
"""
_TERMS = {
    "vote, one-to-one": "The default learner; and a baseline that gives each source concept the "
    "one most similar target.",
    "jaccard, lsa; ranking, clustering, overlapping; pooled": "How the paper measures similarity; "
    "how it groups concepts into rules; and the rules of its four methods together.",
    "Firing": "A rule fires if the record's concepts equal its left side, contain it or are within "
    "it; in all three cases; or, as a cascade, in the first case that any rule meets.",
    "Pb, Rb": "Records with a right concept, over the records that got any concept, and over all.",
    "Pa, Ra": "The mean precision of the records that got a concept; the mean recall of all.",
    "Cr": "The share of the rules that led to an assigned concept.",
    "Recall at 10": "The share of the real concepts that are among a record's ten best.",
    "Near F1": "F1 with half credit for a directly broader or narrower concept. It needs a target "
    "vocabulary with a hierarchy.",
}


def page(comparison: Comparison, title: str) -> str:
    """The comparison must have a learning curve."""
    trained, tested = (comparison.sets[name][0] for name in ("random", "test"))
    notes = "".join(f"<p>{escape(remark)}</p>" for remark in remarks(comparison))
    terms = "".join(f"<dt>{term}</dt><dd>{meaning}</dd>" for term, meaning in _TERMS.items())
    return f"""\
<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Methods compared: {escape(title)}</title><style>{_STYLE}</style></head>
<body><main>
<h1>Methods compared: {escape(title)}</h1>
<p>The methods of Wang et al., <cite>Multi-Concept Alignment and Evaluation</cite>, beside
skosalign's default learner. All are scored on the same {tested:,} test records.</p>
<h2>Would more dually indexed records help?</h2>
<p>{verdict(comparison)}</p>
{_learning_curve(comparison)}
<h2>Precision against recall</h2>
<p>Each line is one method, trained on the same {trained:,} records, as its cut-off falls.
Higher and further right is better.</p>
{_precision_recall(comparison)}
<h2>Tables</h2>
{notes}
{"".join(map(_table, sheets(comparison)))}
<h2>Terms</h2>
<dl>{terms}</dl>
</main></body></html>
"""


def verdict(comparison: Comparison) -> str:
    """What the last doubling of the training records did for the default learner."""
    runs = [run for run in comparison.learning_curve if run.method == VOTE]
    if len(runs) < 2:
        return "There are too few records to tell."
    half, whole = runs[-2:]
    gain = whole.scores.f1 - half.scores.f1
    answer = "Yes" if gain >= _CLEAR_GAIN else "A little" if gain >= _SMALL_GAIN else "Hardly"
    return (
        f"<strong>{answer}.</strong> Going from {half.records:,} to {whole.records:,} training "
        f"records took the F1 of the default learner from {half.scores.f1:.1%} to "
        f"{whole.scores.f1:.1%}. That is the best guide to what another doubling would bring."
    )


def _learning_curve(comparison: Comparison) -> str:
    runs = comparison.learning_curve
    x = Axis("Training records", {log(run.records): f"{run.records:,}" for run in runs})
    lines = {
        method: [(log(run.records), run.scores.f1) for run in runs if run.method == method]
        for method in (VOTE, BASELINE)
    }
    y = percent_axis("F1", max(run.scores.f1 for run in runs))
    return chart("F1 by the number of training records", x, y, lines)


def _precision_recall(comparison: Comparison) -> str:
    def points(run: Run) -> list[tuple[float, float]]:
        distinct = dict.fromkeys(q for q in run.curve.points if q.assigned >= _MIN_ASSIGNED)
        return [(quality.recall, quality.precision) for quality in distinct]

    ours = [run for method in (VOTE, BASELINE) for run in comparison.runs if run.method == method]
    runs = ours + [run for run in paper_runs(comparison) if run.firing == "all"]
    lines = {run.method: points(run) for run in runs if run.training == "random"}
    x = percent_axis("Recall", max((r for line in lines.values() for r, _ in line), default=1))
    return chart("Precision against recall", x, percent_axis("Precision", 1), lines)


def _table(sheet: Sheet) -> str:
    kinds = {name: ' class="text"' * isinstance(cell, str) for name, cell in sheet.rows[0].items()}
    head = "".join(f'<th scope="col"{kind}>{heading(name)}</th>' for name, kind in kinds.items())
    body = "".join(
        ('<tr class="ours">' if row["method"] == VOTE else "<tr>")
        + "".join(
            f"<td{kind}>{escape(shown(name, row[name]))}</td>" for name, kind in kinds.items()
        )
        + "</tr>\n"
        for row in sheet.rows
    )
    caption = f"<caption>Table {sheet.number}. {sheet.title}</caption>"
    return f"<table>{caption}<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table>\n"
