"""From a value for each region to a value for each pixel."""

import numpy as np

from saltag.vision.saliency.lps.superpixels import Superpixels, Values, to_lab
from saltag.vision.saliency.working import norm
from saltag.vision.types import Pixels, SaliencyMap

COLOUR_DECAY = 0.2
POSITION_DECAY = 0.01


def pixel_coherence(picture: Pixels, regions: Superpixels, saliency: Values) -> SaliencyMap:
    """Each pixel averages the regions that touch its own, favouring the alike and the near."""
    from scipy.spatial.distance import cdist

    index = regions.index
    result = np.zeros(index.size, np.float32)
    if np.ptp(saliency) == 0:
        return result.reshape(index.shape)
    colours = to_lab(picture).reshape(-1, 3)
    positions = np.indices(index.shape).reshape(2, -1).T
    by_region = np.split(np.argsort(index, axis=None, kind="stable"), regions.areas.cumsum()[:-1])
    for members, around in zip(by_region, regions.touching, strict=True):
        weights = np.exp(
            -COLOUR_DECAY * cdist(regions.colours[around], colours[members])
            - POSITION_DECAY * cdist(regions.centres[around], positions[members])
        )
        result[members] = saliency[around] @ weights / weights.sum(axis=0)
    return norm(result.reshape(index.shape))
