"""Cross-validation: how the examples fare when each is asked about as if it were new."""

from collections.abc import Iterator, Sequence

from saltag.learning.index import Index
from saltag.learning.method import Method, Trial, votes_of
from saltag.learning.sampling import FOLDS, split
from saltag.learning.store import Record, Store
from saltag.learning.verdicts import cast_vote
from saltag.learning.words import Vocabulary

_TRIALS_PER_FOLD = 150


def run_trials(
    records: Sequence[Record], method: Method, words: Vocabulary | None, store: Store
) -> Iterator[Trial]:
    """Vote on one record of each scene among the other folds, in a space fitted on those alone.

    A record whose labels all leave with its fold could only fail, and is passed over.
    """
    vectors, labels = store.vectors(records), [record.labels for record in records]
    folds, scenes = split(vectors, labels, method.prior.duplicate_distance)
    for fold in range(FOLDS):
        kept = [record for record, home in zip(records, folds, strict=True) if home != fold]
        known = {name for record in kept for name in votes_of(record.labels)}
        rows = [
            row
            for row in scenes
            if folds[row] == fold and not known.isdisjoint(votes_of(labels[row]))
        ]
        if not rows:
            continue
        space = method.fit(vectors[folds != fold], [record.labels for record in kept])
        index = Index(space, store, kept)
        for row in rows[:_TRIALS_PER_FOLD]:
            found = index.search(vectors[row], method.voters, method.voters_per_label)
            yield Trial(labels[row], cast_vote(vectors[row], found, method, words, store))
