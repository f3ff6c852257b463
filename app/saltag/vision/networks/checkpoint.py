"""A publisher's safetensors file, read one layer at a time."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from saltag.vision.networks.weights import Affine, Array


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._file: Any = safe_open(path, framework="numpy")

    def array(self, name: str) -> Array:
        # Folding in double precision gives every machine the same integers.
        return np.asarray(self._file.get_tensor(name), dtype=np.float64)

    def rows(self, name: str, start: int, stop: int) -> Array:
        return np.asarray(self._file.get_slice(name)[start:stop], dtype=np.float64)

    def linear(self, name: str) -> Affine:
        return Affine(self.array(f"{name}.weight").T, self.array(f"{name}.bias"))

    def norm(self, name: str) -> Affine:
        """A layer norm's gain and shift."""
        return Affine(np.diag(self.array(f"{name}.weight")), self.array(f"{name}.bias"))

    def width(self, norm: str) -> int:
        """How many channels pass through that layer norm."""
        return len(self.array(f"{norm}.weight"))

    def patch_projection(self, name: str, *, bias: bool = True) -> Affine:
        """A convolution over whole patches, as a map from (row, column, channel) order."""
        kernels = self.array(f"{name}.weight").transpose(2, 3, 1, 0)
        width = kernels.shape[-1]
        return Affine(
            kernels.reshape(-1, width), self.array(f"{name}.bias") if bias else np.zeros(width)
        )
