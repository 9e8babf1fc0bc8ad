"""The scores by which YACS and MACS choose the attribute to specialise."""

from typing import Final

from mass.kernels.arrays import Record, Records, layout
from mass.kernels.compiling import step
from mass.learners.classifiers.patterns import WILDCARD

# What specialising an attribute is expected to gain, and its symbols before the latest outcomes.
ATTRIBUTE_TRACE: Final = layout(score="f8", before_bad="i8", before_good="i8")


@step
def reset_scores(traces: Records, score: float) -> None:
    for trace in traces:
        trace.score = score
        trace.before_bad = trace.before_good = WILDCARD


@step
def update_score(trace: Record, seen: int, good: bool, beta: float) -> None:
    """An attribute's score rises when it differs between a good outcome and a bad one."""
    if good:
        trace.before_good = seen
    else:
        trace.before_bad = seen
    if trace.before_good != WILDCARD and trace.before_bad != WILDCARD:
        target = 1.0 if trace.before_good != trace.before_bad else 0.0
        trace.score += beta * (target - trace.score)
