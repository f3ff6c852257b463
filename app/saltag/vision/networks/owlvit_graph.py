"""The graph of OWL-ViT's picture tower and box head, from the publisher's weights."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto

from saltag.vision.networks.checkpoint import Checkpoint
from saltag.vision.networks.clip import clip_block
from saltag.vision.networks.graph import Graph, Value
from saltag.vision.networks.transformer import INT8, Precision, Transformer
from saltag.vision.networks.weights import Affine, Array

BLOCKS, HEADS = 12, 12
CHANNEL_MEAN = np.array([0.48145466, 0.4578275, 0.40821073])
CHANNEL_DEVIATION = np.array([0.26862954, 0.26130258, 0.27577711])

_TOWER = "owlvit.vision_model"
_POSITIONS = f"{_TOWER}.embeddings.position_embedding.weight"


def build(weights: Path, precisions: Sequence[Precision] = (INT8,) * BLOCKS) -> Graph:
    """It reads `patches`, and the number of each one's cell in the trained grid, as `cells`."""
    checkpoint, graph = Checkpoint(weights), Graph()
    width = checkpoint.width("layer_norm")
    transformer = Transformer(graph, width, HEADS, gelu="sigmoid", epsilon=1e-5)
    cells = graph.op("Cast", graph.input("cells", [1, "patches"]), to=TensorProto.INT64)
    stream = _embed(transformer, checkpoint, cells, precisions[0])
    for index, precision in enumerate(precisions):
        stream = transformer.block(stream, clip_block(checkpoint, _TOWER, index), precision)
    tokens = _merge_class_token(transformer, checkpoint, stream)
    graph.output(_boxes(graph, checkpoint, tokens, cells))
    graph.output(tokens)
    return graph


def _embed(
    transformer: Transformer, checkpoint: Checkpoint, cells: Value, precision: Precision
) -> Value:
    graph = transformer.graph
    projection = checkpoint.patch_projection(f"{_TOWER}.embeddings.patch_embedding", bias=False)
    positions, values = checkpoint.array(_POSITIONS), len(projection.weight)
    mean, deviation = (np.tile(v, values // 3) for v in (CHANNEL_MEAN, CHANNEL_DEVIATION))
    standardise = Affine(np.diag(1 / (255 * deviation)), -mean / deviation)

    patches = graph.input("patches", [1, "patches", values])
    tokens = precision.rotated(graph, patches, projection.after(standardise))
    tokens = graph.op("Add", tokens, graph.op("Gather", positions[1:], cells))
    class_token = checkpoint.array(f"{_TOWER}.embeddings.class_embedding") + positions[0]
    tokens = graph.op("Concat", class_token[None, None], tokens, axis=1)
    norm = checkpoint.norm(f"{_TOWER}.pre_layernorm")
    return graph.affine(transformer.normalise(tokens), norm.then(transformer.rotation))


def _merge_class_token(transformer: Transformer, checkpoint: Checkpoint, stream: Value) -> Value:
    """Each patch's token times the picture's, normalised."""
    graph = transformer.graph
    tokens = transformer.read_out(stream, checkpoint.norm(f"{_TOWER}.post_layernorm"))
    first, end = np.array([1]), np.array([np.iinfo(np.int64).max])
    class_token = graph.op("Gather", tokens, np.array([0]), axis=1)
    patches = graph.op("Slice", tokens, first, end, np.array([1]))
    return transformer.normalise(graph.op("Mul", patches, class_token))


def _boxes(graph: Graph, checkpoint: Checkpoint, tokens: Value, cells: Value) -> Value:
    first, second, last = (checkpoint.linear(f"box_head.dense{index}") for index in range(3))
    for layer in (first.after(checkpoint.norm("layer_norm")), second):
        tokens = graph.op("Gelu", graph.affine(tokens, layer))
    grid = math.isqrt(len(checkpoint.array(_POSITIONS)) - 1)
    anchors = graph.op("Gather", _anchor_logits(grid), cells)
    return graph.op("Sigmoid", graph.op("Add", graph.affine(tokens, last), anchors))


def _anchor_logits(grid: int) -> Array:
    """(cells, 4): a box of a cell's size at each cell's lower right corner, as in training."""
    steps = np.arange(1, grid + 1) / grid
    anchors = np.dstack([*np.meshgrid(steps, steps), np.full((grid, grid, 2), 1 / grid)])
    return np.asarray(np.log(anchors + 1e-4) - np.log1p(1e-4 - anchors)).reshape(-1, 4)
