"""How well `inspect` finds defects, in this process. Each set is a folder in MVTec's layout.

python -m benchmarks.defects [--cache FOLDER]
python -m benchmarks.defects --patchcore OTHER    # a Python that has anomalib
"""

import hashlib
import pickle
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from benchmarks.harness import parser_for, pictures_in, print_heading, print_row
from benchmarks.offline import prepared_networks
from saltag.vision.decode import decode
from saltag.vision.patch_features import MIN_SIDE, RECIPE, patch_features
from tests.support.patches import taught

COLUMNS = ["Set", "Examples", "AUROC by picture", "By pixel", "Passed", "Caught"]
LEVELS = 256
SINGLE_EXAMPLES = 4
FEW_EXAMPLES = 16


def describer(cache: Path) -> Callable[[Path], bytes]:
    networks = prepared_networks()
    cache.mkdir(parents=True, exist_ok=True)

    def describe(file: Path) -> bytes:
        data = file.read_bytes()
        kept = cache / f"{RECIPE}-{hashlib.sha256(data).hexdigest()}"
        if not kept.exists():
            kept.write_bytes(patch_features(decode(data, min_side=MIN_SIDE).pixels, networks))
        return kept.read_bytes()

    return describe


def true_mask(file: Path) -> NDArray[np.bool_]:
    if file.parent.name == "good":
        return np.zeros(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE).shape, bool)
    mask = file.parents[2] / "ground_truth" / file.parent.name / f"{file.stem}_mask.png"
    return cv2.imread(str(mask), cv2.IMREAD_GRAYSCALE) > 127


def pixel_auroc(maps: Iterable[NDArray[np.float32]], files: Sequence[Path]) -> float:
    """With the maps, from 0 to 1, as a grey PNG of each picture's size would hold them."""
    counts = np.zeros(2 * LEVELS)
    for heat, mask in zip(maps, map(true_mask, files), strict=True):
        grey = np.rint((LEVELS - 1) * cv2.resize(heat, mask.shape[::-1])).astype(int)
        counts += np.bincount((grey + LEVELS * mask).ravel(), minlength=2 * LEVELS)
    faulty, level = np.divmod(np.arange(2 * LEVELS), LEVELS)
    return float(roc_auc_score(faulty, level, sample_weight=counts))


def measure(examples: Sequence[bytes], tests: dict[Path, bytes]) -> list[float]:
    inspector = taught(examples)
    findings = [inspector.inspect(features) for features in tests.values()]
    faulty = np.array([file.parent.name != "good" for file in tests])
    marked = np.array([finding.anomalous for finding in findings])
    return [
        roc_auc_score(faulty, [finding.score for finding in findings]),
        pixel_auroc((finding.heat for finding in findings), list(tests)),
        1 - marked[~faulty].mean(),
        marked[faulty].mean(),
    ]


def show(folder: Path, describe: Callable[[Path], bytes]) -> None:
    """Fewer examples are spread evenly over the folder. Single ones give the mean of a few."""
    good = [describe(file) for file in pictures_in(folder / "train")]
    tests = {file: describe(file) for file in pictures_in(folder / "test")}
    for count in sorted({len(good), min(len(good), FEW_EXAMPLES), 4, 1}, reverse=True):
        step = len(good) // count
        starts = range(0, step, step // SINGLE_EXAMPLES) if count == 1 else [0]
        runs = [measure(good[start::step][:count], tests) for start in starts]
        picture, pixel, passed, caught = np.mean(runs, axis=0)
        shares = f"{passed:.0%}", f"{caught:.0%}"
        print_row(folder.name, count, f"{picture:.3f}", f"{pixel:.3f}", *shares)


def show_patchcore(folder: Path, python: str, backbone: str) -> None:
    """It sets its cut-off from faulty examples, so it has no shares passed and caught."""
    good, tests = pictures_in(folder / "train"), pictures_in(folder / "test")
    for count in sorted({len(good), min(len(good), FEW_EXAMPLES)}):
        examples = good[:: len(good) // count][:count]
        job = pickle.dumps((backbone, [*map(str, examples)], [*map(str, tests)]))
        script = Path(__file__).with_name("patchcore.py")
        scores, maps, seconds = pickle.loads(subprocess.check_output([python, script], input=job))
        picture = roc_auc_score([file.parent.name != "good" for file in tests], scores)
        pixel = pixel_auroc(np.float32(maps) / np.max(maps), tests)
        print_row(folder.name, count, f"{picture:.3f}", f"{pixel:.3f}", f"{seconds:.2f}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--cache", type=Path, help="Keeps the features for the next run.")
    parser.add_argument("--patchcore", metavar="PYTHON", help="Measures PatchCore instead.")
    parser.add_argument("--backbone", default="wide_resnet50_2", help="PatchCore's, from timm.")
    options = parser.parse_args()
    folders = sorted((options.data / "defects").glob("*/"))
    if options.patchcore:
        print_heading(f"PatchCore, {options.backbone}", [*COLUMNS[:4], "CPU seconds a picture"])
        for folder in folders:
            show_patchcore(folder, options.patchcore, options.backbone)
        return
    with tempfile.TemporaryDirectory() as scratch:
        describe = describer(options.cache or Path(scratch))
        print_heading("Defects", COLUMNS)
        for folder in folders:
            show(folder, describe)


if __name__ == "__main__":
    main()
