"""The saliency methods, by the names that the API takes."""

from collections.abc import Callable
from dataclasses import dataclass

from saltag.vision.networks.dinov2 import DINOV2
from saltag.vision.networks.models import Model
from saltag.vision.networks.runtime import Networks
from saltag.vision.saliency import mbplus
from saltag.vision.saliency.lps import method as lps
from saltag.vision.saliency.tokens import tokens_saliency
from saltag.vision.types import Pixels, SaliencyMap


@dataclass(frozen=True)
class SaliencyMethod:
    compute: Callable[[Pixels, Networks], SaliencyMap]
    """Gives a map of the shape of the pixels."""
    models: tuple[Model, ...]
    min_side: int
    """The decoder may shrink a picture while both its sides stay at least this long."""


METHODS: dict[str, SaliencyMethod] = {
    "tokens": SaliencyMethod(tokens_saliency, (DINOV2,), min_side=448),
    "mbplus": SaliencyMethod(lambda pixels, _: mbplus.mbplus(pixels), (), mbplus.WORKING_SIDE),
    "lps": SaliencyMethod(lambda pixels, _: lps.lps(pixels), (), lps.WORKING_SIDE),
}
