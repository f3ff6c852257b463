"""Made-up vectors with the structure of real ones, and methods simple enough to check by hand."""

import hashlib
from typing import NamedTuple

import numpy as np

from saltag.learning.classifier import Classifier
from saltag.learning.method import Prior, Vote, tally
from saltag.learning.packing import FLOATS, ROOTS
from saltag.learning.ridge import RidgeVote
from saltag.learning.store import Labels, Record
from saltag.vectors import Vector

DIMENSIONS = 160


class Example(NamedTuple):
    id: str
    labels: Labels
    vector: Vector

    def record(self, packing):
        return Record(self.id, tuple(map(str, self.labels)), packing.pack(self.vector))


def teach(classifier, examples, removals=()):
    classifier.apply([one.record(classifier.packing) for one in examples], removals)


def example(vector, *labels):
    vector = np.asarray(vector, np.float32)
    return Example(hashlib.sha256(vector.tobytes()).hexdigest(), labels, vector)


class World:
    """Each label is a cloud of unit vectors round a centre of its own."""

    def __init__(self, spread=0.6, likeness=0.0, seed=0):
        self.rng = np.random.default_rng(seed)
        self.spread = spread
        self.common = likeness * self.direction()
        self.centres = {}

    def direction(self):
        vector = self.rng.standard_normal(DIMENSIONS)
        return (vector / np.linalg.norm(vector)).astype(np.float32)

    def centre(self, label):
        if label not in self.centres:
            self.centres[label] = self.common + self.direction()
        return self.centres[label]

    def near(self, vector, distance):
        moved = vector + distance * self.direction()
        return moved / np.linalg.norm(moved)

    def picture(self, *labels):
        return self.near(sum(map(self.centre, labels)), self.spread)

    def examples(self, **counts):
        return [
            example(self.picture(label), label) for label, n in counts.items() for _ in range(n)
        ]


class Plain:
    """Equal votes of the three nearest, on the vectors as they are."""

    voters = voters_per_label = 3
    prior = Prior()

    def fit(self, vectors, labels):
        return self

    def embed(self, vectors):
        return vectors

    def vote(self, neighborhood):
        weights = [1 / 3] * len(neighborhood.records)
        return Vote(tally(neighborhood.labels, weights), 1 / (1 + neighborhood.distances[0]))


def learned(examples, method=None, dimensions=DIMENSIONS):
    method = method or RidgeVote()
    classifier = Classifier(method, dimensions, ROOTS if isinstance(method, RidgeVote) else FLOATS)
    teach(classifier, examples)
    classifier.refit()
    return classifier
