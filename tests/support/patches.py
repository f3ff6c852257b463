"""Made-up patch features of a plain surface, so that no network is needed."""

import io

import numpy as np

from saltag.learning.inspection import GoodPicture, Inspector

CHANNELS = 32
FLAW = (0.5, 0.25, 0.75, 0.5)
"""Where a flaw lies: left, top, right and bottom."""

_LOOKS = np.random.default_rng(0).normal(0, 30, (4, CHANNELS))


def surface(seed, flaw=False, grid=(12, 16)):
    """Each patch has one of a few looks, with noise. Each seed's flaw looks different."""
    rng = np.random.default_rng([1, seed])
    noise = rng.normal(0, 6 * rng.lognormal(0, 0.08), (*grid, CHANNELS))
    patches = _LOOKS[rng.integers(len(_LOOKS), size=grid)] + noise
    if flaw:
        left, top, right, bottom = np.multiply(FLAW, 2 * grid[::-1]).astype(int)
        patches[top:bottom, left:right] += rng.normal(0, 15, CHANNELS)
    file = io.BytesIO()
    np.save(file, patches.round().clip(-127, 127).astype(np.int8))
    return file.getvalue()


def teach(inspector, features, added=0):
    """`features` is by id."""
    inspector.apply(GoodPicture(key, added) for key in features)
    inspector.supply(features)


def taught(features, **options):
    """A settled inspector of these pictures, whose ids are their positions."""
    inspector = Inspector(**options)
    teach(inspector, {f"{number:04}": data for number, data in enumerate(features)})
    inspector.refit()
    return inspector
