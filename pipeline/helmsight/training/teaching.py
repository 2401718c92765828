"""Distillation: a large network learns the labels, and then labels each view for a small one.

A few hundred labelled photos are too few for a small network to generalise from. The teacher's
answers on every crop, labelled or not, are many more examples.
"""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from helmsight.training.dinov2 import Dinov2
from helmsight.training.hardware import autocast
from helmsight.training.layers import conv_block, planes
from helmsight.training.mobilenet import MobileNetTrunk
from helmsight.training.recipe import Recipe
from helmsight.training.task import Batch, Network, Task

_CELL_PX = 12  # Of the picture, for each of DINOv2's patches.
_WIDTHS = (128, 96, 64)  # At strides 8, 4 and 2.


class Teacher(Network):
    """DINOv2 for meaning and MobileNet for detail. It gives `maps` logits at half size."""

    def __init__(self, repository: str, maps: int) -> None:
        super().__init__()
        self.dino, self.trunk = Dinov2(repository), MobileNetTrunk()
        self.meaning = conv_block(3 * self.dino.width, _WIDTHS[0], 1)
        self.joins = nn.ModuleList(
            nn.Sequential(conv_block(before + skip, width), conv_block(width, width))
            for before, skip, width in zip(
                (_WIDTHS[0] + 96, *_WIDTHS), (64, 32, 32), _WIDTHS, strict=False
            )
        )
        self.out = nn.Conv2d(_WIDTHS[-1], maps, 1)

    def delicate_parameters(self) -> Iterator[nn.Parameter]:
        return self.dino.parameters()

    def forward(self, image: Tensor) -> tuple[Tensor]:
        pixels = planes(image)
        cells = round(image.shape[1] / _CELL_PX), round(image.shape[2] / _CELL_PX)
        *skips, coarse = self.trunk.stages(pixels)
        parts = [self.meaning(torch.cat(self.dino(pixels, cells), 1)), coarse]
        for join, skip in zip(self.joins, skips[::-1], strict=True):
            with torch.autocast(skip.device.type, enabled=False):  # It would go to float32.
                parts = [functional.interpolate(x, skip.shape[2:], mode="bilinear") for x in parts]
            parts = [join(torch.cat([*parts, skip], 1))]
        return (self.out(parts[0]),)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return self(image)  # type: ignore[no-any-return]


class TaughtTask(Task):
    """With a recipe's `teacher`, it is trained twice: as the teacher's task, and as the pupil's."""

    maps: int
    """How many the teacher gives."""

    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.teacher: Network | None = None
        self.trains_teacher = False

    @abstractmethod
    def pupil(self) -> Network: ...

    @abstractmethod
    def targets(self, batch: Batch, taught: Tensor | None) -> Tensor:
        """What `losses` finds under "targets": from the labels, and the teacher's logits if any."""

    def network(self) -> Network:
        if self.trains_teacher and self.recipe.teacher:
            return Teacher(self.recipe.teacher, self.maps)
        return self.pupil()

    @torch.no_grad()
    def prepared(self, batch: Batch) -> Batch:
        taught, device = None, batch["image"].device
        if self.teacher:
            if next(self.teacher.parameters()).device != device:
                self.teacher.to(device)
            with autocast(device):
                taught = self.teacher(batch["image"])[0].float()
        return batch | {"targets": self.targets(batch, taught)}
