"""What the edge net learns from, and by which losses."""

from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import PositiveInt, field_validator
from torch import Tensor
from torch.nn import functional

from helmsight.core.arrays import Array
from helmsight.evaluation.boundaries import boundaries, load_segmented
from helmsight.rendering import optics
from helmsight.sources.images import read_image
from helmsight.training.edges.edge_net import OFFSETS, EdgeNet
from helmsight.training.recipe import WithHead
from helmsight.training.task import Batch, Network, Sample
from helmsight.training.teaching import TaughtRecipe, TaughtTask

# An edge pixel's weight beside another's, for the boundaries and then for each offset. It stands
# for the paper's balancing by the classes' shares, which changes from batch to batch.
_BALANCE = torch.tensor([10.0, 8, 4, 2, 1])[:, None, None]
_SEGMENTATION_WEIGHT = 0.5
_JOINT_BRANCH_WEIGHT = 0.1
_UNLABELLED_SHARE = 0.4


def _balanced(logits: Tensor, shares: Tensor, balance: Tensor) -> Tensor:
    """Cross-entropy with the share of people who mark each pixel."""
    if shares.shape[2:] != logits.shape[2:]:
        shares = functional.interpolate(shares, logits.shape[2:], mode="bilinear")
    return 4 * functional.binary_cross_entropy_with_logits(
        logits, shares.expand_as(logits), pos_weight=balance
    )


def _votes(regions: Array) -> Array:
    """How many people put a boundary at each pixel; then, between pixels at each offset."""
    margin, size = OFFSETS[-1] // 2, regions.shape[1]
    padded = np.pad(regions, ((0, 0), *[(margin, margin)] * 2), "edge")

    def shifted(down: int, across: int) -> Array:
        return padded[:, margin + down :, margin + across :][:, :size, :size]

    marks = [boundaries(regions)]
    for half in (offset // 2 for offset in OFFSETS):
        across = shifted(0, half) != shifted(0, -half)
        marks.append(across | (shifted(half, 0) != shifted(-half, 0)))
    return np.stack([mark.sum(0, np.uint8) for mark in marks])


class EdgeRecipe(TaughtRecipe, WithHead):
    """The head is the semantic fusion."""

    channels: list[PositiveInt] = []
    """Of VGG16's five stages. With none, the trunk is MobileNet."""
    guided: bool = True
    """With the segmentation branch."""
    joint: bool = False
    """Train the fusion in the first phase too, ahead of its branches' own losses."""
    crop: PositiveInt | None = None
    """The side of a sample; 256 if not given."""

    @field_validator("channels")
    @classmethod
    def _five_or_none(cls, channels: list[int]) -> list[int]:
        if len(channels) not in (0, 5):
            raise ValueError("VGG16 has five stages. Give five widths, or none for MobileNet.")
        return channels


class EdgeTask(TaughtTask[EdgeRecipe]):
    maps = 1 + len(OFFSETS)
    recipe_type = EdgeRecipe

    def __init__(self, recipe: EdgeRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.photos = load_segmented(data)
        folders = recipe.unlabelled_images(data).values() if recipe.teacher else []
        self.unlabelled = [[read_image(path) for path in paths] for paths in folders]

    @staticmethod
    def build(recipe: EdgeRecipe) -> Network:
        network = EdgeNet(recipe.height, recipe.width, recipe.channels, guided=recipe.guided)
        return network.only_head(network.head) if recipe.head_only else network

    def sample(self, rng: Generator, index: int) -> Sample:
        photo, size = self.photos[rng.integers(len(self.photos))], self.recipe.crop or 256
        image, zoom = photo.image, np.exp(rng.uniform(-0.45, 0.3))
        if self.teacher:
            zoom = np.exp(rng.uniform(-0.6, 0.5))  # No person's labels hold over so wide a range.
            if self.unlabelled and rng.random() < _UNLABELLED_SHARE:
                folder = self.unlabelled[rng.integers(len(self.unlabelled))]
                image = folder[rng.integers(len(folder))]
        reach = np.array(image.shape[1::-1])
        zoom = max(zoom, 0.8 * size / reach.min())
        turn = rng.uniform(-180, 180) if rng.random() < 0.35 else rng.normal(0, 6)
        margin = np.minimum(0.4 * size / zoom, reach / 2)
        centre = rng.uniform(margin, reach - margin + 1e-6)
        view: Array = cv2.getRotationMatrix2D(centre.tolist(), turn, zoom)
        view[:, 2] -= centre
        view[0] *= rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.08))
        view[:, 2] += size / 2
        if rng.random() < 0.25 and reach.min() >= size:  # Unresampled, so at its sharpest.
            view = np.column_stack([np.eye(2), -rng.integers(reach - size + 1)])

        def warped(picture: Array, flags: int) -> Array:
            return cv2.warpAffine(picture, view, (size, size), None, flags, cv2.BORDER_REFLECT)

        image = warped(image, cv2.INTER_CUBIC if rng.random() < 0.15 else cv2.INTER_LINEAR)
        image = optics.grade(image, rng, 0.8) if rng.random() < 0.6 else image
        if rng.random() < 0.2:
            image = cv2.transform(image, np.eye(3)[rng.permutation(3)])
        if rng.random() < 0.1:
            image = optics.add_noise(image, rng, rng.uniform(2, 20))
        if self.teacher:
            return {"image": image}
        regions = np.stack([warped(own, cv2.INTER_NEAREST) for own in photo.regions])
        people = np.array(len(regions), np.float32)
        return {"image": image, "votes": _votes(regions), "people": people}

    def targets(self, batch: Batch, taught: Tensor | None) -> Tensor:
        if taught is None:
            return batch["votes"] / batch["people"][:, None, None, None]
        return (taught - _BALANCE.log().to(taught.device)).sigmoid()

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        shares = batch["targets"]
        balance = _BALANCE.to(shares.device)

        def edges(logits: Tensor) -> Tensor:
            return _balanced(logits, shares[:, :1], balance[0])

        def regions(logits: Tensor) -> Tensor:
            return _SEGMENTATION_WEIGHT * _balanced(logits, shares[:, 1:], balance[1:])

        if self.trains_teacher:
            return {"edges": edges(outputs[0][:, :1]), "segmentation": regions(outputs[0][:, 1:])}
        branches, fused = outputs
        if self.recipe.head_only:
            return {"fusion": edges(fused)}
        terms = {"sides": edges(branches[:, :6])}
        if self.recipe.guided:
            terms["segmentation"] = regions(branches[:, 6:])
        if not self.recipe.joint:
            return terms
        lesser = {name: _JOINT_BRANCH_WEIGHT * term for name, term in terms.items()}
        return lesser | {"fusion": edges(fused)}
