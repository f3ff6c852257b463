"""Finding the examples whose labels are probably wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from saltag.learning.holdout import Holdout
from saltag.learning.likeness import Mask
from saltag.learning.method import votes_of
from saltag.learning.store import Labels, Record
from saltag.learning.types import DEFAULT_STRICTNESS, Neighbor, Scored, Verdict

CANDIDATES = 5

_LISTED_FROM = 0.8
_CONTRADICTED = 0.9
"""The least suspicion on the worse supported of two near-duplicates with different labels."""

_BENEFIT_OF_DOUBT = 0.1
"""Shared among an example's kin: the fewer they are, the less their silence says."""

_COMPANY_WEIGHT = 0.5
"""An example among its kin that loses the vote is a hard case rather than a slip."""

_EXAMPLES_PER_NEIGHBOR = 8
"""In a small collection everything is a neighbour, so only the very nearest are company."""


class Suspect(NamedTuple):
    id: str
    labels: Labels
    suggested: str | None
    """None suggests a negative example."""
    suspicion: float
    duplicate_of: str | None
    candidates: list[Scored]


def find_suspects(holdout: Holdout) -> list[Suspect]:
    """The likeliest mistake first.

    An example's siblings stay in the vote, being the best witnesses to a slip. Only a
    near-duplicate with other labels leaves, or each of the two would accuse the other.
    """
    count, contradictions = len(holdout.records), holdout.likeness.contradictions

    def contradiction(row: int) -> Mask:
        return np.asarray(np.arange(count) == contradictions.get(row, -1))

    support = np.zeros(count)
    suspects: dict[int, Suspect] = {}
    for row, verdict in holdout.verdicts(range(count), contradiction, DEFAULT_STRICTNESS):
        example_id, labels = holdout.records[row].id, holdout.labels[row]
        support[row] = _support(labels, verdict)
        kin = int(holdout.likeness.kin(row).sum())
        rival, chance = _rival(labels, verdict)
        company = _company(labels, verdict.neighbors[: 1 + count // _EXAMPLES_PER_NEIGHBOR], kin)
        doubt = support[row] + _COMPANY_WEIGHT * company + _BENEFIT_OF_DOUBT / max(kin, 1)
        # Nothing could have vouched for a label's only example.
        suspicion = float(chance / (chance + doubt)) if kin or not labels else 0.0
        candidates = verdict.candidates[:CANDIDATES]
        suspects[row] = Suspect(example_id, labels, rival, suspicion, None, candidates)

    for row, twin in contradictions.items():
        if (support[row], row) < (support[twin], twin):
            example_id, labels = holdout.records[row].id, holdout.labels[row]
            alone = Suspect(example_id, labels, None, 0.0, None, [])
            suspects[row] = _contradicted(suspects.get(row, alone), holdout.records[twin])
    listed = [suspect for suspect in suspects.values() if suspect.suspicion >= _LISTED_FROM]
    return sorted(listed, key=lambda suspect: (-suspect.suspicion, suspect.id))


def _chance_of_none(verdict: Verdict) -> float:
    return max(0.0, 1 - sum(candidate.confidence for candidate in verdict.candidates))


def _support(labels: Labels, verdict: Verdict) -> float:
    if not labels:
        return 1.0 if verdict.unknown_reason else _chance_of_none(verdict)
    return sum(chance for label, chance in verdict.candidates if label in labels)


def _company(labels: Labels, neighbors: Sequence[Neighbor], kin: int) -> float:
    """How many of the neighbours are its kin, as a share of how many could be."""
    names = set(votes_of(labels))
    found = sum(not names.isdisjoint(votes_of(near.labels)) for near in neighbors)
    return found / max(min(kin, len(neighbors)), 1)


def _rival(labels: Labels, verdict: Verdict) -> tuple[str | None, float]:
    """The likeliest answer besides the example's own."""
    if labels and verdict.unknown_reason == "negative":
        return None, _chance_of_none(verdict)
    return next((scored for scored in verdict.candidates if scored.label not in labels), (None, 0))


def _contradicted(suspect: Suspect, twin: Record) -> Suspect:
    # Labels that the example lacks come first.
    offered = sorted(twin.labels, key=lambda label: label in suspect.labels)
    return suspect._replace(
        suggested=offered[0] if offered else None,
        suspicion=max(suspect.suspicion, _CONTRADICTED),
        duplicate_of=twin.id,
    )
