"""DINOv2-small's graph, from the publisher's weights."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]

from saltag.vision.networks.checkpoint import Checkpoint
from saltag.vision.networks.graph import Graph, Value
from saltag.vision.networks.transformer import INT8, Block, Precision, Transformer
from saltag.vision.networks.weights import Affine

BLOCKS, HEADS = 12, 6
MIDDLE_BLOCK = 7
CHANNEL_MEAN = np.array([0.485, 0.456, 0.406])
CHANNEL_DEVIATION = np.array([0.229, 0.224, 0.225])


def build(weights: Path, precisions: Sequence[Precision] = (INT8,) * BLOCKS) -> Graph:
    checkpoint, graph = Checkpoint(weights), Graph()
    transformer = Transformer(graph, checkpoint.width("layernorm"), HEADS)
    stream = _embed(transformer, checkpoint)
    for index, precision in enumerate(precisions):
        stream = transformer.block(stream, _block(checkpoint, f"encoder.layer.{index}"), precision)
        if index + 1 == MIDDLE_BLOCK:
            graph.output(stream)
    graph.output(transformer.read_out(stream, checkpoint.norm("layernorm")))
    return graph


def cut_after(graph_file: Path, blocks: Sequence[int]) -> bytes:
    """A built graph as far as the last of these blocks, giving the stream after each."""
    try:
        model = onnx.load(graph_file)
    except DecodeError as error:
        raise ValueError(str(error)) from error
    graph = model.graph
    # Each half of a block begins by normalising the stream.
    starts = [at for at, node in enumerate(graph.node) if node.op_type == "LayerNormalization"][::2]
    if len(starts) <= max(blocks):
        raise ValueError("it has too few blocks")
    del graph.output[:]
    for block in blocks:
        stream = graph.node[starts[block]].input[0]
        graph.output.append(
            onnx.helper.make_tensor_value_info(stream, onnx.TensorProto.FLOAT, None)
        )
    del graph.node[starts[max(blocks)] :]
    used = {name for node in graph.node for name in node.input}
    while graph.initializer[-1].name not in used:
        graph.initializer.pop()
    return bytes(model.SerializeToString())


def _embed(transformer: Transformer, checkpoint: Checkpoint) -> Value:
    graph, rotation = transformer.graph, transformer.rotation
    projection = checkpoint.patch_projection("embeddings.patch_embeddings.projection")
    positions = checkpoint.array("embeddings.position_embeddings")[0] @ rotation
    values, width = projection.weight.shape
    trained_grid = math.isqrt(len(positions) - 1)

    patches = graph.input("patches", [1, "patches", values])
    down = graph.input("down", ["rows", trained_grid])
    across = graph.input("across", ["columns", trained_grid])
    mean, deviation = (np.tile(v, values // 3) for v in (CHANNEL_MEAN, CHANNEL_DEVIATION))
    standardise = Affine(np.diag(1 / (255 * deviation)), -mean / deviation)
    tokens = graph.affine(patches, projection.after(standardise).then(rotation))
    # onnxruntime's Resize would take as long as all the blocks together.
    rows = graph.op("MatMul", down, positions[1:].reshape(trained_grid, -1))
    rows = graph.op("Reshape", rows, np.array([-1, trained_grid, width]))
    resized = graph.op("Reshape", graph.op("MatMul", across, rows), np.array([1, -1, width]))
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
