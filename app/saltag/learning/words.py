"""Zero-shot labels, known by their words, for networks that embed text and pictures alike.

Words make a first guess. The vote then predicts how wrong that guess is, from how wrong it is
about the neighbours, so examples take over where they are and words remain where they are not.
"""

from collections.abc import Mapping

import numpy as np

from saltag.learning.method import Neighborhood, Prior, Vote
from saltag.vectors import Points, Vector, unit

_TOP_WORDS = 32
"""Only the words that fit a picture best take part in its vote."""

_GOOD_FIT = 4.0
"""A word fits well this far, in log-odds, above the threshold for unfamiliar."""

_PERFECT_FIT = 2.5
"""At this multiple of the threshold's cosine, familiarity is 1."""

_UNSEEN_DISCOUNT = 0.25
"""Examples lose up to this share of their weight when the words point to labels that have none.

Otherwise a label with examples would take the pictures of its look-alikes without. From
one half up, no number of examples could overrule such a word.
"""

_HALF_FADED = 8
"""With this many examples of a label, its word does half as much to make a picture familiar."""


class Vocabulary:
    def __init__(self, words: Mapping[str, Vector], prior: Prior) -> None:
        """There is at least one word."""
        self._labels = sorted(words)
        self._vectors = unit(np.array([words[label] for label in self._labels], np.float32))
        self._prior = prior

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Vocabulary)
            and self._labels == other._labels
            and np.array_equal(self._vectors, other._vectors)
        )

    @property
    def nbytes(self) -> int:
        return self._vectors.nbytes

    def blend(self, vote: Vote, voters: Neighborhood, pictures: Points) -> Vote:
        """`pictures` holds the raw vectors of the query and then of the voters, if any."""
        pictures = unit(pictures)
        rows = np.argsort(-(self._vectors @ pictures[0]), kind="stable")[:_TOP_WORDS]
        cosines = pictures @ self._vectors[rows].T
        guesses = self._guesses(cosines)
        labels = [self._labels[row] for row in rows]
        unseen = [label not in vote.scores for label in labels]
        trust = 1 - _UNSEEN_DISCOUNT * float(np.average(unseen, weights=guesses[0] + 1e-12))
        unexplained = guesses[0] - trust * (np.array(vote.weights) @ guesses[1:])
        scores = {label: trust * score for label, score in vote.scores.items()}
        for label, score in zip(labels, unexplained.tolist(), strict=True):
            scores[label] = scores.get(label, 0.0) + score

        winner = max(scores, key=scores.__getitem__)
        if winner not in labels:
            return vote._replace(scores=scores)
        threshold = self._prior.word_cosine
        cosine = cosines[0, labels.index(winner)]
        fit = np.interp(cosine, [0, threshold, _PERFECT_FIT * threshold], [0, 0.5, 1])
        examples = sum(winner in names for names in voters.labels)
        faded = float(fit) / (1 + (examples / _HALF_FADED) ** 2)
        return vote._replace(scores=scores, word_familiarity=faded)

    def _guesses(self, cosines: Points) -> Points:
        """Scores that the prior's calibration turns back into the network's own log-odds."""
        prior = self._prior
        good = prior.word_cosine + _GOOD_FIT / prior.word_sharpness
        best = cosines.max(axis=1, keepdims=True).clip(min=good)
        log_odds = prior.word_sharpness * (cosines - best)
        guesses = np.exp(log_odds * np.arcsinh(1 / prior.knee) / prior.sharpness)
        return np.asarray(guesses, np.float32)
