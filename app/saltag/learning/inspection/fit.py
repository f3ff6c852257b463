"""A bank of some examples with its cut-offs: made afresh, or brought up to date."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from saltag.learning.inspection.bank import Bank
from saltag.learning.inspection.cutoff import GoodSeverities
from saltag.learning.inspection.finding import Finding, judge
from saltag.learning.inspection.novelty import flat, novelty, novelty_to_itself, severity, unpack

_STALE_SHARE = 0.25
"""When this share of the examples has changed, even a quick update starts afresh."""

_LONE_SHARE = 0.64
"""A picture's parts differ more from each other than from the same parts of another picture."""


class Example(NamedTuple):
    id: str
    features: bytes


@dataclass(frozen=True)
class Fit:
    rows: Mapping[Example, slice] = field(default_factory=dict)
    """Where each example lies in the bank. Other rows were removed, and are not searched."""
    bank: Bank | None = None
    good: GoodSeverities | None = None
    changes: int = 0
    """Since it was made afresh."""

    @property
    def examples(self) -> frozenset[Example]:
        return frozenset(self.rows)

    @property
    def nbytes(self) -> int:
        return self.bank.nbytes if self.bank else 0

    def inspect(self, features: bytes, false_alarms: float) -> Finding | None:
        if not (self.bank and self.good):
            return None
        among = _mask(self.bank, self.rows.values())
        return judge(novelty(unpack(features), self.bank, among), self.good, false_alarms)

    def updated(self, examples: frozenset[Example]) -> "Fit":
        """By the differences alone while they are few, and with the same cut-offs."""
        changes = self.changes + len(examples ^ self.examples)
        if self.bank is None or changes > _STALE_SHARE * len(examples):
            return fitted(examples)
        bank, added = _extended(self.bank, sorted(examples - self.examples))
        kept = {example: rows for example, rows in self.rows.items() if example in examples}
        return Fit(kept | added, bank, self.good, changes)


def fitted(examples: frozenset[Example]) -> Fit:
    """It depends on the examples alone."""
    if not examples:
        return Fit()
    ordered = sorted(examples)
    empty = Bank.trained_on([flat(unpack(example.features)) for example in ordered])
    bank, rows = _extended(empty, ordered)
    return Fit(rows, bank, GoodSeverities.of(_held_out(bank, rows)))


def _held_out(bank: Bank, rows: Mapping[Example, slice]) -> list[float]:
    """How severe each example seems to the others. A lone one has only its own other parts."""
    copies: dict[bytes, list[slice]] = {}
    for example, own in rows.items():
        copies.setdefault(example.features, []).append(own)
    if len(copies) == 1:
        ((features, spans),) = copies.items()
        own_novelty = novelty_to_itself(unpack(features), bank, _mask(bank, spans[:1]))
        return [_LONE_SHARE * severity(own_novelty)]
    return [
        severity(novelty(unpack(features), bank, ~_mask(bank, spans)))
        for features, spans in copies.items()
    ]


def _extended(bank: Bank, examples: Sequence[Example]) -> tuple[Bank, dict[Example, slice]]:
    pictures = [flat(unpack(example.features)) for example in examples]
    edges = accumulate(map(len, pictures), initial=len(bank.points))
    return bank.plus(pictures), dict(zip(examples, starmap(slice, pairwise(edges)), strict=True))


def _mask(bank: Bank, spans: Iterable[slice]) -> NDArray[np.bool_]:
    mask = np.zeros(len(bank.points), bool)
    for span in spans:
        mask[span] = True
    return mask
