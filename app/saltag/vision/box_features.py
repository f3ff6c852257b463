"""From a picture to all that the detector needs of it."""

from saltag.regions import Regions, pack
from saltag.vectors import unit
from saltag.vision.networks import dinov2, owlvit
from saltag.vision.networks.patches import grid_for
from saltag.vision.networks.runtime import Networks
from saltag.vision.types import Pixels

RECIPE = "boxes-1"
"""Raise it with any change to what `box_features` gives."""

MODELS = (owlvit.OWLVIT, dinov2.DINOV2)
MIN_SIDE = 640

PROPOSALS = 432
PATCHES = 576
_LONGEST_SIDE_IN_PATCHES = 48


def box_features(pixels: Pixels, networks: Networks) -> bytes:
    """The picture's packed `Regions`. They depend on no label and no drawn box."""
    proposals = owlvit.propose(pixels, networks, grid_for(pixels, PROPOSALS, owlvit.TRAINED_GRID))
    tokens = dinov2.embed(pixels, networks, grid_for(pixels, PATCHES, _LONGEST_SIDE_IN_PATCHES))
    return pack(Regions(proposals.boxes, unit(proposals.tokens), unit(tokens.patches)))
