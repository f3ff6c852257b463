"""What a user would write instead of `inspect`: AnomalyDINO at 448 px, with transformers.

`benchmarks.defects_speed` runs it, with a Python that has FastAPI, transformers and torch.
"""

import io
import os
from pathlib import Path
from typing import Annotated

import torch
from fastapi import Body, FastAPI
from PIL import Image
from transformers import AutoModel, BitImageProcessorPil

MODEL = "facebook/dinov2-small"

torch.set_num_threads(int(os.environ["BASELINE_THREADS"]))
processor = BitImageProcessorPil.from_pretrained(
    MODEL, size={"height": 448, "width": 448}, do_center_crop=False
)
network = AutoModel.from_pretrained(MODEL).eval()


@torch.inference_mode()
def patches(data: bytes) -> torch.Tensor:
    inputs = processor(images=Image.open(io.BytesIO(data)).convert("RGB"), return_tensors="pt")
    return torch.nn.functional.normalize(network(**inputs).last_hidden_state[0, 1:])


files = sorted(Path(os.environ["BASELINE_EXAMPLES"]).glob("*/*"))
bank = torch.cat([patches(file.read_bytes()) for file in files])

app = FastAPI()


@app.post("/inspect")
def inspect(picture: Annotated[bytes, Body(media_type="image/jpeg")]) -> dict[str, float]:
    distances = 1 - (patches(picture) @ bank.T).amax(dim=1)
    return {"score": distances.topk(len(distances) // 100).values.mean().item()}
