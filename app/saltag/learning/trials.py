"""The way from a vector to a ballot, shared by live answers and held-out trials."""

from collections.abc import Iterator, Sequence

from saltag.learning.calibration import Trial
from saltag.learning.index import Index, spread
from saltag.learning.method import NEGATIVE, Ballot, Method, Neighborhood
from saltag.learning.sampling import FOLDS, split
from saltag.learning.store import Record, Store


def cast_vote(method: Method, found: Neighborhood) -> Ballot:
    return method.vote(found.take(spread(found.labels, method.voters, method.voters_per_label)))


def run_trials(
    method: Method, store: Store, records: Sequence[Record], limit: int
) -> Iterator[Trial]:
    """Cross-validate on up to `limit` scenes. Even the space is fitted without the one on trial.

    An example whose labels all leave with its fold says nothing, and is passed over.
    """
    vectors, labels = store.vectors(records), [record[1] for record in records]
    folds, scenes = split(vectors, labels, method.prior.duplicate_distance)
    for fold in range(FOLDS):
        kept = [record for record, home in zip(records, folds, strict=True) if home != fold]
        known = {name for record in kept for name in record[1] or (NEGATIVE,)}
        rows = [
            row
            for row in scenes
            if folds[row] == fold and not known.isdisjoint(labels[row] or (NEGATIVE,))
        ]
        if not rows:
            continue
        space = method.fit(vectors[folds != fold], [record[1] for record in kept])
        index = Index(space, store, kept)
        for row in rows[: limit // FOLDS]:
            found = index.search(vectors[row], method.voters, method.voters_per_label)
            yield Trial(records[row][0], labels[row], cast_vote(method, found))
