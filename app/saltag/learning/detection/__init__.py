"""Finding objects from drawn boxes, by ridge regression on a network's box proposals."""

from saltag.learning.detection.detector import MAX_OBJECTS, Detector
from saltag.learning.detection.types import BoxedPicture, Corners, Detection, DrawnBox

__all__ = ["MAX_OBJECTS", "BoxedPicture", "Corners", "Detection", "Detector", "DrawnBox"]
