"""How well `tokens` saliency finds objects, and how often annotate labels both of a pasted pair."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks import offline, scenes
from benchmarks.saliency_metrics import max_f_and_mae
from saltag.pipelines import dinov2
from saltag.vision.networks.runtime import Networks
from saltag.vision.objects import Region
from saltag.vision.saliency.tokens import tokens_saliency
from saltag.vision.types import Pixels

# The Corel classes whose photos show a thing, not a scene.
THINGS = ("buses", "dinosaurs", "elephants", "flowers", "horses")
WIDTH, HEIGHT = 640, 400

Collage = tuple[Pixels, list[scenes.Box]]


@dataclass(frozen=True)
class PairScore:
    both_right: float
    """The share of collages in which each photo holds an object with that photo's label."""
    nothing_else: float
    """The share in which, besides, no object has another label or lies elsewhere."""


def main() -> None:
    data, networks = offline.arguments(__doc__)
    max_f, mae = ecssd(data, networks)
    print(f"ecssd: max F {max_f:.3f}, MAE {mae:.3f}", flush=True)
    for layout, score in pairs(data, networks).items():
        print(f"{layout}: both right {score.both_right:.0%}, nothing else {score.nothing_else:.0%}")


def ecssd(data: Path, networks: Networks) -> tuple[float, float]:
    """Max F and MAE."""
    paths = sorted((data / "ecssd" / "images").iterdir())
    maps = (tokens_saliency(scenes.read(path), networks) for path in paths)
    truths = (scenes.read(data / "ecssd" / "masks" / f"{path.stem}.png")[..., 0] for path in paths)
    return max_f_and_mae(maps, truths)


def pairs(data: Path, networks: Networks, count: int = 60) -> dict[str, PairScore]:
    """Learn Corel's training photos, then annotate `count` collages of test photos a layout."""
    corel = data / "corel1k"
    memory = offline.remember(offline.describe_folder(corel / "train", networks))
    scores = {}
    for name, layout in LAYOUTS.items():
        outcomes = []
        for labels, (pixels, boxes) in collages(corel / "test", layout, count):
            found = [
                (memory.answer(vector).candidates[0].label, region)
                for region, vector in dinov2.analyse(pixels, networks).objects
            ]
            outcomes.append(judge(found, labels, boxes))
        scores[name] = PairScore(*np.mean(outcomes, axis=0).tolist())
    return scores


def judge(
    found: list[tuple[str, Region]], labels: list[str], boxes: list[scenes.Box]
) -> tuple[bool, bool]:
    box_of = dict(zip(labels, boxes, strict=True))
    right = [label for label, region in found if label in box_of and _within(region, box_of[label])]
    both = set(right) == set(labels)
    return both, both and len(right) == len(found)


def _within(region: Region, box: scenes.Box) -> bool:
    """Whether at least four fifths of the region's box lie in `box`."""
    (x, y, width, height), (left, top, across, down) = region.box, box
    shared_width = max(0, min(x + width, left + across) - max(x, left))
    shared_height = max(0, min(y + height, top + down) - max(y, top))
    return shared_width * shared_height >= 0.8 * width * height


Layout = Callable[[list[Pixels], Pixels, Generator], Collage]


def collages(folder: Path, layout: Layout, count: int) -> Iterator[tuple[list[str], Collage]]:
    rng = np.random.default_rng(0)

    def photo(label: str) -> Pixels:
        paths = sorted((folder / label).iterdir())
        return scenes.read(paths[rng.integers(len(paths))])

    for _ in range(count):
        labels = rng.choice(THINGS, 2, replace=False).tolist()
        yield labels, layout([photo(label) for label in labels], photo("mountains"), rng)


def _side_by_side(photos: list[Pixels], landscape: Pixels, rng: Generator) -> Collage:
    return scenes.side_by_side(photos)


def _on_plain(photos: list[Pixels], landscape: Pixels, rng: Generator) -> Collage:
    return _on_landscape(photos, np.full_like(landscape, rng.integers(256)), rng)


def _on_landscape(photos: list[Pixels], landscape: Pixels, rng: Generator) -> Collage:
    canvas, half = np.asarray(cv2.resize(landscape, (WIDTH, HEIGHT)), np.uint8), WIDTH // 2
    boxes = []
    for left, photo in zip((0, half), photos, strict=True):
        whole, length = np.ones(photo.shape[:2], bool), rng.uniform(0.7, 0.95) * half
        boxes.append(scenes.paste(canvas, photo, whole, length, (left, 0, half, HEIGHT), rng))
    return canvas, boxes


LAYOUTS: dict[str, Layout] = {
    "side by side": _side_by_side,
    "on a plain ground": _on_plain,
    "on a landscape": _on_landscape,
}

if __name__ == "__main__":
    main()
