"""What a user would write instead of teaching boxes: FastAPI and transformers' OWL-ViT.

`benchmarks.box_speed` runs it, with a Python that has those libraries, SciPy and torch.
"""

import io
import os
from typing import Annotated

import torch
from fastapi import Body, FastAPI
from PIL import Image
from transformers import OwlViTForObjectDetection, OwlViTProcessor

MODEL = "google/owlvit-base-patch32"
QUERIES = [["red blood cell", "white blood cell", "platelet"]]

torch.set_num_threads(int(os.environ["BASELINE_THREADS"]))
processor = OwlViTProcessor.from_pretrained(MODEL)
network = OwlViTForObjectDetection.from_pretrained(MODEL).eval()

app = FastAPI()


@app.post("/annotate")
@torch.inference_mode()
def annotate(picture: Annotated[bytes, Body(media_type="image/jpeg")]) -> list[list[float]]:
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    outputs = network(**processor(text=QUERIES, images=image, return_tensors="pt"))
    return outputs.pred_boxes[0, outputs.logits[0].max(dim=1).values > 0].tolist()
