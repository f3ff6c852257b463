"""OWL-ViT (Minderer et al., 2022): a box and a token for each patch, whatever the object."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from saltag.vectors import Points
from saltag.vision.networks.models import GRAPH_FILE, Download, Model
from saltag.vision.networks.patches import cut_patches, stretch
from saltag.vision.networks.runtime import Networks
from saltag.vision.types import Pixels

PATCH_SIDE = 32
TRAINED_GRID = 24

_WEIGHTS = Download(
    "model.safetensors",
    size=612_983_940,
    sha256="8963e210411cd186f4f71377a98b561d77e33bdb2ed43d0ec4595563537dd00d",
    # The text tower.
    skip=range(6_380_676, 259_968_132),
)


def _prepare(originals: Path, prepared: Path) -> None:
    from saltag.vision.networks.owlvit_graph import build

    build(originals / _WEIGHTS.file).save(prepared / GRAPH_FILE)


OWLVIT = Model(
    name="owlvit-base",
    build=1,
    repository="google/owlvit-base-patch32",
    revision="cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    downloads=(_WEIGHTS,),
    prepare=_prepare,
)


class Proposals(NamedTuple):
    boxes: NDArray[np.float32]
    """(patches, 4): left, top, right and bottom, as fractions of the picture. Not clipped."""
    tokens: Points
    """(patches, 768), after the last norm but without its gain and shift."""


def propose(pixels: Pixels, networks: Networks, grid: tuple[int, int]) -> Proposals:
    """One pass over the whole picture, stretched to at most 24 by 24 (rows, columns) patches.

    A smaller grid takes the top left of the trained one, where training put padded pictures.
    """
    rows, columns = grid
    patches = cut_patches(stretch(pixels, columns * PATCH_SIDE, rows * PATCH_SIDE), PATCH_SIDE)
    cells = np.add.outer(np.arange(rows) * TRAINED_GRID, np.arange(columns)).astype(np.float32)
    [boxes], [tokens] = networks.run(OWLVIT, patches=patches, cells=cells.reshape(1, -1))
    scale = TRAINED_GRID / np.array([columns, rows], np.float32)
    centres, sizes = boxes[:, :2] * scale, boxes[:, 2:] * scale
    return Proposals(np.hstack([centres - sizes / 2, centres + sizes / 2]), tokens)
