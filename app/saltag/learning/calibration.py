"""From scores to chances, learned from how held-out examples fared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logsumexp, softmax

from saltag.learning.familiarity import Thresholds, fit_thresholds
from saltag.learning.method import Prior, Trial, votes_of

Floats = NDArray[np.float64]

_OTHER_SCORE = 0.1
"""Every vote has one more runner, "something else", with this score."""

_TAGS_PER_TRIAL = 16


@dataclass(frozen=True)
class Calibration:
    belief: Prior
    """The prior, moved by the trials."""
    thresholds: Thresholds
    trials: int = 0
    tagging: bool = False
    """Pictures have several labels, so one that applies does not rule out the others."""

    @classmethod
    def untried(cls, prior: Prior, *, tagging: bool = False) -> "Calibration":
        return cls(prior, Thresholds({}, prior.closeness), tagging=tagging)

    def chances(self, ranked_scores: ArrayLike) -> Floats:
        """That each label is a right answer. Unless tagging, they leave some chance for none."""
        if self.tagging:
            return self.tag_chances(ranked_scores)
        strengths = _strengths(np.append(ranked_scores, _OTHER_SCORE), self.belief.knee)
        return np.asarray(softmax(self.belief.sharpness * strengths)[:-1] * self._ceiling)

    def tag_chances(self, ranked_scores: ArrayLike) -> Floats:
        """That each label applies."""
        features = _tag_features(ranked_scores, self.belief.knee)
        return np.asarray(expit(features @ self.belief.tag_weights) * self._ceiling)

    @property
    def _ceiling(self) -> float:
        """A run of right answers cannot show that errors are rarer than one in its length."""
        return 1 - 1 / (self.trials + 30)


def calibrate(trials: Sequence[Trial], prior: Prior, *, tagging: bool) -> Calibration:
    if not trials:
        return Calibration.untried(prior, tagging=tagging)
    belief = prior._replace(
        sharpness=_fit_sharpness(trials, prior),
        tag_weights=_fit_tag_weights(trials, prior),
    )
    return Calibration(belief, fit_thresholds(trials, prior), len(trials), tagging)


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
    shape = (len(trials), 1 + max(len(trial.vote.scores) for trial in trials))
    scores, right = np.full(shape, -np.inf), np.zeros(shape, bool)
    for row, (labels, vote) in enumerate(trials):
        hits = [name in votes_of(labels) for name in vote.scores]
        scores[row, : len(hits) + 1] = [*vote.scores.values(), _OTHER_SCORE]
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
    for labels, vote in trials:
        scores = ranked(vote.scores)
        blocks.append(_tag_features(list(scores.values())[:_TAGS_PER_TRIAL], prior.knee))
        applies += [name in votes_of(labels) for name in list(scores)[:_TAGS_PER_TRIAL]]
    features, truth = np.concatenate(blocks), np.array(applies)

    def surprise(weights: Floats) -> tuple[float, Floats]:
        log_odds, drift = features @ weights, weights - prior.tag_weights
        loss = (np.logaddexp(0, log_odds) - truth * log_odds).sum() + drift @ drift / 2
        return loss, features.T @ (expit(log_odds) - truth) + drift

    # Within these bounds a higher score never gets a lower chance.
    bounds = [(None, None), (0, None), (None, 0)]
    constant, own, rival = minimize(surprise, prior.tag_weights, jac=True, bounds=bounds).x.tolist()
    return constant, own, rival
