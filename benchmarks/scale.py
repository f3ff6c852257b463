"""How the memory scales: cost, agreement with an exact scan and size, up to a million examples.

The vectors are mixed from those of real pictures. A label is a pair of real classes, and each of
its examples is a picture of the first, some of one of the second and a little of any other.
Times are one thread's, as multiples of one pass of the default network.
"""

import hashlib
import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
import psutil
from numpy.typing import NDArray
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from benchmarks.harness import parser_for, pictures_in
from benchmarks.offline import prepared_networks
from saltag.learning.calibration import ranked
from saltag.learning.classifier import Classifier
from saltag.learning.method import Neighborhood, Space
from saltag.learning.pca import leading_axes
from saltag.learning.scan import spread
from saltag.learning.store import Record
from saltag.pipelines.dinov2 import PIPELINE
from saltag.vectors import Points, unit
from saltag.vision.decode import decode
from saltag.vision.networks import dinov2

DATA_SETS = ("corel1k", "icoseg", "grocery")
SHARES = (0.8, 0.5, 0.3)
PAGE = 2000
QUERIES = 500
EXACT_DEPTH = 2048
MIN_PER_LABEL = 10
MAX_TREE_SIZE = 100_000
TREE_AXES = 50
TREE_SHORTLIST = 1024
PAUSE = 0.02
HEADER = (
    "| Examples | Labels | Answer, in passes | Agrees with a scan | Right | Add, µs | Load, s "
    "| Refit, s | Answer during it, ms: p95, worst | Peak, GB | A kd-tree agrees |\n"
    + "|---" * 11
    + "|"
)

Rows = NDArray[np.integer]
Item = TypeVar("Item")
Result = TypeVar("Result")


class Mixture:
    """Only the recipes are kept, so that the memory measured is the product's."""

    def __init__(self, real: Points, classes: Sequence[str], labels: int, count: int) -> None:
        rng = np.random.default_rng(0)
        self._real = real[np.argsort(classes, kind="stable")]
        sizes = np.unique(classes, return_counts=True)[1]
        pairs = rng.permutation(np.argwhere(~np.eye(len(sizes), dtype=bool)))[:labels]
        self._labels = rng.integers(len(pairs), size=count)
        pairs = pairs[self._labels]
        members = (sizes.cumsum() - sizes)[pairs] + rng.integers(sizes[pairs])
        self._parts = np.column_stack([members, rng.integers(len(real), size=count)])
        self._shares = (SHARES * rng.uniform(0.85, 1.15, (count, 3))).astype(np.float32)

    def vectors(self, rows: Sequence[int]) -> Points:
        """As the service stores them, so that the exact scan has the index's own vectors."""
        mixed = unit(np.einsum("np,npd->nd", self._shares[rows], self._real[self._parts[rows]]))
        return PIPELINE.packing.unpack(PIPELINE.packing.pack(mixed)).reshape(mixed.shape)

    def labels(self, rows: Sequence[int]) -> list[tuple[str]]:
        return [(str(label),) for label in self._labels[rows]]

    def examples(self, rows: Sequence[int]) -> list[Record]:
        ids = [hashlib.sha256(str(row).encode()).hexdigest() for row in rows]
        return list(
            map(Record, ids, self.labels(rows), map(PIPELINE.packing.pack, self.vectors(rows)))
        )


def pages(size: int) -> Iterator[range]:
    return (range(start, min(start + PAGE, size)) for start in range(0, size, PAGE))


def exact_answers(space: Space, mixture: Mixture, size: int, queries: Points) -> list[str]:
    """The same vote in the same space, among neighbours found by comparing every example."""
    targets = space.embed(queries)
    cosines = np.full((len(queries), EXACT_DEPTH), -np.inf, np.float32)
    rows = np.zeros(cosines.shape, np.int32)
    for page in pages(size):
        cosines = np.hstack([cosines, targets @ space.embed(mixture.vectors(page)).T])
        rows = np.hstack([rows, np.tile(np.array(page, np.int32), (len(queries), 1))])
        best = np.argpartition(-cosines, EXACT_DEPTH, axis=1)[:, :EXACT_DEPTH]
        cosines, rows = np.take_along_axis(cosines, best, 1), np.take_along_axis(rows, best, 1)

    nearest_first = np.take_along_axis(rows, np.argsort(-cosines), 1)
    return [vote(space, mixture, *pair) for pair in zip(targets, nearest_first, strict=True)]


def vote(space: Space, mixture: Mixture, target: Points, nearest_first: Rows) -> str:
    method = PIPELINE.method
    voters = nearest_first[
        spread(mixture.labels(nearest_first), method.voters, method.voters_per_label)
    ]
    points = space.embed(mixture.vectors(voters))
    distances = np.linalg.norm(points - target, axis=1)
    records = [Record("", labels, b"") for labels in mixture.labels(voters)]
    scores = method.vote(Neighborhood(records, points, distances)).scores
    return next(iter(ranked(scores)))


