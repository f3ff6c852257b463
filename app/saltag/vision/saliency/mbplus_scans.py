"""The raster scans of MB+. Each pixel needs its neighbour's new value, so they are compiled."""

import numpy as np
from numpy.typing import NDArray

from saltag.vision.compiled import compiled

Plane = NDArray[np.uint8]

UNREACHED = 256


def barrier_distance(plane: Plane) -> Plane:
    """FastMBD: about the lowest barrier on any path from each pixel to the outermost ring.

    A path's barrier is its highest value minus its lowest.
    """
    distance = np.zeros(plane.shape, np.int16)
    distance[1:-1, 1:-1] = UNREACHED
    highest, lowest = plane.copy(), plane.copy()
    for step in (1, -1, 1):
        _lower_barriers(plane, distance, highest, lowest, step)
    return distance.astype(np.uint8)


@compiled
def _lower_barriers(
    plane: Plane, distance: NDArray[np.int16], highest: Plane, lowest: Plane, step: int
) -> None:
    """One pass over the interior: from the top left if `step` is 1, the bottom right if -1."""
    height, width = plane.shape
    top, left = (1, 1) if step > 0 else (height - 2, width - 2)
    for row in range(height - 2):
        y = top + step * row
        for column in range(width - 2):
            x = left + step * column
            value = plane[y, x]
            for from_y, from_x in ((y, x - step), (y - step, x)):
                high = max(highest[from_y, from_x], value)
                low = min(lowest[from_y, from_x], value)
                if high - low < distance[y, x]:
                    distance[y, x], highest[y, x], lowest[y, x] = high - low, high, low


def reconstruct(seed: Plane, ceiling: Plane) -> Plane:
    """Grey reconstruction: dilate `seed` (8-connected) under `ceiling` until nothing changes.

    scikit-image's gives the same result, but alone takes longer than all the rest of MB+.
    """
    grown, ceiling = np.pad(seed, 1), np.pad(ceiling, 1)
    _spread(grown, ceiling, 1)
    step = -1
    while _spread(grown, ceiling, step):
        step = -step
    return grown[1:-1, 1:-1]


@compiled
def _spread(grown: Plane, ceiling: Plane, step: int) -> bool:
    """One pass, directed as in `_lower_barriers`. True if it changed anything."""
    height, width = grown.shape
    top, left = (1, 1) if step > 0 else (height - 2, width - 2)
    changed = False
    for row in range(height - 2):
        y = top + step * row
        line, before, limit = grown[y], grown[y - step], ceiling[y]
        value = line[left - step]
        for column in range(width - 2):
            x = left + step * column
            value = min(max(value, line[x], before[x - 1], before[x], before[x + 1]), limit[x])
            changed |= value != line[x]
            line[x] = value
    return changed
