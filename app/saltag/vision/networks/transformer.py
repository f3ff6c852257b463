"""The pre-norm transformer block that all the networks share, in int8.

A few channels of these networks are far larger than the rest, and would use up the whole 8-bit
range. So the residual stream and each head's values are kept in a rotated basis, where all
channels are alike. The rotations are folded into the weights and cost nothing to run.
"""

from dataclasses import dataclass

import numpy as np

from saltag.vision.networks.graph import MICROSOFT, Graph, Value
from saltag.vision.networks.weights import Affine, mixing_rotation, side_by_side

NORM_EPSILON = 1e-6


@dataclass(frozen=True)
class Block:
    """As published, with each norm's gain and shift as a diagonal map."""

    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    attention_output: Affine
    mlp_norm: Affine
    expand: Affine
    contract: Affine


class Transformer:
    def __init__(self, graph: Graph, width: int, heads: int) -> None:
        self.graph, self.width, self.heads = graph, width, heads
        self.rotation = mixing_rotation(width)
        self._unrotate = Affine(self.rotation, np.zeros(width))
        self._head_rotation = np.kron(np.eye(heads), mixing_rotation(width // heads))

    def block(self, stream: Value, block: Block) -> Value:
        graph = self.graph
        projections = side_by_side(block.query, block.key, block.value.then(self._head_rotation))
        projections = projections.after(block.attention_norm.after(self._unrotate))
        query, key, value = graph.split(graph.int8_affine(self.normalise(stream), projections), 3)
        mixed = graph.op(
            "MultiHeadAttention", query, key, value, num_heads=self.heads, domain=MICROSOFT
        )
        output = block.attention_output.after(Affine(self._head_rotation, np.zeros(self.width)))
        stream = graph.op("Add", stream, graph.int8_affine(mixed, output.then(self.rotation)))

        expand = block.expand.after(block.mlp_norm.after(self._unrotate))
        hidden = graph.op("Gelu", graph.int8_affine(self.normalise(stream), expand))
        return graph.op(
            "Add", stream, graph.int8_affine(hidden, block.contract.then(self.rotation))
        )

    def normalise(self, stream: Value) -> Value:
        ones, zeros = np.ones(self.width), np.zeros(self.width)
        return self.graph.op("LayerNormalization", stream, ones, zeros, epsilon=NORM_EPSILON)

    def read_out(self, stream: Value, norm: Affine) -> Value:
        """The stream through a final norm, back in the publisher's basis."""
        return self.graph.affine(self.normalise(stream), norm.after(self._unrotate))
