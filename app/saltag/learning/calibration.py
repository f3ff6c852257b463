"""From scores to chances, learned from how held-out examples fared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logsumexp, softmax

from saltag.learning.method import NEGATIVE, Ballot, Labels, Prior

Floats = NDArray[np.float64]

_OTHER_SCORE = 0.1
"""Every vote has one more runner, "something else", with this score."""

_FAR_SHARE = 0.2
_FAR_MARGIN = 1.2
"""Unfamiliar is this many times as far as where the farthest fifth of the trials begins.

A quantile further out would be set by a few odd pictures, and would turn some pictures away
even where all are equally typical.
"""

_PRIOR_TRIALS = 4
"""The prior's threshold counts as much as this many trials."""

_TAGS_PER_TRIAL = 16


class Trial(NamedTuple):
    """The vote on an example that was held out, along with those most like it."""

    labels: Labels
    ballot: Ballot


@dataclass(frozen=True)
class Calibration:
    belief: Prior
    """The prior, moved by the trials."""
    trials: int = 0

    def chances(self, scores: ArrayLike) -> Floats:
        """That each label is the one. They leave some chance for none."""
        strengths = _strengths(np.append(scores, _OTHER_SCORE), self.belief.knee)
        return np.asarray(softmax(self.belief.sharpness * strengths)[:-1] * self._ceiling)

    def tag_chances(self, ranked_scores: ArrayLike) -> Floats:
        """That each label applies."""
        features = _tag_features(ranked_scores, self.belief.knee)
        return np.asarray(expit(features @ self.belief.tag_weights) * self._ceiling)

    def familiarity(self, closeness: float) -> float:
        """The closeness, stretched so that the threshold lies at one half."""
        return float(np.interp(closeness, [0, self.belief.closeness, 1], [0, 0.5, 1]))

    @property
    def _ceiling(self) -> float:
        """A run of right answers cannot show that errors are rarer than one in its length."""
        return 1 - 1 / (self.trials + 30)


def calibrate(trials: Sequence[Trial], prior: Prior) -> Calibration:
    if not trials:
        return Calibration(prior)
    belief = prior._replace(
        sharpness=_fit_sharpness(trials, prior),
        tag_weights=_fit_tag_weights(trials, prior),
        closeness=_fit_threshold(trials, prior),
    )
    return Calibration(belief, len(trials))


def ranked(scores: dict[str, float]) -> dict[str, float]:
    """Best first; ties keep their order."""
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _strengths(scores: ArrayLike, knee: float) -> Floats:
    return np.asarray(np.arcsinh(np.divide(scores, knee)) / np.arcsinh(1 / knee))


def _tag_features(ranked_scores: ArrayLike, knee: float) -> Floats:
    own = _strengths(ranked_scores, knee)
    rival = np.full_like(own, own[0])
    rival[0] = own[1] if len(own) > 1 else 0
    return np.column_stack([np.ones_like(own), own, rival.clip(min=0)])


def _fit_sharpness(trials: Sequence[Trial], prior: Prior) -> float:
    """The likeliest, under a log-normal prior. Any of an example's labels counts as right."""
    shape = (len(trials), 1 + max(len(trial.ballot.scores) for trial in trials))
    scores, right = np.full(shape, -np.inf), np.zeros(shape, bool)
    for row, (labels, ballot) in enumerate(trials):
        hits = [name in (labels or (NEGATIVE,)) for name in ballot.scores]
        scores[row, : len(hits) + 1] = [*ballot.scores.values(), _OTHER_SCORE]
        right[row, : len(hits) + 1] = [*hits, not any(hits)]
    strengths = _strengths(scores, prior.knee)
    right_strengths = np.where(right, strengths, -np.inf)

    def surprise(log_ratio: float) -> float:
        sharpness = prior.sharpness * np.exp(log_ratio)
        losses = logsumexp(sharpness * strengths, 1) - logsumexp(sharpness * right_strengths, 1)
        return float(losses.sum() + (log_ratio / 0.3) ** 2 / 2)

    best = minimize_scalar(surprise, bounds=(-4, 2), options={"xatol": 1e-3})
    return float(prior.sharpness * np.exp(best.x))


def _fit_tag_weights(trials: Sequence[Trial], prior: Prior) -> tuple[float, float, float]:
    """A logistic regression over each trial's best tags, drawn towards the prior."""
    blocks, applies = [], []
    for labels, ballot in trials:
        scores = ranked(ballot.scores)
        blocks.append(_tag_features(list(scores.values())[:_TAGS_PER_TRIAL], prior.knee))
        applies += [name in (labels or (NEGATIVE,)) for name in list(scores)[:_TAGS_PER_TRIAL]]
    features, truth = np.concatenate(blocks), np.array(applies)

    def surprise(weights: Floats) -> tuple[float, Floats]:
        log_odds, drift = features @ weights, weights - prior.tag_weights
        loss = (np.logaddexp(0, log_odds) - truth * log_odds).sum() + drift @ drift / 2
        return loss, features.T @ (expit(log_odds) - truth) + drift

    # Within these bounds a higher score never gets a lower chance.
    bounds = [(None, None), (0, None), (None, 0)]
    constant, own, rival = minimize(surprise, prior.tag_weights, jac=True, bounds=bounds).x.tolist()
    return constant, own, rival


def _fit_threshold(trials: Sequence[Trial], prior: Prior) -> float:
    closeness = [trial.ballot.closeness for trial in trials if trial.labels]
    if not closeness:
        return prior.closeness
    far = 1 - np.quantile(closeness, _FAR_SHARE, method="weibull")
    seen = max(1 - _FAR_MARGIN * far, 0)
    return float(np.average([seen, prior.closeness], weights=[len(closeness), _PRIOR_TRIALS]))
