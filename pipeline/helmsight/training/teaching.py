"""Distillation: a large network learns the labels, and then labels each view for a small one.

A few hundred labelled photos are too few for a small network to generalise from. The teacher's
answers on every crop, labelled or not, are many more examples.
"""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.errors import ConfigError
from helmsight.training.checkpoint import OtherNetworkError
from helmsight.training.dinov2 import Dinov2
from helmsight.training.hardware import autocast
from helmsight.training.layers import conv_block, planes
from helmsight.training.loop import train
from helmsight.training.mobilenet import MobileNetTrunk
from helmsight.training.recipe import WithTrunk, WithUnlabelled
from helmsight.training.task import Batch, Network, TrainingTask

_CELL_PX = 12  # Of the picture, for each of DINOv2's patches.
_WIDTHS = (128, 96, 64)  # At strides 8, 4 and 2.
_TEACHER_SETTINGS = {"batch": 24, "learning_rate": 0.0015}


class TaughtRecipe(WithUnlabelled, WithTrunk):
    teacher: str | None = None
    """A DINOv2 to fine-tune: a name on the Hugging Face hub, or a folder."""
    teacher_steps: PositiveInt = 1500


TaughtRecipeT = TypeVar("TaughtRecipeT", bound=TaughtRecipe)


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

    def upgrade(self, saved: dict[str, Any]) -> None:
        """The first release numbered DINOv2's weights, in the order of their file."""
        if "dino.weights.0" not in saved["network"]:
            return
        places = self.dino.places_in_file()
        for weights in (saved["network"], saved["average"]):
            for name, place in places.items():
                weights[f"dino.{name}"] = weights.pop(f"dino.weights.{place}")
        delicate = saved["optimiser"]["param_groups"][-1]
        delicate["params"] = [delicate["params"][place] for place in places.values()]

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


class TaughtTask(TrainingTask[TaughtRecipeT]):
    """With a recipe's `teacher`, it is trained twice: as the teacher's task, and as the pupil's."""

    maps: int
    """How many the teacher gives."""

    def __init__(self, recipe: TaughtRecipeT, data: Path) -> None:
        super().__init__(recipe, data)
        self.teacher: Network | None = None
        self.trains_teacher = False

    @abstractmethod
    def targets(self, batch: Batch, taught: Tensor | None) -> Tensor:
        """What `losses` finds under "targets": from the labels, and the teacher's logits if any."""

    def network(self) -> Network:
        if self.trains_teacher and self.recipe.teacher:
            return Teacher(self.recipe.teacher, self.maps)
        return super().network()

    def train_teacher(self, checkpoint: Path, workers: int) -> Network:
        """From then on the task is the pupil's."""
        recipe = self.recipe
        self.recipe = recipe.model_copy(update=_TEACHER_SETTINGS | {"steps": recipe.teacher_steps})
        self.trains_teacher = True
        try:
            self.teacher = train(self, checkpoint, workers=workers)
        except OtherNetworkError as error:
            raise ConfigError(
                f"{checkpoint} does not fit this teacher: transformers may have renamed its "
                "weights. Delete that file to train it again; the pupil's checkpoint still serves."
            ) from error
        self.recipe, self.trains_teacher = recipe, False
        return self.teacher

    @torch.no_grad()
    def prepared(self, batch: Batch) -> Batch:
        taught, device = None, batch["image"].device
        if self.teacher:
            if next(self.teacher.parameters()).device != device:
                self.teacher.to(device)
            with autocast(device):
                taught = self.teacher(batch["image"])[0].float()
        return batch | {"targets": self.targets(batch, taught)}
