"""Describing each object of a picture from its own pixels, for any pipeline."""

from collections.abc import Callable

import numpy as np

from saltag.vision.networks.runtime import Networks
from saltag.vision.objects import Region, find_regions
from saltag.vision.types import Pixels, SaliencyMap, Vector

# Examples show their subject with some surroundings, so a crop keeps some too.
_MARGIN = 0.1


def describe_objects(
    pixels: Pixels,
    saliency: SaliencyMap,
    describe: Callable[[Pixels, Networks], Vector],
    networks: Networks,
) -> list[tuple[Region, Vector]]:
    """Each separate object of `saliency`, with the vector of a picture of it alone."""
    return [
        (region, describe(_crop(pixels, region), networks)) for region in find_regions(saliency)
    ]


def _crop(pixels: Pixels, region: Region) -> Pixels:
    x, y, width, height = region.box
    across, down = round(_MARGIN * width), round(_MARGIN * height)
    rows = slice(max(0, y - down), y + height + down)
    columns = slice(max(0, x - across), x + width + across)
    return np.ascontiguousarray(pixels[rows, columns])
