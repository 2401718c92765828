"""The default sea-line model: a small encoder-decoder that sees the whole scene."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from helmsight.training.layers import conv_block, planes, upsampled
from helmsight.training.mobilenet import MobileNetTrunk
from helmsight.training.recipe import WithTrunk
from helmsight.training.sea.regions import possible_line, region_loss
from helmsight.training.sea.scenes import SceneMaker, SeaRecipe
from helmsight.training.sea.view import Column
from helmsight.training.task import Batch, Network, Sample, TrainingTask

STRIDE = 4


class ContextNet(Network):
    """Gives a softmax down each fourth column, with a last class for "not in this column"."""

    output_names = ("line", "open_sea")

    def __init__(self, height: int, width: int) -> None:
        super().__init__()
        self.input_shape = (1, height, width, 3)
        self.trunk = MobileNetTrunk()
        self.scene = nn.Sequential(nn.Conv2d(96, 96, 1), nn.ReLU(), nn.Conv2d(96, 96, 1))
        self.narrow16 = conv_block(96, 48, 1)
        self.across = nn.Conv2d(48, 48, (1, 7), padding=(0, 3))
        self.down = nn.Conv2d(48, 48, (7, 1), padding=(3, 0))
        self.skip8 = conv_block(64, 48, 1)
        self.merge8 = conv_block(48, 32)
        self.narrow8 = conv_block(32, 16, 1)
        self.skip4 = conv_block(32, 16, 1)
        self.merge4 = conv_block(16, 16)
        self.line = nn.Conv2d(16, STRIDE, 3, padding=1)
        self.regions = nn.Conv2d(32, 4, 1)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Line logits (batch, height, width / 4); land, water, sky and open-sea logits at 1/8."""
        fine, middle, coarse = self.trunk(planes(image))
        coarse = self.narrow16(coarse + self.scene(coarse.mean((2, 3), keepdim=True)))
        coarse = coarse + self.down(self.across(coarse).relu())
        middle = self.merge8(upsampled(coarse) + self.skip8(middle))
        fine = self.merge4(upsampled(self.narrow8(middle)) + self.skip4(fine))
        rows = self.line(fine).permute(0, 2, 1, 3).flatten(1, 2)
        return rows - 4.0, self.regions(middle)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        rows, regions = self(image)
        return _with_absent(rows).softmax(1)[:, :-1], regions[:, 3].sigmoid()


def _with_absent(rows: Tensor) -> Tensor:
    return torch.cat([rows, torch.zeros_like(rows[:, :1])], 1)


class ContextRecipe(SeaRecipe, WithTrunk):
    pass


class ContextTask(TrainingTask[ContextRecipe]):
    recipe_type = ContextRecipe

    def __init__(self, recipe: ContextRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.scenes = SceneMaker(data, recipe)

    @staticmethod
    def build(recipe: ContextRecipe) -> Network:
        return ContextNet(recipe.height, recipe.width)

    def sample(self, rng: Generator, index: int) -> Sample:
        view = self.scenes.make(rng)
        return {
            "image": view.image,
            "row": view.row.reshape(-1, STRIDE).mean(1).astype(np.float32),
            "state": view.state[STRIDE // 2 :: STRIDE].copy(),
            "open_sea": view.open_sea[STRIDE // 2 :: STRIDE].astype(np.float32),
            "possible": possible_line(view.regions[:, STRIDE // 2 :: STRIDE]),
            "regions": view.regions[4::8, 4::8].astype(np.int64),
        }

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        rows, regions = outputs
        state = batch["state"]
        log_chance = _with_absent(rows).log_softmax(1)
        present, absent = log_chance[:, :-1], log_chance[:, -1]
        offset = torch.arange(rows.shape[1], device=rows.device)[:, None] - batch["row"][:, None]
        target = (-0.5 * (offset / 0.7) ** 2).softmax(1)
        seen = -(target * present).sum(1)
        # Any other column may be empty or hold the line where its labels allow, but nowhere else.
        unsure, rough = state == Column.UNSURE.value, state == Column.ROUGH.value
        barred = torch.where((unsure | rough)[:, None], offset.abs() > 4, batch["possible"] == 0)
        allowed = (present - 30.0 * barred).logsumexp(1)
        line = (
            seen * (state == Column.SEEN.value)
            - allowed * rough
            - absent * (state == Column.ABSENT.value)
            - torch.logaddexp(absent, allowed) * (unsure | (state == Column.UNLABELLED.value))
        )

        open_sea = functional.interpolate(regions[:, 3:], rows.shape[1:], mode="bilinear")[:, 0]
        on_line = (open_sea * (-0.5 * (offset / 2) ** 2).softmax(1)).sum(1)
        known = (batch["open_sea"] >= 0) & (rough | (state == Column.SEEN.value))
        kind = functional.binary_cross_entropy_with_logits(
            on_line, batch["open_sea"].clamp(0.01, 0.99), reduction="none"
        )

        area = region_loss(regions[:, :3], batch["regions"])
        return {"line": line.mean(), "kind": 2.0 * (kind * known).mean(), "regions": area}
