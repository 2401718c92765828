"""Patch features from a DINOv2 vision transformer (Oquab et al., 2023)."""

from torch import Tensor, cat, nn
from torch.nn import functional

from helmsight.training.pretrained import download_weights

PATCH = 14
_HEAD_WIDTH = 64


class Dinov2(nn.Module):
    def __init__(self, repository: str) -> None:
        super().__init__()
        weights = download_weights(repository)
        self._index = {name: index for index, name in enumerate(weights)}
        self.weights = nn.ParameterList(weights.values())
        self.width = weights["embeddings.cls_token"].shape[-1]
        self.layers = sum(name.endswith("norm1.weight") for name in weights)

    def _weight(self, name: str) -> Tensor:
        weight: Tensor = self.weights[self._index[name]]
        return weight

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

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
        gains = [self._weight(f"{name}.layer_scale{number}.lambda1") for number in (1, 2)]
        tokens = tokens.addcmul(gains[0], linear(mixed, "attention.output.dense"))
        hidden = functional.gelu(linear(self._normalised(tokens, f"{name}.norm2"), "mlp.fc1"))
        return tokens.addcmul(gains[1], linear(hidden, "mlp.fc2"))

    def forward(self, planes: Tensor, cells: tuple[int, int]) -> list[Tensor]:
        """(batch, width, *cells) after each third of the layers, for centred BGR planes.

        The middle layers know texture, and the last knows objects.
        """
        size = [PATCH * count for count in cells]
        rgb = functional.interpolate(planes.flip(1), size, mode="bilinear")
        places = self._weight("embeddings.position_embeddings").detach()
        side = round((places.shape[1] - 1) ** 0.5)
        grid = functional.interpolate(
            places[:, 1:].mT.reshape(1, -1, side, side), cells, mode="bicubic"
        )
        patches = functional.conv2d(
            rgb, *self._affine("embeddings.patch_embeddings.projection"), PATCH
        )
        first = (self._weight("embeddings.cls_token") + places[:, :1]).expand(len(rgb), -1, -1)
        tokens, tapped = cat([first, (patches + grid).flatten(2).mT], 1), []
        for layer in range(self.layers):
            tokens = self._layer(tokens, f"encoder.layer.{layer}")
            if (layer + 1) % (self.layers // 3) == 0:
                normal = functional.layer_norm(tokens[:, 1:], tokens.shape[-1:])
                tapped.append(normal.mT.reshape(len(rgb), -1, *cells))
        return tapped
