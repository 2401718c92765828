"""Stand-ins for the pretrained networks, with the real ones' names, so that no test downloads."""

import zlib

import numpy as np
import torch
from safetensors.torch import save_file


def seeded(name, shape):
    """A weight that depends only on its name and shape, and keeps the features near unit size."""
    # Unlike the newer generators', RandomState's numbers are the same in every NumPy.
    noise = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape)
    if len(shape) > 1:
        values = noise / np.sqrt(np.prod(shape[1:]))
    elif name.endswith(("weight", "running_var", "lambda1")):
        values = np.exp(0.1 * noise)
    else:
        values = 0.1 * noise
    return torch.tensor(values, dtype=torch.float32)


def write_seeded(folder, shapes):
    weights = {name: seeded(name, shape) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    return str(folder)


def tiny_dinov2_shapes():
    """Three narrow layers."""
    affine = {"embeddings.patch_embeddings.projection": (64, 3, 14, 14), "layernorm": (64,)}
    shapes = {
        "embeddings.cls_token": (1, 1, 64),
        "embeddings.mask_token": (1, 64),
        "embeddings.position_embeddings": (1, 17, 64),
    }
    for name in (f"encoder.layer.{layer}" for layer in range(3)):
        parts = [f"attention.attention.{x}" for x in ("query", "key", "value")]
        parts += ["attention.output.dense", "mlp.fc1", "mlp.fc2"]
        affine |= {f"{name}.{part}": (64, 64) for part in parts}
        affine |= {f"{name}.norm{number}": (64,) for number in (1, 2)}
        shapes |= {f"{name}.layer_scale{number}.lambda1": (64,) for number in (1, 2)}
    for name, shape in affine.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (64,)}
    return shapes


def rgb_planes():
    return torch.from_numpy(np.random.RandomState(0).randn(1, 3, 96, 128).astype(np.float32))


def summary(features):
    """The mean and deviation of a map, and 14 of its values from all over."""
    values = features.flatten()
    chosen = values[np.random.RandomState(0).randint(len(values), size=14)]
    return [values.mean().item(), values.std().item(), *chosen.tolist()]
