"""Cross-validation: how the examples fare when each is asked about as if it were new."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from saltag.learning.index import Index
from saltag.learning.method import NEGATIVE, Labels, Method, Neighborhood
from saltag.learning.sampling import FOLDS, split
from saltag.learning.store import Record, Store
from saltag.learning.types import Vector


class Hearing(NamedTuple):
    id: str
    labels: Labels
    scene: str
    vector: Vector
    found: Neighborhood
    fair: bool
    """Whether any of its labels was left to be found."""


def cross_validate(
    method: Method, store: Store, records: Sequence[Record], scene_limit: int | None = None
) -> Iterator[Hearing]:
    """Search for each record among the other folds, in a space fitted on those alone.

    With a limit, only that many scenes are tried, by one record each.
    """
    vectors, labels = store.vectors(records), [record[1] for record in records]
    folds, scenes, order = split(vectors, labels, method.prior.duplicate_distance)
    for fold in range(FOLDS):
        kept = [record for record, home in zip(records, folds, strict=True) if home != fold]
        known = {name for record in kept for name in record[1] or (NEGATIVE,)}
        fair = [not known.isdisjoint(names or (NEGATIVE,)) for names in labels]
        if scene_limit is None:
            rows = [row for row, home in enumerate(folds) if home == fold]
        else:
            rows = [row for row in order if folds[row] == fold and fair[row]][
                : scene_limit // FOLDS
            ]
        if not rows or not kept:
            continue
        index = Index(method.fit(vectors[folds != fold], [r[1] for r in kept]), store, kept)
        for row in rows:
            found = index.search(vectors[row], method.voters, method.voters_per_label)
            scene = records[scenes[row]][0]
            yield Hearing(records[row][0], labels[row], scene, vectors[row], found, fair[row])
