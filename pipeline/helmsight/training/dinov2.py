"""Patch features from a frozen DINOv2 vision transformer (Oquab et al., 2023)."""

import cv2
import torch
from torch import Tensor
from torch.nn import functional

from helmsight.core.arrays import Image
from helmsight.training.hardware import autocast, best_device
from helmsight.training.pretrained import download_weights

PATCH = 14
_HEAD_WIDTH = 64
_LAYERS = 12
_TAPS = (7, 11)  # The middle layer knows texture, the last knows objects.


class Dinov2:
    def __init__(self, repository: str) -> None:
        self._device = best_device()
        self._weights = {k: v.to(self._device) for k, v in download_weights(repository).items()}

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _normalised(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(tokens, tokens.shape[-1:], *self._affine(name), eps=1e-6)

    def _layer(self, tokens: Tensor, name: str) -> Tensor:
        def linear(values: Tensor, part: str) -> Tensor:
            return functional.linear(values, *self._affine(f"{name}.{part}"))

        normal = self._normalised(tokens, f"{name}.norm1")
        query, key, value = (
            linear(normal, f"attention.attention.{part}")
            .view(*tokens.shape[:2], -1, _HEAD_WIDTH)
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        mixed = (
            functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        )
        gains = [self._weights[f"{name}.layer_scale{number}.lambda1"] for number in (1, 2)]
        tokens = tokens + gains[0] * linear(mixed, "attention.output.dense")
        hidden = functional.gelu(linear(self._normalised(tokens, f"{name}.norm2"), "mlp.fc1"))
        return tokens + gains[1] * linear(hidden, "mlp.fc2")

    @torch.no_grad()
    def features(self, image: Image, cells: int) -> Tensor:
        """float16 (cells, cells, channels), for the picture stretched square."""
        rgb = cv2.cvtColor(cv2.resize(image, (cells * PATCH,) * 2), cv2.COLOR_BGR2RGB)
        pixels = (torch.from_numpy(rgb) - torch.tensor([123.7, 116.3, 103.5])) / 57.6
        places = self._weights["embeddings.position_embeddings"]
        side = round((places.shape[1] - 1) ** 0.5)
        grid = functional.interpolate(
            places[:, 1:].mT.reshape(1, -1, side, side), cells, mode="bicubic"
        )
        with autocast(self._device):
            projection = self._affine("embeddings.patch_embeddings.projection")
            patches = functional.conv2d(
                pixels.permute(2, 0, 1)[None].to(self._device), *projection, PATCH
            )
            first = self._weights["embeddings.cls_token"] + places[:, :1]
            tokens, tapped = torch.cat([first, (patches + grid).flatten(2).mT], 1), []
            for layer in range(_LAYERS):
                tokens = self._layer(tokens, f"encoder.layer.{layer}")
                if layer in _TAPS:
                    tapped.append(functional.layer_norm(tokens[0, 1:], tokens.shape[-1:]))
        return torch.cat(tapped, 1).view(cells, cells, -1).half().cpu()
