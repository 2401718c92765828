"""The dial finder: a heat map of centres, and a box at each (Zhou et al., "Objects as Points")."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from helmsight.perception.gauge.geometry.finder import SIZE_UNIT_PX, STRIDE
from helmsight.training.gauge.scenes import FinderRecipe, PanelMaker
from helmsight.training.layers import conv_block, planes, upsampled
from helmsight.training.losses import quality_focal
from helmsight.training.mobilenet import MobileNetTrunk
from helmsight.training.task import Batch, Network, Sample, TrainingTask


class FinderNet(Network):
    output_names = ("heat", "boxes")

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.input_shape = (1, height, width, 3)
        self.trunk = MobileNetTrunk()
        self.down = conv_block(96, 64, stride=2)
        self.wide = nn.ModuleList(conv_block(64, 64, dilation=rate) for rate in (1, 2, 3))
        self.skip16 = conv_block(96, 64, 1)
        self.merge16 = nn.Sequential(conv_block(64, 48), conv_block(48, 32, 1, relu=False))
        self.skip8 = conv_block(64, 32, 1)
        self.head = nn.Sequential(conv_block(32, 32), nn.Conv2d(32, 5, 1))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        _, middle, coarse = self.trunk(planes(image))
        features = self.down(coarse)
        for block in self.wide:
            features = features + block(features)
        features = self.merge16(upsampled(features) + self.skip16(coarse))
        maps = self.head(upsampled(features) + self.skip8(middle))
        return maps[:, :1] - 4.0, maps[:, 1:]

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        heat, boxes = self(image)
        return heat.sigmoid(), boxes


class FinderTask(TrainingTask[FinderRecipe]):
    """Trains on squares of the input's height."""

    recipe_type = FinderRecipe

    def __init__(self, recipe: FinderRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.scenes = PanelMaker(data, recipe)

    @staticmethod
    def build(recipe: FinderRecipe) -> Network:
        return FinderNet(recipe.height, recipe.width)

    def sample(self, rng: Generator, index: int) -> Sample:
        image, found = self.scenes.make(rng, index)
        cells = (np.arange(len(image) // STRIDE) + 0.5) * STRIDE
        grid = np.stack(np.meshgrid(cells, cells))
        heat, weight = np.zeros((2, 1, *grid.shape[1:]), np.float32)
        boxes = np.zeros((4, *grid.shape[1:]), np.float32)
        for box in found[..., None, None]:
            size, offset = box[2:] - box[:2], (box[:2] + box[2:]) / 2 - grid
            blob = np.exp(-0.5 * np.square(offset / (3.5 + 0.06 * size)).sum(0))
            blob /= blob.max()
            own = (blob > heat[0]) & (blob > 0.05)
            boxes[:2, own] = (4 * offset / size)[:, own]
            boxes[2:, own] = np.log(size / SIZE_UNIT_PX)[..., 0]
            # Each dial counts alike, whatever its size.
            heat[0, own], weight[0, own] = blob[own], blob[own] / blob.sum()
        return {"image": image, "heat": heat, "weight": weight, "boxes": boxes}

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        heat, boxes = outputs
        target, weight = batch["heat"], batch["weight"]
        balance = (4 * weight / target.clamp(min=0.05)).sqrt().where(target > 0, 1)
        error = functional.l1_loss(boxes, batch["boxes"], reduction="none")
        dials = weight.sum() + 1
        return {
            "heat": (quality_focal(heat, target) * balance).sum() / dials,
            "boxes": 1.5 * (error * weight).sum() / dials,
        }
