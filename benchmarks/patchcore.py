"""anomalib's PatchCore (Roth et al., 2022) with its default settings, for `benchmarks.defects`.

It runs in an environment of its own, and takes its job and gives its answer as pickles on the
standard streams.
"""

import pickle
import sys
import time

import torch
from anomalib.models import Patchcore
from PIL import Image
from torchvision.transforms.v2.functional import pil_to_tensor


def main() -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    backbone, examples, tests = pickle.load(sys.stdin.buffer)
    patchcore = Patchcore(backbone=backbone)

    def run(file: str):
        pixels = pil_to_tensor(Image.open(file).convert("RGB"))[None] / 255
        return patchcore.model(patchcore.pre_processor.transform(pixels))

    patchcore.model.train()
    for file in examples:
        run(file)
    patchcore.fit()
    patchcore.model.eval()
    started = time.process_time()
    found = [run(file) for file in tests]
    seconds = (time.process_time() - started) / len(tests)
    maps = [one.anomaly_map[0, 0].tolist() for one in found]
    pickle.dump(([one.pred_score.item() for one in found], maps, seconds), sys.stdout.buffer)


if __name__ == "__main__":
    main()
