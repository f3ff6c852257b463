import argparse
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.papers import asaltag, lps, maps
from saltag.pipelines.registry import DEFAULT_PIPELINE, PIPELINES
from saltag.settings import Settings
from saltag.vision.networks.runtime import Networks
from saltag.vision.networks.store import ModelStore

PARTS = {"maps": maps.run, "asaltag": asaltag.run, "lps": lps.run}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the two papers' methods.")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=PARTS, help="run one part instead of all")
    arguments = parser.parse_args()

    model_dir = Settings().model_dir
    for model in PIPELINES[DEFAULT_PIPELINE].models:
        ModelStore(model_dir).fetch(model)
    networks = Networks(model_dir, threads=1)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in [arguments.only] if arguments.only else PARTS:
            PARTS[name](arguments.data, networks)


if __name__ == "__main__":
    main()
