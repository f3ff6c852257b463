"""A model that takes no time to prepare. It is here so that a spawned process can import it."""

import errno
import hashlib
import os
import random
import shutil

from saltag.vision.networks.models import GRAPH_FILE, Download, Model

WEIGHTS = random.Random(0).randbytes(2_500_000)


def copy_weights(originals, prepared):
    shutil.copy(originals / "weights.bin", prepared / GRAPH_FILE)


def fill_the_disk(originals, prepared):
    copy_weights(originals, prepared)
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def die(originals, prepared):
    copy_weights(originals, prepared)
    os._exit(9)


TOY = Model(
    name="toy",
    build=1,
    repository="saltag/toy",
    revision="abc123",
    downloads=(Download("weights.bin", len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest()),),
    prepare=copy_weights,
)
