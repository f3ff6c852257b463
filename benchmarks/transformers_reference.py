"""The networks as transformers runs them, for `benchmarks.networks`.

transformers needs an older tokenizers than Saltag does, so this script runs in an environment of
its own, and takes its job and gives its answer as pickles on the standard streams.
"""

import pickle
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer, BitImageProcessorPil, SiglipImageProcessorPil


def load(name: str, repository: str, revision: str) -> Callable[[Any], Any]:
    """With the publisher's own preprocessing, except that DINOv2 sees the whole picture."""
    network = AutoModel.from_pretrained(repository, revision=revision)
    if name == "siglip2-text":
        tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
        padded = {"padding": "max_length", "max_length": 64, "return_tensors": "pt"}
        return lambda text: network.text_model(tokenizer(text.lower(), **padded).input_ids)
    if name == "siglip2-pictures":
        process = SiglipImageProcessorPil.from_pretrained(repository, revision=revision)
        network = network.vision_model
    else:
        process = BitImageProcessorPil.from_pretrained(
            repository, revision=revision, size={"height": 224, "width": 224}, do_center_crop=False
        )
    return lambda pixels: network(**process(pixels, return_tensors="pt"))


def main() -> None:
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    *source, inputs = pickle.load(sys.stdin.buffer)
    run = load(*source)
    vectors, seconds = [], []
    for item in inputs:
        start = time.process_time()
        vectors.append(run(item).pooler_output[0].tolist())
        seconds.append(time.process_time() - start)
    pickle.dump((vectors, seconds), sys.stdout.buffer)


if __name__ == "__main__":
    main()