def tree_answers(
    space: Space, mixture: Mixture, size: int, queries: Points
) -> tuple[float, list[str]]:
    """The design that lost: a kd-tree on a projection makes the shortlist. Times the tree alone."""
    sample = space.embed(mixture.vectors(range(PAGE)))
    axes, _ = leading_axes(sample - sample.mean(axis=0), TREE_AXES)
    tree = KDTree(np.concatenate([space.embed(mixture.vectors(p)) @ axes for p in pages(size)]))
    targets = space.embed(queries)
    tree_ms, shortlists = timed(lambda t: tree.query(t, TREE_SHORTLIST, eps=1)[1], targets @ axes)
    answers = []
    for target, rows in zip(targets, shortlists, strict=True):
        cosines = unit(space.stretch(mixture.vectors(rows))) @ target
        answers.append(vote(space, mixture, target, rows[np.argsort(-cosines)]))
    return tree_ms, answers


def timed(work: Callable[[Item], Result], items: Iterable[Item]) -> tuple[float, list[Result]]:
    """Mean processor milliseconds, and the results."""
    start = time.thread_time()
    results = [work(item) for item in items]
    return 1000 * (time.thread_time() - start) / len(results), results


def while_refitting(classifier: Classifier, queries: Points) -> tuple[list[float], int]:
    """Wall milliseconds of answers given during a refit, and the most memory in use."""
    waits, peak = [], 0
    with ThreadPoolExecutor(1) as pool:
        refit = pool.submit(classifier.refit)
        for query in itertools.takewhile(lambda _: not refit.done(), itertools.cycle(queries)):
            start = time.perf_counter()
            time.sleep(PAUSE)
            classifier.answer(query)
            waits.append(1000 * (time.perf_counter() - start - PAUSE))
            peak = max(peak, psutil.Process().memory_info().rss)
        refit.result()
    return waits, peak


def measure(real: Points, classes: Sequence[str], size: int, labels: int, pass_ms: float) -> str:
    mixture = Mixture(real, classes, labels, size + 2 * QUERIES)
    asked, added = range(size, size + QUERIES), range(size + QUERIES, size + 2 * QUERIES)
    queries = mixture.vectors(asked)
    classifier = Classifier(PIPELINE.method, real.shape[1], PIPELINE.packing)
    load_ms = sum(timed(classifier.apply, [mixture.examples(page)])[0] for page in pages(size))
    refit_ms, _ = timed(Classifier.refit, [classifier])
    classifier.answer(queries[0])
    answer_ms, answers = timed(lambda query: classifier.answer(query).candidates[0].label, queries)
    exact = exact_answers(classifier.space, mixture, size, queries)
    agreement = np.equal(answers, exact).mean()
    with_tree = ""
    if size <= MAX_TREE_SIZE:
        tree_ms, by_tree = tree_answers(classifier.space, mixture, size, queries)
        with_tree = f"{np.equal(by_tree, exact).mean():.1%} ({tree_ms:.1f} ms)"
    accuracy = np.equal(answers, np.ravel(mixture.labels(asked))).mean()
    add_ms, _ = timed(classifier.apply, [[example] for example in mixture.examples(added)])
    waits, peak = while_refitting(classifier, queries)
    return (
        f"| {size:,} | {labels:,} | {answer_ms / pass_ms:.2f} ({answer_ms:.1f} ms) "
        f"| {agreement:.1%} | {accuracy:.1%} | {add_ms * 1000:.0f} | {load_ms / 1000:.1f} "
        f"| {refit_ms / 1000:.1f} | {np.percentile(waits, 95):.0f}, {max(waits):.0f} "
        f"| {peak / 1e9:.2f} | {with_tree} |"
    )


def real_vectors(data: Path) -> tuple[Points, list[str], float]:
    """The training pictures' vectors and classes, and the milliseconds of one network pass."""
    paths = [path for name in DATA_SETS for path in pictures_in(data / name / "train")]
    networks = prepared_networks()
    pictures = (decode(path.read_bytes(), min_side=PIPELINE.min_side).pixels for path in paths)
    vectors = np.stack([PIPELINE.describe(pixels, networks) for pixels in pictures])
    pixels = decode(paths[0].read_bytes(), min_side=PIPELINE.min_side).pixels
    pass_ms, _ = timed(lambda picture: dinov2.embed(picture, networks), [pixels] * 50)
    return vectors, [str(path.parent) for path in paths], pass_ms


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--labels", type=int, nargs="+", default=[100, 10_000])
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        real, classes, pass_ms = real_vectors(options.data)
        print(f"One network pass takes {pass_ms:.1f} ms.\n\n{HEADER}")
        for size, labels in itertools.product(options.sizes, options.labels):
            labels = min(labels, size // MIN_PER_LABEL)
            print(measure(real, classes, size, labels, pass_ms), flush=True)


if __name__ == "__main__":
    main()
