"""A linear probe that tells object patches from background ones.

`python -m benchmarks.fit_probe` fits its weights, on masks from iCoseg (Batra et al., 2010).
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from saltag.vision.networks.dinov2 import Tokens

WEIGHTS_FILE = Path(__file__).with_name("probe.npz")


def probed_layers(tokens: Tokens) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A middle layer knows where edges are, and the last one what things are."""
    return tokens.middle, tokens.patches


def object_log_odds(tokens: Tokens) -> NDArray[np.float32]:
    """(rows, columns): above 0 where a patch more likely shows an object than not."""
    weights, bias = _fitted()
    terms = [
        layer @ direction / np.sqrt(np.vecdot(layer, layer))
        for layer, direction in zip(probed_layers(tokens), weights, strict=True)
    ]
    return np.asarray(sum(terms) + bias, np.float32)


@cache
def _fitted() -> tuple[NDArray[np.float32], float]:
    with np.load(WEIGHTS_FILE) as file:
        return file["weights"], float(file["bias"])
