"""What transformers makes of a few pictures and texts, stored so that tests need no torch.

To store them anew: python -m tests.support.network_references PYTHON_WITH_TRANSFORMERS
"""

import sys
from pathlib import Path

import numpy as np
from skimage import data

FILE = Path(__file__).with_suffix(".npz")
TEXTS = ["a photo of horses.", "Granny Smith", "ein roter Bus", "小熊猫"]


def pictures():
    return [data.chelsea(), data.coffee(), data.astronaut(), np.dstack([data.page()] * 3)]


def cosines_to_transformers(model, vectors):
    with np.load(FILE) as references:
        expected = references[model.name].astype(np.float32)
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(expected, axis=1)
    return (vectors * expected).sum(axis=1) / lengths


if __name__ == "__main__":
    from benchmarks.networks import TOWERS, on_transformers

    vectors = {
        name: on_transformers(name, TEXTS if tower.reads_text else pictures(), sys.argv[1]).vectors
        for name, tower in TOWERS.items()
    }
    np.savez(FILE, **{name: np.array(rows, np.float16) for name, rows in vectors.items()})
