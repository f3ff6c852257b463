"""Affine maps, and the exact rewrites that make them fit for eight bits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

Array = NDArray[np.floating]


@dataclass(frozen=True)
class Affine:
    """`x @ weight + bias`."""

    weight: Array
    """(inputs, outputs)."""
    bias: Array

    def then(self, matrix: Array) -> "Affine":
        """This map, with its output multiplied by `matrix`."""
        return Affine(self.weight @ matrix, self.bias @ matrix)

    def after(self, first: "Affine") -> "Affine":
        return Affine(first.weight @ self.weight, first.bias @ self.weight + self.bias)

    def scaled(self, factors: Array) -> "Affine":
        """This map, with each output multiplied by its factor."""
        return Affine(self.weight * factors, self.bias * factors)


def side_by_side(*maps: Affine) -> Affine:
    """One map whose output is those of `maps`, joined."""
    return Affine(np.hstack([m.weight for m in maps]), np.hstack([m.bias for m in maps]))


def mixing_rotation(size: int) -> Array:
    """An orthogonal, symmetric matrix that spreads each channel over all the others.

    It maps a constant vector to itself, so it commutes with layer normalisation.
    """
    cosines: Array = dct(np.eye(size), norm="ortho", axis=0)
    # RandomState, unlike Generator, promises the same numbers in every NumPy release.
    signs = np.random.RandomState(0).choice([-1.0, 1.0], size)
    signs[0] = 1
    return np.asarray(cosines.T @ (signs[:, None] * cosines))


def quantize(weight: Array) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Integers, and a scale for each column, for a matrix with an even number of rows.

    Without VNNI, x86 multiplies two neighbouring rows by activations of up to 255 and adds the
    products in 16 bits, saturating. So the scale bounds the sum of each such pair as well as each
    weight: rounded, a pair reaches at most 128, and 128 * 255 fits.
    """
    pairs = weight[0::2] + weight[1::2]
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0))
    scale = np.where(largest > 0, largest / 127, 1)
    return np.rint(weight / scale).astype(np.int8), scale.astype(np.float32)
