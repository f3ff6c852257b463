import numpy as np

from tests.support.vectors import World, example, learned


def words_for(world, *labels):
    """As in a real network, even the right word has only a small cosine with a picture."""
    words = {}
    for label in labels:
        apart = world.direction()
        for centre in map(world.centre, ("cat", "dog", "owl", "fox")):
            apart -= (apart @ centre) * centre
        words[label] = 0.17 * world.centre(label) + apart
    return words


def answers(memory, world, label):
    return [memory.answer(world.picture(label)) for _ in range(10)]


def firsts(memory, world, label):
    return {verdict.candidates[0].label for verdict in answers(memory, world, label)}


def test_words_alone_answer():
    world, memory = World(spread=0.2), learned([])
    memory.set_words(words_for(world, "cat", "dog"))
    for verdict in answers(memory, world, "dog"):
        assert verdict.candidates[0].label == "dog"
        assert 0.8 < verdict.candidates[0].confidence < 1
        assert (verdict.unknown_reason, verdict.neighbors) == (None, [])
    for verdict in answers(memory, world, "owl"):
        assert verdict.unknown_reason == "unfamiliar"
        assert verdict.candidates[0].confidence < 0.8

    memory.set_words({})
    assert memory.answer(world.picture("dog")).candidates == []


def test_labels_with_words_examples_or_both_stand_side_by_side():
    world = World(spread=0.2)
    memory = learned(world.examples(cat=20, owl=1))
    memory.set_words(words_for(world, "cat", "dog"))
    for label in ("cat", "dog", "owl"):
        assert firsts(memory, world, label) == {label}
        assert not any(verdict.unknown_reason for verdict in answers(memory, world, label))


def test_examples_overrule_a_misleading_word():
    world, memory = World(spread=0.2), learned([])
    words = words_for(world, "cat", "dog")
    memory.set_words({"cat": words["dog"], "dog": words["cat"]})
    assert firsts(memory, world, "cat") == {"dog"}
    memory.apply(world.examples(cat=2, dog=2), [])
    assert firsts(memory, world, "cat") == {"cat"}


def test_a_negative_overrules_a_word():
    world = World(spread=0.2)
    memory = learned([example(world.picture("cat"))])
    memory.set_words(words_for(world, "cat", "dog"))
    assert {verdict.unknown_reason for verdict in answers(memory, world, "cat")} == {"negative"}


def test_only_new_words_call_for_a_refit():
    world = World()
    memory, words = learned(world.examples(cat=3)), words_for(world, "cat", "dog")
    memory.set_words(words)
    assert not memory.settled
    memory.refit()
    memory.set_words({label: np.copy(words[label]) for label in reversed(words)})
    assert memory.settled
