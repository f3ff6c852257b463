"""Confidence, unknown, negatives and tags, on clouds of vectors whose truth is known."""

import numpy as np
import pytest

from saltag.learning.sampling import balanced_sample
from saltag.learning.store import Record
from tests.support.vectors import World, example, learned, teach

LABELS = [f"label{number}" for number in range(12)]


def share_unknown(classifier, pictures, **options):
    return np.mean([classifier.answer(p, **options).unknown_reason is not None for p in pictures])


def look_alikes():
    """Labels that differ by little more than their pictures do, so that many answers are wrong."""
    return World(likeness=4, spread=4)


def accuracy_and_confidence(classifier, world):
    truths = LABELS * 25
    firsts = [classifier.answer(world.picture(label)).candidates[0] for label in truths]
    accuracy = np.mean([first.label == label for first, label in zip(firsts, truths, strict=True)])
    return accuracy, np.mean([first.confidence for first in firsts])


@pytest.mark.parametrize("copies", [1, 4])
def test_confidence_matches_accuracy_even_with_near_duplicates(copies):
    world = look_alikes()
    examples = [
        example(world.near(original.vector, 0.05), *original.labels)
        for original in world.examples(**dict.fromkeys(LABELS, 10))
        for _ in range(copies)
    ]
    classifier = learned(examples)
    accuracy, confidence = accuracy_and_confidence(classifier, world)
    assert 0.3 < accuracy < 0.9
    assert confidence == pytest.approx(accuracy, abs=0.12)
    assert share_unknown(classifier, [world.picture(label) for label in LABELS * 5]) < 0.1


def test_shuffled_labels_get_no_confidence():
    world = World()
    classifier = learned([example(world.picture("cat"), label) for label in LABELS[:4] * 40])
    confidences = [
        classifier.answer(world.picture("cat")).candidates[0].confidence for _ in range(50)
    ]
    assert np.mean(confidences) < 0.4


def test_certainty_grows_with_evidence_and_is_never_whole():
    world = World()
    query = world.picture("cat")
    few, many = (
        learned(world.examples(cat=count, dog=count)).answer(query).candidates[0].confidence
        for count in (1, 60)
    )
    assert 0.8 < few < 0.98 < many < 1


@pytest.mark.parametrize(
    "counts", [{"cat": 1}, {"cat": 30}, {"cat": 1, "dog": 1}, {"cat": 9, "dog": 9}]
)
def test_what_was_never_shown_is_unknown(counts):
    world = World()
    classifier = learned(world.examples(**counts))
    assert share_unknown(classifier, [world.picture("cat") for _ in range(40)]) <= 0.05
    strangers = [classifier.answer(world.picture(label)) for label in LABELS]
    assert {prediction.unknown_reason for prediction in strangers} == {"unfamiliar"}
    assert all(
        prediction.candidates and prediction.tags[0].confidence < 0.9 for prediction in strangers
    )


def test_a_tight_collection_turns_away_what_a_loose_one_takes():
    world = World(spread=0.4)
    tight = learned(world.examples(cat=40))
    world.spread = 1.0
    loose = learned(world.examples(cat=40))
    pictures = [world.picture("cat") for _ in range(30)]
    assert share_unknown(tight, pictures) > 0.9
    assert share_unknown(loose, pictures) < 0.1


@pytest.mark.parametrize("count", [1, 5, 20])
def test_a_varied_label_is_answered_beside_tight_ones(count):
    world = World(spread=0.3)
    tight = world.examples(bolt=60, nut=60, screw=60)
    world.spread = 0.8
    classifier = learned(tight + world.examples(scrap=count))
    assert share_unknown(classifier, [world.picture("scrap") for _ in range(30)]) <= 0.1
    assert share_unknown(classifier, [world.picture("bolt") for _ in range(30)]) > 0.9
    assert share_unknown(classifier, [world.picture(label) for label in LABELS]) == 1


def test_frames_of_one_scene_count_as_one_example():
    world = World()
    scene = world.picture("cat")
    classifier = learned([example(world.near(scene, 0.03), "cat") for _ in range(100)])
    frames = [world.near(scene, 0.03) for _ in range(10)]
    other_shots = [world.picture("cat") for _ in range(10)]
    assert share_unknown(classifier, frames + other_shots) == 0
    assert share_unknown(classifier, frames, strictness=0.95) == 0
    assert share_unknown(classifier, other_shots, strictness=0.95) == 1


