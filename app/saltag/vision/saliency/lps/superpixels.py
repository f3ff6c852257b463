"""Cutting a picture into the regions that labels spread over."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vision.types import Pixels

Values = NDArray[np.float64]
"""(regions,), or (regions, ...) where a docstring says so."""

Flags = NDArray[np.bool_]
"""(regions,), or (regions, regions) for pairs."""

REGIONS_WANTED = 205
SLIC_COMPACTNESS = 20


@dataclass(frozen=True)
class Superpixels:
    index: NDArray[np.intp]
    """(height, width): each pixel's region, numbered from 0 in raster order."""
    areas: NDArray[np.intp]
    colours: Values
    """(regions, 3): the mean RGB, in CIELAB."""
    centres: Values
    """(regions, 2): row and column."""
    touching: Flags
    """Pairs of different regions whose pixels meet, at a corner too."""
    on_border: Flags

    def __len__(self) -> int:
        return len(self.areas)

    def average(self, plane: NDArray[np.number]) -> Values:
        return _region_means(self.index, self.areas, plane)


def to_lab(rgb: NDArray[np.number]) -> NDArray[np.float32]:
    """From (..., 3) sRGB in 0..255 to CIELAB with L in 0..100."""
    unit = rgb.astype(np.float32).reshape(1, -1, 3) / 255
    return np.asarray(cv2.cvtColor(unit, cv2.COLOR_RGB2Lab), np.float32).reshape(rgb.shape)


def segment(smoothed: Pixels, picture: Pixels) -> Superpixels:
    """SLIC regions of `smoothed`, with the colours that they have in `picture`."""
    from skimage.segmentation import slic

    lab = to_lab(smoothed)
    # slic stretches its input to 0..1, so the compactness must shrink by as much.
    compactness = SLIC_COMPACTNESS / (float(np.ptp(lab)) or 1)
    index = slic(lab, REGIONS_WANTED, compactness, convert2lab=False, start_label=0)
    return measure(index, picture)


def measure(index: NDArray[np.intp], picture: Pixels) -> Superpixels:
    areas = np.bincount(index.ravel())

    def means(planes: NDArray[np.number]) -> Values:
        return np.column_stack([_region_means(index, areas, plane) for plane in planes])

    colours = to_lab(means(picture.transpose(2, 0, 1))).astype(np.float64)
    on_border = np.zeros(len(areas), bool)
    on_border[index[[0, -1]]] = on_border[index[:, [0, -1]]] = True
    centres = means(np.indices(index.shape))
    return Superpixels(index, areas, colours, centres, _touching(index, len(areas)), on_border)


def _region_means(
    index: NDArray[np.intp], areas: NDArray[np.intp], plane: NDArray[np.number]
) -> Values:
    return np.bincount(index.ravel(), plane.astype(np.float64).ravel()) / areas


def _touching(index: NDArray[np.intp], count: int) -> Flags:
    pairs = np.zeros((count, count), bool)
    pairs[index[:, :-1], index[:, 1:]] = True
    pairs[index[:-1], index[1:]] = True
    pairs[index[:-1, :-1], index[1:, 1:]] = True
    pairs[index[:-1, 1:], index[1:, :-1]] = True
    np.fill_diagonal(pairs, False)
    return pairs | pairs.T
