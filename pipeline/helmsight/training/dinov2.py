"""Patch features from a DINOv2 vision transformer (Oquab et al., 2023)."""

import math

from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.errors import InputError
from helmsight.core.extras import needing_extra
from helmsight.training.pretrained import download_weights

PATCH = 14
_HEAD_WIDTH = 64


class Dinov2(nn.Module):
    """Its sizes are read off the weights, so a folder needs no config.json."""

    def __init__(self, repository: str) -> None:
        super().__init__()
        with needing_extra("train", "A teacher"):  # Importing it takes seconds.
            from transformers import Dinov2Config, Dinov2Model

        weights = download_weights(repository)
        refusal = f"{repository} is not a small, base or large DINOv2. Try facebook/dinov2-small."
        try:
            _, places, self.width = weights["embeddings.position_embeddings"].shape
            hidden = len(weights["encoder.layer.0.mlp.fc1.weight"])
        except KeyError as error:
            raise InputError(refusal) from error
        config = Dinov2Config(
            hidden_size=self.width,
            num_hidden_layers=sum(name.endswith("norm1.weight") for name in weights),
            num_attention_heads=self.width // _HEAD_WIDTH,
            mlp_ratio=hidden // self.width,
            image_size=PATCH * math.isqrt(places - 1),
            patch_size=PATCH,
        )
        self.model = Dinov2Model.from_pretrained(None, config=config, state_dict=weights)
        # They are resampled for each size of picture, and not fine-tuned.
        self.model.embeddings.position_embeddings.requires_grad_(False)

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
