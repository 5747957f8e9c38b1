"""The names that `import skosalign` offers."""

from skosalign.api.comparing import compare, compare_definitions, format_comparison
from skosalign.api.converting import convert, to_graph
from skosalign.api.evaluating import evaluate, evaluate_links
from skosalign.api.inspecting import Inspection, inspect
from skosalign.api.learning import Learning, learn
from skosalign.api.matching import Matching, match
from skosalign.api.publishing import Publication, publish
from skosalign.api.reading import read_alignment, read_records, read_vocabulary
from skosalign.api.svm import Svm
from skosalign.api.translating import annotations_graph, translate
from skosalign.core.alignment import Alignment
from skosalign.core.curve import Aim, Cutoff, Quality
from skosalign.core.expression import Expression
from skosalign.core.problems import InputError, Notice, SkosalignError
from skosalign.core.records import Records
from skosalign.core.rule import Rule
from skosalign.core.vocabulary import Concept, Vocabulary
from skosalign.evaluation.comparison import Comparison
from skosalign.evaluation.links import LinkScores
from skosalign.evaluation.scores import Scores
from skosalign.translation.translation import Assignment, Translation

__all__ = [
    "Aim",
    "Alignment",
    "Assignment",
    "Comparison",
    "Concept",
    "Cutoff",
    "Expression",
    "InputError",
    "Inspection",
    "Learning",
    "LinkScores",
    "Matching",
    "Notice",
    "Publication",
    "Quality",
    "Records",
    "Rule",
    "Scores",
    "SkosalignError",
    "Svm",
    "Translation",
    "Vocabulary",
    "annotations_graph",
    "compare",
    "compare_definitions",
    "convert",
    "evaluate",
    "evaluate_links",
    "format_comparison",
    "inspect",
    "learn",
    "match",
    "publish",
    "read_alignment",
    "read_records",
    "read_vocabulary",
    "to_graph",
    "translate",
]
