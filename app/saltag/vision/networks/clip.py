"""How CLIP, and the towers that descend from it, name a block's weights."""

from saltag.vision.networks.checkpoint import Checkpoint
from saltag.vision.networks.transformer import Block


def clip_block(checkpoint: Checkpoint, tower: str, index: int) -> Block:
    name = f"{tower}.encoder.layers.{index}"
    return Block(
        attention_norm=checkpoint.norm(f"{name}.layer_norm1"),
        query=checkpoint.linear(f"{name}.self_attn.q_proj"),
        key=checkpoint.linear(f"{name}.self_attn.k_proj"),
        value=checkpoint.linear(f"{name}.self_attn.v_proj"),
        attention_output=checkpoint.linear(f"{name}.self_attn.out_proj"),
        mlp_norm=checkpoint.norm(f"{name}.layer_norm2"),
        expand=checkpoint.linear(f"{name}.mlp.fc1"),
        contract=checkpoint.linear(f"{name}.mlp.fc2"),
    )
