"""A verdict's scores as callers see them."""

from collections.abc import Iterable

from saltag.learning.types import Scored, Verdict
from saltag.schemas import ScoredLabel

DIGITS = 4
_TAG_CUTOFF = 0.5


def scored_labels(scores: Iterable[Scored]) -> list[ScoredLabel]:
    return [
        ScoredLabel(label=score.label, confidence=round(score.confidence, DIGITS))
        for score in scores
    ]


def tags_that_apply(verdict: Verdict) -> list[Scored]:
    """A familiar picture always gets its best tag, with whatever confidence that has."""
    if verdict.unknown_reason:
        return []
    return [tag for tag in verdict.tags if tag.confidence >= _TAG_CUTOFF] or verdict.tags[:1]
