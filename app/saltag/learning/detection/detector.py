"""What one collection has learned from its boxes, and the objects that it finds."""

import threading
from collections.abc import Iterable, Mapping

from saltag.learning.detection.fit import Fit, cross_validated
from saltag.learning.detection.selection import MAX_PICTURES, select
from saltag.learning.detection.types import BoxedPicture, Detection, Example

MAX_OBJECTS = 1000

_HELD_OUT_OBJECTS = 300


class Detector:
    """Thread-safe. It starts no thread: call `refit` from one whenever `settled` is false.

    It is told every picture's boxes, and asks for the features of those that it learns from.
    """

    def __init__(self, max_pictures: int = MAX_PICTURES) -> None:
        self._max_pictures = max_pictures
        self._pictures: dict[str, BoxedPicture] = {}
        self._chosen: dict[str, BoxedPicture] | None = {}
        """None after a change, until it is next needed."""
        self._features: dict[str, bytes] = {}
        self._fit = Fit()
        self._settled = True
        self._lock = threading.Lock()
        self._updating = threading.Lock()
        self._refitting = threading.Lock()

    def __len__(self) -> int:
        return len(self._pictures)

    @property
    def settled(self) -> bool:
        """No refit is due. Settled detectors with the same pictures and features answer alike."""
        return self._settled

    @property
    def cutoff(self) -> float:
        """The confidence at which F1 is expected to be highest."""
        return self._fit.calibration.cutoff

    @property
    def labels(self) -> list[str]:
        with self._lock:
            return sorted({label for p in self._pictures.values() for label in p.labels})

    @property
    def nbytes(self) -> int:
        with self._lock:
            return self._fit.nbytes + sum(map(len, self._features.values()))

    def apply(self, upserts: Iterable[BoxedPicture] = (), removals: Iterable[str] = ()) -> None:
        """Add or redraw, then remove. Repeating it changes nothing."""
        pictures = [p._replace(objects=tuple(sorted(p.objects))) for p in upserts]
        with self._lock:
            for picture in pictures:
                if self._pictures.get(picture.id) != picture:
                    self._pictures[picture.id] = picture
                    self._chosen, self._settled = None, False
            for picture_id in removals:
                if self._pictures.pop(picture_id, None):
                    self._chosen, self._settled = None, False

    def wanted(self) -> list[str]:
        """The pictures whose features it needs and lacks."""
        with self._lock:
            return [picture_id for picture_id in self._choose() if picture_id not in self._features]

    def supply(self, features: Mapping[str, bytes]) -> None:
        """Give it pictures' features, by id. Those that it does not want are ignored."""
        with self._lock:
            for picture_id in (features.keys() & self._choose().keys()) - self._features.keys():
                self._features[picture_id], self._settled = features[picture_id], False

    def refit(self) -> None:
        """Fit and calibrate afresh, while answers and changes go on."""
        with self._refitting:
            with self._lock:
                if self._settled:
                    return
                examples = self._examples()
            fit = cross_validated(examples)
            with self._updating, self._lock:
                self._fit, self._settled = fit, examples == self._examples()

    def detect(
        self, features: bytes, *, min_confidence: float | None = None, max_objects: int = 100
    ) -> list[Detection]:
        """The objects in a picture, surest first. Every earlier change counts."""
        with self._updating:
            with self._lock:
                examples = self._examples()
            if examples != self._fit.examples:
                self._fit = self._fit.updated(examples)
            fit = self._fit
        if (candidates := fit.candidates(features)) is None:
            return []
        least = fit.calibration.cutoff if min_confidence is None else min_confidence
        return fit.calibration.detections(candidates, least, min(max_objects, MAX_OBJECTS))

    def held_out(self, picture_id: str) -> list[Detection] | None:
        """What the last refit found in a picture without having learned from it.

        None if it did not use the picture at all: `detect` is then just as fair.
        """
        fit = self._fit
        if picture_id not in fit.held_out:
            return None
        candidates = fit.held_out[picture_id]
        return fit.calibration.detections(candidates, 0, _HELD_OUT_OBJECTS) if candidates else []

    def _choose(self) -> dict[str, BoxedPicture]:
        if self._chosen is None:
            chosen = {p.id: p for p in select(self._pictures.values(), self._max_pictures)}
            self._features = {key: data for key, data in self._features.items() if key in chosen}
            self._chosen = chosen
        return self._chosen

    def _examples(self) -> frozenset[Example]:
        chosen = self._choose()
        return frozenset(Example(chosen[key], data) for key, data in self._features.items())
