"""Patch features from a DINOv2 vision transformer (Oquab et al., 2023)."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.errors import InputError
from helmsight.core.extras import needing_extra
from helmsight.training.pretrained import download_weights

PATCH = 14
_HEAD_WIDTH = 64


def _transformer(weights: dict[str, Tensor]) -> Any:
    """Its sizes are read off the weights, so a folder needs no config.json.

    Raises KeyError if the weights are another network's.
    """
    with needing_extra("train", "A teacher"):  # Importing it takes seconds.
        from transformers import Dinov2Config, Dinov2Model

    _, places, width = weights["embeddings.position_embeddings"].shape
    config = Dinov2Config(
        hidden_size=width,
        num_hidden_layers=sum(name.endswith("norm1.weight") for name in weights),
        num_attention_heads=width // _HEAD_WIDTH,
        mlp_ratio=len(weights["encoder.layer.0.mlp.fc1.weight"]) // width,
        image_size=PATCH * math.isqrt(places - 1),
        patch_size=PATCH,
    )
    loaded: Any = Dinov2Model.from_pretrained(
        None, config=config, state_dict=weights, output_loading_info=True
    )
    model, report = loaded
    # transformers would only warn, and leave the missing weights random.
    if strays := [*report["missing_keys"], *report["unexpected_keys"]]:
        raise KeyError(strays[0])
    return model


class Dinov2(nn.Module):
    def __init__(self, repository: str) -> None:
        super().__init__()
        weights = download_weights(repository)
        try:
            self.model = _transformer(weights)
        except KeyError as error:
            raise InputError(
                f"{repository} is not a small, base or large DINOv2. Try facebook/dinov2-small."
            ) from error
        self.width: int = self.model.config.hidden_size
        self._shapes_in_file = {name: weight.shape for name, weight in weights.items()}
        # They are resampled for each size of picture, and not fine-tuned.
        self.model.embeddings.position_embeddings.requires_grad_(False)

    def places_in_file(self) -> dict[str, int]:
        """For each of `named_parameters`, its place among the weights of the file.

        transformers renames weights as it loads them, so each is filled with its place and traced.
        """
        numbered = {
            name: torch.full(shape, float(place))
            for place, (name, shape) in enumerate(self._shapes_in_file.items())
        }
        traced = _transformer(numbered).named_parameters("model")
        return {name: int(weight.detach().max()) for name, weight in traced}

    def forward(self, planes: Tensor, cells: tuple[int, int]) -> list[Tensor]:
        """(batch, width, *cells) after each third of the layers, for centred BGR planes.

        The middle layers know texture, and the last knows objects.
        """
        size = [PATCH * count for count in cells]
        rgb = functional.interpolate(planes.flip(1), size, mode="bilinear")
        states = self.model(rgb, output_hidden_states=True).hidden_states
        third = self.model.config.num_hidden_layers // 3
        # The first state is the embedding, and each state's first token is the class token.
        patches = [functional.layer_norm(x[:, 1:], [self.width]) for x in states[third::third]]
        return [x.mT.reshape(len(rgb), -1, *cells) for x in patches]
