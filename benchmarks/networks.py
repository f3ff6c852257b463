"""How closely the int8 networks agree with float and with transformers, and the time of a pass.

python -m benchmarks.networks --python OTHER     # a Python with torch, transformers and Pillow
python -m benchmarks.networks --emulate Haswell    # needs qemu-x86_64
"""

import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import parser_for
from saltag.settings import Settings
from saltag.vectors import Vector
from saltag.vision.networks import dinov2, siglip2
from saltag.vision.networks.models import GRAPH_FILE, Model
from saltag.vision.networks.runtime import Networks
from saltag.vision.networks.store import ModelStore
from saltag.vision.types import Pixels

SETS = ("corel1k", "grocery", "icoseg", "corel5k")
MIN_SIDE = 224


@dataclass(frozen=True)
class Tower:
    model: Model
    embed: Callable[[Any, Networks], Vector]
    reads_text: bool = False


TOWERS = {
    tower.model.name: tower
    for tower in [
        Tower(dinov2.DINOV2, lambda pixels, networks: dinov2.embed(pixels, networks).class_token),
        Tower(siglip2.SIGLIP2_PICTURES, siglip2.embed_picture),
        Tower(
            siglip2.SIGLIP2_TEXT,
            lambda text, networks: siglip2.embed_texts([text], networks)[0],
            reads_text=True,
        ),
    ]
}


def sample_pictures(data: Path, each: int) -> list[Pixels]:
    from saltag.vision.decode import decode

    pictures = []
    for name in SETS:
        files = sorted((data / name / "test").rglob("*.jp*g"))
        chosen = files[:: len(files) // each][:each]
        pictures += [decode(file.read_bytes(), min_side=MIN_SIDE).pixels for file in chosen]
    return pictures


def sample_texts(data: Path, count: int) -> list[str]:
    labels = sorted(path.name for name in SETS[:2] for path in (data / name / "test").iterdir())
    return [f"a photo of {label}." for label in labels[:: max(1, len(labels) // count)][:count]]


class Passes(NamedTuple):
    vectors: Sequence[Any]
    seconds: Sequence[float]
    """Processor time."""

    def speed(self) -> str:
        return f"{1000 * np.median(self.seconds):6.1f} ms"

    def agreement(self, other: "Passes") -> str:
        first, second = np.array(self.vectors), np.array(other.vectors)
        lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        cosines = (first * second).sum(axis=1) / lengths
        return f"cosine to int8 {cosines.mean():.4f}, least {cosines.min():.4f}"


def on_onnxruntime(name: str, inputs: Sequence[Any], models: Path) -> Passes:
    networks = Networks(models)
    vectors, seconds = [], []
    for item in inputs:
        start = time.process_time()
        vectors.append(TOWERS[name].embed(item, networks))
        seconds.append(time.process_time() - start)
    return Passes(vectors, seconds)


def in_float(name: str, inputs: Sequence[Any], models: Path) -> Passes:
    with tempfile.TemporaryDirectory() as scratch:
        prepare_in_float(TOWERS[name].model, models, Path(scratch))
        return on_onnxruntime(name, inputs, Path(scratch))


def on_transformers(name: str, inputs: Sequence[Any], python: str) -> Passes:
    model = TOWERS[name].model
    command = [python, "-m", "benchmarks.transformers_reference"]
    return ask(command, (name, model.repository, model.revision, inputs))


def on_emulator(name: str, inputs: Sequence[Any], models: Path, cpu: str) -> Passes:
    script = "from benchmarks.networks import answer; answer()"
    return ask(["qemu-x86_64", "-cpu", cpu, sys.executable, "-c", script], (name, inputs, models))


def ask(command: list[str], job: object) -> Passes:
    return Passes(*pickle.loads(subprocess.check_output(command, input=pickle.dumps(job))))


def answer() -> None:
    pickle.dump(tuple(on_onnxruntime(*pickle.load(sys.stdin.buffer))), sys.stdout.buffer)


def prepare_in_float(model: Model, models: Path, directory: Path) -> None:
    """The prepared model with the same graph in float, in `directory`."""
    from huggingface_hub import hf_hub_download

    from saltag.vision.networks import dinov2_graph, siglip2_graph
    from saltag.vision.networks.transformer import FLOAT

    build = {
        dinov2.DINOV2: dinov2_graph.build,
        siglip2.SIGLIP2_PICTURES: siglip2_graph.build_picture_tower,
        siglip2.SIGLIP2_TEXT: siglip2_graph.build_text_tower,
    }[model]
    weights = hf_hub_download(model.repository, model.downloads[0].file, revision=model.revision)
    shutil.copytree(model.folder(models), model.folder(directory))
    build(Path(weights), [FLOAT] * 12).save(model.folder(directory) / GRAPH_FILE)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--models", type=Path, default=Settings().model_dir)
    parser.add_argument("--each", type=int, default=25, help="pictures from each set")
    parser.add_argument("--python", help="also compare with transformers in this interpreter")
    parser.add_argument("--emulate", metavar="CPU", help="compare with this QEMU CPU, not float")
    arguments = parser.parse_args()
    pictures = sample_pictures(arguments.data, arguments.each)
    texts = sample_texts(arguments.data, len(pictures))
    for name, tower in TOWERS.items():
        ModelStore(arguments.models).fetch(tower.model)
        inputs: Sequence[Any] = texts if tower.reads_text else pictures
        print(f"{name}, {len(inputs)} inputs")
        ours = on_onnxruntime(name, inputs, arguments.models)
        print(f"  int8         {ours.speed()}")
        if arguments.emulate:
            emulated = on_emulator(name, inputs, arguments.models, arguments.emulate)
            print(f"  {arguments.emulate:22}  {emulated.agreement(ours)}", flush=True)
        else:
            floats = in_float(name, inputs, arguments.models)
            print(f"  float        {floats.speed()}  {floats.agreement(ours)}", flush=True)
        if arguments.python:
            theirs = on_transformers(name, inputs, arguments.python)
            print(f"  transformers {theirs.speed()}  {theirs.agreement(ours)}", flush=True)


if __name__ == "__main__":
    main()
