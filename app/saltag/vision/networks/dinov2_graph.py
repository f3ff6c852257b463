"""DINOv2-small's graph, from the publisher's weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from saltag.vision.networks.checkpoint import Checkpoint
from saltag.vision.networks.dinov2 import PATCH_SIDE, TRAINED_GRID, WIDTH
from saltag.vision.networks.graph import Graph, Value
from saltag.vision.networks.transformer import INT8, Block, Precision, Transformer
from saltag.vision.networks.weights import Affine

BLOCKS, HEADS = 12, 6
MIDDLE_BLOCK = 7
CHANNEL_MEAN = np.array([0.485, 0.456, 0.406])
CHANNEL_DEVIATION = np.array([0.229, 0.224, 0.225])


def build(weights: Path, precisions: Sequence[Precision] = (INT8,) * BLOCKS) -> Graph:
    checkpoint, graph = Checkpoint(weights), Graph()
    transformer = Transformer(graph, WIDTH, HEADS)
    stream = _embed(transformer, checkpoint)
    for index, precision in enumerate(precisions):
        stream = transformer.block(stream, _block(checkpoint, f"encoder.layer.{index}"), precision)
        if index + 1 == MIDDLE_BLOCK:
            graph.output(stream)
    graph.output(transformer.read_out(stream, checkpoint.norm("layernorm")))
    return graph


def _embed(transformer: Transformer, checkpoint: Checkpoint) -> Value:
    graph, rotation = transformer.graph, transformer.rotation
    patches = graph.input("patches", [1, "patches", PATCH_SIDE**2 * 3])
    down = graph.input("down", ["rows", TRAINED_GRID])
    across = graph.input("across", ["columns", TRAINED_GRID])
    mean, deviation = (np.tile(v, PATCH_SIDE**2) for v in (CHANNEL_MEAN, CHANNEL_DEVIATION))
    standardise = Affine(np.diag(1 / (255 * deviation)), -mean / deviation)
    projection = checkpoint.patch_projection("embeddings.patch_embeddings.projection")
    tokens = graph.affine(patches, projection.after(standardise).then(rotation))
    positions = checkpoint.array("embeddings.position_embeddings")[0] @ rotation
    # onnxruntime's Resize would take as long as all the blocks together.
    rows = graph.op("MatMul", down, positions[1:].reshape(TRAINED_GRID, -1))
    rows = graph.op("Reshape", rows, np.array([-1, TRAINED_GRID, WIDTH]))
    resized = graph.op("Reshape", graph.op("MatMul", across, rows), np.array([1, -1, WIDTH]))
    tokens = graph.op("Add", tokens, resized)
    class_token = checkpoint.array("embeddings.cls_token") @ rotation + positions[0]
    return graph.op("Concat", class_token, tokens, axis=1)


def _block(checkpoint: Checkpoint, name: str) -> Block:
    return Block(
        attention_norm=checkpoint.norm(f"{name}.norm1"),
        query=checkpoint.linear(f"{name}.attention.attention.query"),
        key=checkpoint.linear(f"{name}.attention.attention.key"),
        value=checkpoint.linear(f"{name}.attention.attention.value"),
        attention_output=checkpoint.linear(f"{name}.attention.output.dense").scaled(
            checkpoint.array(f"{name}.layer_scale1.lambda1")
        ),
        mlp_norm=checkpoint.norm(f"{name}.norm2"),
        expand=checkpoint.linear(f"{name}.mlp.fc1"),
        contract=checkpoint.linear(f"{name}.mlp.fc2").scaled(
            checkpoint.array(f"{name}.layer_scale2.lambda1")
        ),
    )