def test_strictness_runs_from_never_to_always():
    world = World()
    classifier = learned(world.examples(cat=10, dog=10))
    pictures = [world.near(world.centre("cat"), distance) for distance in np.linspace(0.2, 5, 40)]
    shares = [share_unknown(classifier, pictures, strictness=s) for s in (0, 0.3, 0.5, 0.7, 1)]
    assert shares == sorted(set(shares))
    assert (shares[0], shares[-1]) == (0, 1)


@pytest.mark.parametrize("size", [5, 100])
def test_a_negative_turns_away_its_like_and_nothing_else(size):
    world = World()
    classifier = learned(world.examples(cat=size, dog=size))
    toy_cat = world.near(world.centre("cat"), 0.7)
    query = world.near(toy_cat, 0.3)
    assert classifier.answer(query, strictness=0.3).unknown_reason is None

    teach(classifier, [example(toy_cat)])
    prediction = classifier.answer(query)
    assert prediction.unknown_reason == "negative"
    assert prediction.neighbors[0].labels == ()
    assert {label for label, _ in prediction.candidates + prediction.tags} == {"cat", "dog"}
    assert prediction.candidates[0].confidence < 0.5
    assert share_unknown(classifier, [world.picture("cat") for _ in range(30)]) < 0.1


def test_negatives_alone_give_no_label():
    world = World()
    classifier = learned([example(world.picture("toy"))])
    prediction = classifier.answer(world.picture("toy"))
    assert (prediction.candidates, prediction.tags, prediction.unknown_reason) == (
        [],
        [],
        "negative",
    )
    assert classifier.answer(world.picture("cat")).unknown_reason == "unfamiliar"


@pytest.mark.parametrize("per_picture", [1, 3])
def test_the_likely_tags_are_those_that_apply(per_picture):
    world = World()

    def draw():
        return sorted(world.rng.choice(LABELS, per_picture, replace=False).tolist())

    classifier = learned(
        [example(world.picture(*tags), *tags) for tags in (draw() for _ in range(150))]
    )
    for tags in (draw() for _ in range(20)):
        prediction = classifier.answer(world.picture(*tags))
        assert sorted(label for label, chance in prediction.tags if chance >= 0.5) == tags
        assert [c for _, c in prediction.tags] == sorted(
            (c for _, c in prediction.tags), reverse=True
        )
        assert prediction.candidates[0].confidence > 0.8
        assert (sum(chance for _, chance in prediction.candidates) < 1) == (per_picture == 1)


def test_a_rare_label_is_heard_beside_a_crowd():
    """A trail camera: before whitening, every empty frame is nearer than any with the animal."""
    world = World()
    scene, animal = world.direction(), 0.3 * world.direction()
    empty = [example(world.near(scene, 0.1), "empty") for _ in range(1000)]
    seen = [example(world.near(scene + animal, 0.4), "animal") for _ in range(10)]
    classifier = learned(empty + seen)
    for _ in range(5):
        prediction = classifier.answer(world.near(scene + animal, 0.1))
        assert prediction.candidates[0].label == "animal"
        assert classifier.answer(world.near(scene, 0.1)).candidates[0].label == "empty"


def test_a_sample_keeps_rare_labels_and_several_examples_of_each():
    def sizes(labels, limit):
        records = [Record(f"{row:05}", (label,), b"") for row, label in enumerate(labels)]
        sample = balanced_sample(records, limit, per_label=limit)
        return np.unique([record.labels for record in sample], return_counts=True)[1].tolist()

    assert sizes(["common"] * 1000 + ["rare"] * 5, limit=100) == [95, 5]
    assert sizes([str(label) for label in range(300)] * 20, limit=120) == [12] * 10


@pytest.mark.parametrize("negatives", [0, 2])
@pytest.mark.parametrize("spread", [0.15, 0.5])
def test_a_sole_label_loses_confidence_as_a_picture_gets_less_like_its_examples(spread, negatives):
    world = World(spread=spread)
    others = [example(world.picture("other")) for _ in range(negatives)]
    classifier = learned(world.examples(good=16) + others)
    answers = [
        classifier.answer(world.near(world.centre("good"), times * spread)) for times in (1, 2, 3)
    ]
    for scored in ([one.candidates[0] for one in answers], [one.tags[0] for one in answers]):
        usual, odd, far = (confidence for _, confidence in scored)
        assert usual > 0.8
        assert far < odd < 0.6
        assert far < 0.2


def test_a_second_label_is_a_rival_before_the_next_refit():
    world = World(spread=0.15)
    classifier = learned(world.examples(good=70))
    teach(classifier, world.examples(other=3))
    label, confidence = classifier.answer(world.near(world.centre("other"), 0.5)).candidates[0]
    assert not classifier.settled
    assert (label, confidence > 0.8) == ("other", True)
