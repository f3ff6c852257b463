"""Every model that Saltag can fetch."""

from saltag.vision.networks.dinov2 import DINOV2
from saltag.vision.networks.models import Model

MODELS: dict[str, Model] = {model.name: model for model in (DINOV2,)}
