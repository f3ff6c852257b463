"""Many requests at a time, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Enough to keep a server on this machine busy, and few enough to fit one worker's queue.
DEFAULT_PARALLEL = min(24, 2 * (os.cpu_count() or 1) + 2)


def in_parallel(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Unlike `Executor.map`, this reads only a little ahead, so memory stays flat."""
    executor = ThreadPoolExecutor(threads)
    started: deque[Future[R]] = deque()
    try:
        for item in items:
            started.append(executor.submit(work, item))
            if len(started) >= 4 * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)
