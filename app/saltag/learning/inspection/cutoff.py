"""How severe a good picture may seem, judged from the good examples alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

_PRIOR_SPREAD, _PRIOR_WEIGHT = 0.2, 4
"""The standard deviation of log severity, and how many examples that guess counts for."""

_HALF_OWN_SHAPE = 30
"""With this many examples, their own shape counts as much as the bell curve's."""

_RAREST = 1e-6
"""No number of examples that is learned says anything of rarer alarms."""


@dataclass(frozen=True)
class GoodSeverities:
    """The distribution of a new good picture's log severity: an even mix of Student's t curves.

    With few examples the curves coincide, which is the usual prediction interval. With many
    each sits on an example, so the cut-off nears their quantile whatever their distribution.
    """

    centres: NDArray[np.float64]
    spread: float
    freedom: int

    @classmethod
    def of(cls, held_out: Sequence[float]) -> "GoodSeverities":
        logs, count = np.log(held_out), len(held_out)
        freedom = count - 1 + _PRIOR_WEIGHT
        variance = (count * logs.var() + _PRIOR_WEIGHT * _PRIOR_SPREAD**2) / freedom
        own = count / (count + _HALF_OWN_SHAPE)
        # The rate is a limit, so the mean is taken one standard error too high.
        centres = logs.mean() + (variance / count) ** 0.5 + own**0.5 * (logs - logs.mean())
        return cls(centres, float(variance * (1 + 1 / count) - centres.var()) ** 0.5, freedom)

    def cutoff(self, false_alarms: float) -> float:
        """The severity that this share of good pictures exceeds."""

        false_alarms = max(false_alarms, _RAREST)

        def excess(log: float) -> float:
            above = stdtr(self.freedom, (self.centres - log) / self.spread)
            return float(above.mean()) - false_alarms

        # With the curves' own quantile added, the lowest and highest centres bracket the answer.
        reach = -self.spread * stdtrit(self.freedom, false_alarms)
        low, high = self.centres.min() + reach - 1, self.centres.max() + reach + 1
        return float(np.exp(brentq(excess, low, high)))
