import numpy as np

from tests.support.vectors import World, example, learned, teach


def words_for(world, *labels):
    """As in a real network, even the right word has only a small cosine with a picture."""
    words = {}
    for label in labels:
        apart = world.direction()
        for centre in map(world.centre, ("cat", "dog", "owl", "fox")):
            apart -= (apart @ centre) * centre
        words[label] = 0.17 * world.centre(label) + apart
    return words


def answers(classifier, world, label):
    return [classifier.answer(world.picture(label)) for _ in range(10)]


def firsts(classifier, world, label):
    return {prediction.candidates[0].label for prediction in answers(classifier, world, label)}


def test_words_alone_answer():
    world, classifier = World(spread=0.2), learned([])
    classifier.set_words(words_for(world, "cat", "dog"))
    for prediction in answers(classifier, world, "dog"):
        assert prediction.candidates[0].label == "dog"
        assert 0.8 < prediction.candidates[0].confidence < 1
        assert (prediction.unknown_reason, prediction.neighbors) == (None, [])
    for prediction in answers(classifier, world, "owl"):
        assert prediction.unknown_reason == "unfamiliar"
        assert prediction.candidates[0].confidence < 0.8

    classifier.set_words({})
    assert classifier.answer(world.picture("dog")).candidates == []


def test_labels_with_words_examples_or_both_stand_side_by_side():
    world = World(spread=0.2)
    classifier = learned(world.examples(cat=20, owl=1))
    classifier.set_words(words_for(world, "cat", "dog"))
    for label in ("cat", "dog", "owl"):
        assert firsts(classifier, world, label) == {label}
        assert not any(
            prediction.unknown_reason for prediction in answers(classifier, world, label)
        )


def test_examples_overrule_a_misleading_word():
    world, classifier = World(spread=0.2), learned([])
    words = words_for(world, "cat", "dog")
    classifier.set_words({"cat": words["dog"], "dog": words["cat"]})
    assert firsts(classifier, world, "cat") == {"dog"}
    teach(classifier, world.examples(cat=2, dog=2))
    assert firsts(classifier, world, "cat") == {"cat"}


def test_a_negative_overrules_a_word():
    world = World(spread=0.2)
    classifier = learned([example(world.picture("cat"))])
    classifier.set_words(words_for(world, "cat", "dog"))
    assert {prediction.unknown_reason for prediction in answers(classifier, world, "cat")} == {
        "negative"
    }


def test_only_new_words_call_for_a_refit():
    world = World()
    classifier, words = learned(world.examples(cat=3)), words_for(world, "cat", "dog")
    classifier.set_words(words)
    assert not classifier.settled
    classifier.refit()
    classifier.set_words({label: np.copy(words[label]) for label in reversed(words)})
    assert classifier.settled
