"""What goes into a collection's memory, and what comes out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

UnknownReason = Literal["unfamiliar", "negative"]

DEFAULT_STRICTNESS = 0.5


class Scored(NamedTuple):
    label: str
    confidence: float


class Neighbor(NamedTuple):
    id: str
    labels: tuple[str, ...]
    distance: float


@dataclass(frozen=True)
class Verdict:
    candidates: list[Scored]
    """Best first. A confidence is the chance that this label is a right answer."""
    tags: list[Scored]
    """Best first. A confidence is the chance that this label applies, whatever others do."""
    familiarity: float
    """From 0 (like nothing learned) to 1."""
    unknown_reason: UnknownReason | None
    neighbors: list[Neighbor]
    """Nearest first."""
