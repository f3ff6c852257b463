"""Where objects probably are: windows proposed by one cue, judged by all three, and added up."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vision.saliency.lps import cues
from saltag.vision.saliency.lps.cues import Scores, Windows
from saltag.vision.saliency.working import norm, resize_map
from saltag.vision.types import Mask, Pixels, SaliencyMap

THRESHOLD_AT_SCALE = {16: 0.43, 24: 0.32, 32: 0.34, 48: 0.35, 64: 0.26}
MIN_WINDOW_PIXELS = 10
# For each scale and channel. The authors score every window and draw ten times as many.
WINDOWS_SCORED = 20_000
WINDOWS_DRAWN = 667
WINDOWS_KEPT = 1000
MAX_OVERLAP = 0.5

PRIOR_LOG_ODDS = -2.446
# A cue's scores, then the log likelihood ratio of "object" at each, after the authors' histograms.
MS_KNOTS = (
    (0, 2, 10, 20, 30, 50, 100, 150, 250),
    (-1.7, -1.3, -0.65, -0.1, 0.4, 0.65, 1.05, 1.25, 1.5),
)
CC_KNOTS = (
    (0, 0.05, 0.2, 0.4, 0.6, 0.8, 1, 1.4),
    (-1, -0.85, 0, 0.6, 1.15, 1.65, 1.95, 3),
)
ED_KNOTS = (
    (0, 0.05, 0.4, 0.75, 1, 1.75, 2.5, 3.5, 4.5),
    (-3.7, -1.7, -1.1, -1.35, -0.9, 0, 0.8, 1.8, 2.25),
)


@dataclass(frozen=True)
class Objectness:
    windows: Windows
    """Likeliest first."""
    map: SaliencyMap


def objectness(picture: Pixels, edges: Mask) -> Objectness:
    windows, saliency = propose_windows(picture)
    chances = object_chance(
        saliency, cues.colour_contrast(picture, windows), cues.edge_density(edges, windows)
    )
    kept = suppress_overlaps(windows, chances)
    return Objectness(windows[:, kept], window_map(windows[:, kept], chances[kept], edges.shape))


def propose_windows(picture: Pixels) -> tuple[Windows, Scores]:
    """Windows drawn in proportion to their multi-scale saliency, and that saliency."""
    random = np.random.default_rng(0)
    height, width = picture.shape[:2]
    extent = np.array([[width], [height]])
    windows, scores = [np.empty((4, 0), np.intp)], [np.empty(0)]
    for scale, theta in THRESHOLD_AT_SCALE.items():
        left, right = _random_spans(random, scale, width)
        top, bottom = _random_spans(random, scale, height)
        cells = np.stack([left, top, right, bottom])
        # Rounding outward leaves no window empty, even where a cell is less than a pixel.
        placed = np.vstack([cells[:2] * extent // scale, -(-cells[2:] * extent // scale)])
        for channel in picture.transpose(2, 0, 1):
            residual = cues.spectral_residual(resize_map(channel, (scale, scale)))
            saliency = cues.multiscale_saliency(residual, theta, cells)
            if saliency.any():
                drawn = random.choice(len(saliency), WINDOWS_DRAWN, p=saliency / saliency.sum())
                windows.append(placed[:, drawn])
                scores.append(saliency[drawn])
    return np.hstack(windows), np.concatenate(scores)


def _random_spans(random: np.random.Generator, cells: int, pixels: int) -> NDArray[np.intp]:
    """(2, WINDOWS_SCORED) starts and ends; every span that is long enough is as likely."""
    shortest = min(cells, max(2, int(MIN_WINDOW_PIXELS * cells / pixels + 0.5)))
    spans = np.stack(np.triu_indices(cells + 1, shortest))
    return spans.take(random.integers(spans.shape[1], size=WINDOWS_SCORED), axis=1)


def object_chance(saliency: Scores, contrast: Scores, density: Scores) -> Scores:
    """Naive Bayes over the three cues."""
    log_odds = np.full(len(saliency), PRIOR_LOG_ODDS)
    for scores, knots in ((saliency, MS_KNOTS), (contrast, CC_KNOTS), (density, ED_KNOTS)):
        log_odds += np.interp(scores, *knots)
    chances: Scores = 1 / (1 + np.exp(-log_odds))
    return chances


def suppress_overlaps(windows: Windows, chances: Scores) -> NDArray[np.intp]:
    """The likeliest windows, in order, without those that mostly overlap a likelier one."""
    boxes = np.vstack([windows[:2], windows[2:] - windows[:2]]).T
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), chances.tolist(), 0, MAX_OVERLAP)
    return np.asarray(kept, np.intp)[:WINDOWS_KEPT]


def window_map(windows: Windows, chances: Scores, shape: tuple[int, ...]) -> SaliencyMap:
    """The sum of a Gaussian inside each window, as high as the window's chance."""
    left, top, right, bottom = windows
    total = (_bells(top, bottom, shape[0]).T * chances) @ _bells(left, right, shape[1])
    return norm(total.astype(np.float32))


def _bells(starts: NDArray[np.intp], ends: NDArray[np.intp], length: int) -> NDArray[np.float64]:
    """(windows, length): a Gaussian along each span, its sigma a quarter of the span."""
    offsets = np.arange(length) + 0.5 - (starts + ends)[:, None] / 2
    deviations = offsets / ((ends - starts)[:, None] / 4)
    return np.where(np.abs(deviations) < 2, np.exp(-(deviations**2) / 2), 0)
