"""The five-layer residual regression net of Qiu, Du, Ma, Guo and Lü."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from helmsight.training.layers import planes
from helmsight.training.sea.scenes import SceneMaker, SeaRecipe
from helmsight.training.sea.view import Column
from helmsight.training.task import Batch, Network, Sample, TrainingTask

# The net sees 11x11 pixels, so a patch teaches it what a whole image would, for less.
PATCH = 48


class PaperNet(Network):
    """Predicts the image with its sea-line painted white, minus the image."""

    output_names = ("line",)

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.input_shape = (1, height, width, 3)
        self.layers = nn.Sequential()
        for inputs in (3, 64, 64, 64):
            self.layers.extend([nn.Conv2d(inputs, 64, 3, padding=1), nn.ReLU(inplace=True)])
        self.layers.append(nn.Conv2d(64, 3, 3, padding=1))

    def forward(self, image: Tensor) -> tuple[Tensor]:
        return (self.layers(planes(image)),)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return (self(image)[0].mean(1).clamp(0, 1),)


class PaperTask(TrainingTask[SeaRecipe]):
    recipe_type = SeaRecipe

    def __init__(self, recipe: SeaRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.scenes = SceneMaker(data, recipe)

    @staticmethod
    def build(recipe: SeaRecipe) -> Network:
        return PaperNet(recipe.height, recipe.width)

    def sample(self, rng: Generator, index: int) -> Sample:
        view = self.scenes.make(rng)
        seen = view.state == Column.SEEN
        painted = (np.abs(view.depth()) <= 1.5) & seen
        top, left = rng.integers(0, np.subtract(painted.shape, PATCH) + 1)
        if seen[left + PATCH // 2] and rng.random() < 0.6:
            top = view.row[left + PATCH // 2] - rng.uniform(0.2, 0.8) * PATCH
            top = int(np.clip(top, 0, len(painted) - PATCH))
        patch = np.s_[top : top + PATCH, left : left + PATCH]
        image = view.image[patch].copy()
        residual = (1 - image / np.float32(255)) * painted[patch][..., None]
        return {"image": image, "residual": residual.transpose(2, 0, 1).copy()}

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        return {"residual": 100 * (outputs[0] - batch["residual"]).square().mean()}
