"""Three signs that a window holds an object.

Alexe, Deselaers and Ferrari, "Measuring the Objectness of Image Windows", IEEE TPAMI, 2012.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vision.saliency.lps.superpixels import to_lab
from saltag.vision.saliency.working import norm
from saltag.vision.types import Mask, Pixels

Windows = NDArray[np.intp]
"""(4, windows): left, top, right, bottom. The right and bottom lines lie outside."""

Scores = NDArray[np.float64]
"""(windows,)."""

LAB_BINS = np.array([4, 8, 8])
LAB_LOWEST = np.array([0, -120, -120], np.float32)
LAB_SPAN = np.array([100, 240, 240], np.float32)
RING_SHARE = 17 / 234
DISC_RADIUS = 3


def spectral_residual(plane: NDArray[np.float32]) -> NDArray[np.float64]:
    """What remains of `plane` once its spectrum's smooth trend is removed, in 0..1."""
    spectrum = np.fft.fft2(plane.astype(np.float64))
    log_amplitude = np.log(np.maximum(np.abs(spectrum), 1e-9))
    residual = log_amplitude - cv2.blur(log_amplitude, (3, 3), borderType=cv2.BORDER_REPLICATE)
    energy = np.abs(np.fft.ifft2(np.exp(residual + 1j * np.angle(spectrum)))) ** 2
    offsets = np.arange(-DISC_RADIUS, DISC_RADIUS + 1)
    # A cell on the rim counts about as much as the disc covers of it.
    disc = np.clip(DISC_RADIUS + 0.5 - np.hypot(offsets[:, None], offsets), 0, 1)
    blurred = cv2.filter2D(energy, -1, disc, borderType=cv2.BORDER_CONSTANT)
    return norm(np.asarray(blurred, np.float64))


def multiscale_saliency(residual: NDArray[np.float64], theta: float, windows: Windows) -> Scores:
    """MS: the sum of the window's values that reach `theta`, times the share that they fill."""
    salient = residual >= theta
    corners = _corners(windows, residual.shape)
    count = _sums(_integral(salient), corners)
    total = _sums(np.asarray(cv2.integral(residual * salient)), corners)
    return np.maximum(total, 0) * count / _areas(windows)


def colour_contrast(picture: Pixels, windows: Windows) -> Scores:
    """CC: the chi-squared distance between the window's Lab histogram and its surround's."""
    shares = (to_lab(picture) - LAB_LOWEST) / LAB_SPAN
    levels = (shares * LAB_BINS).astype(np.intp).clip(0, LAB_BINS - 1)
    bins = np.ravel_multi_index(tuple(levels.transpose(2, 0, 1)), LAB_BINS).astype(np.uint8)

    height, width = bins.shape
    reach = (windows[2:] - windows[:2] + 1) // 2
    outer = np.vstack([windows[:2] - reach, windows[2:] + reach])
    outer = outer.clip(0, [[width], [height], [width], [height]])
    inner_corners, outer_corners = _corners(windows, bins.shape), _corners(outer, bins.shape)
    inner_area = _areas(windows)
    surround_area = _areas(outer) - inner_area

    distance = np.zeros(len(inner_area))
    for colour in np.flatnonzero(np.bincount(bins.ravel())):
        table = _integral(bins == colour)
        count = _sums(table, inner_corners)
        inside = count / inner_area
        around = (_sums(table, outer_corners) - count) / np.maximum(surround_area, 1)
        both = inside + around
        distance += (inside - around) ** 2 / np.where(both > 0, both, 1)
    return np.where(surround_area > 0, distance, 0)


def edge_density(edges: Mask, windows: Windows) -> Scores:
    """ED: the share of edge pixels in a ring just inside the window, times the ring's width."""
    inset = np.floor(RING_SHARE * (windows[2:] - windows[:2]) + 0.5).astype(np.intp)
    core = np.vstack([windows[:2] + inset, windows[2:] - inset])
    table = _integral(edges)
    count = _sums(table, _corners(windows, edges.shape)) - _sums(table, _corners(core, edges.shape))
    density: Scores = inset.mean(axis=0) * count / np.maximum(_areas(windows) - _areas(core), 1)
    return density


def _areas(windows: Windows) -> NDArray[np.intp]:
    left, top, right, bottom = windows
    return np.asarray((right - left) * (bottom - top))


def _integral(mask: Mask) -> NDArray[np.int32]:
    return np.asarray(cv2.integral(mask.view(np.uint8)), np.int32)


def _corners(windows: Windows, shape: tuple[int, ...]) -> NDArray[np.intp]:
    """Where each window's four corners lie in the flattened integral image of a `shape` plane."""
    left, top, right, bottom = windows
    upper, lower = top * (shape[1] + 1), bottom * (shape[1] + 1)
    return np.stack([upper + left, upper + right, lower + left, lower + right])


def _sums(integral: NDArray[np.number], corners: NDArray[np.intp]) -> Scores:
    upper_left, upper_right, lower_left, lower_right = integral.take(corners)
    return np.asarray(lower_right - lower_left - upper_right + upper_left, np.float64)
