"""L0 gradient minimisation: flatten texture and keep strong edges.

Xu, Lu, Xu and Jia, "Image Smoothing via L0 Gradient Minimization", SIGGRAPH Asia 2011.
"""

import numpy as np
from numpy.typing import NDArray

from saltag.vision.types import Pixels

Planes = NDArray[np.float32]
"""(3, height, width)."""

EDGE_COST = 0.02
BETA_GROWTH = 2
BETA_LIMIT = 1e5


def l0_smooth(picture: Pixels) -> Pixels:
    """Alternately drop the weak gradients and solve for the picture that has those left."""
    from scipy import fft

    height, width = picture.shape[:2]
    original = np.ascontiguousarray(picture.transpose(2, 0, 1), np.float32) / np.float32(255)
    down, across = np.ix_(2 * np.pi * np.fft.fftfreq(height), 2 * np.pi * np.fft.rfftfreq(width))
    laplacian = (4 - 2 * np.cos(across) - 2 * np.cos(down)).astype(np.float32)
    spectrum = fft.rfft2(original)

    smoothed, beta = original, 2 * EDGE_COST
    while beta < BETA_LIMIT:
        pull = fft.rfft2(_strong_divergence(smoothed, EDGE_COST / beta))
        # The divergence sums to zero; beta would blow its rounding error up into a colour cast.
        pull[:, 0, 0] = 0
        pull *= beta
        pull += spectrum
        pull *= 1 / (1 + beta * laplacian)
        smoothed = fft.irfft2(pull, (height, width), overwrite_x=True)
        beta *= BETA_GROWTH
    return np.ascontiguousarray(np.rint(smoothed.clip(0, 1) * 255).transpose(1, 2, 0), np.uint8)


def _strong_divergence(planes: Planes, threshold: float) -> Planes:
    """Minus the divergence of the gradients whose square reaches `threshold`, wrapping around."""
    across = np.roll(planes, -1, axis=2) - planes
    down = np.roll(planes, -1, axis=1) - planes
    strong = (across**2 + down**2).sum(axis=0) >= threshold
    across *= strong
    down *= strong
    divergence: Planes = np.roll(across, 1, axis=2) - across + np.roll(down, 1, axis=1) - down
    return divergence
