"""Coarse land, water and sky masks for the photos that have none.

A small classifier on a large frozen network's features learns the labelled masks, and its
confident answers fill in the rest. They are model-labelled and serve only for training.
"""

import hashlib
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from helmsight.core.arrays import Array
from helmsight.core.paths import cache_folder
from helmsight.training.dinov2 import Dinov2
from helmsight.training.sea.regions import LAND, NOT_WATER, UNKNOWN, WATER, region_loss
from helmsight.training.sea.view import Photo

_CONFIDENT = 0.85
_STEPS = 1500


def fill_regions(photos: Sequence[Photo], repository: str) -> None:
    for photo, odds in zip(photos, _cached_odds(photos, repository), strict=True):
        view = photo.view
        odds = cv2.resize(odds.astype(np.float32), view.regions.shape[::-1])
        guess = np.where(odds[..., WATER] < 1 - _CONFIDENT, NOT_WATER, UNKNOWN).astype(np.uint8)
        guess = np.where(odds.max(2) > _CONFIDENT, odds.argmax(2), guess)
        dry = (view.regions == NOT_WATER) & (guess != WATER) & (guess != UNKNOWN)
        view.regions[:] = np.where((view.regions == UNKNOWN) | dry, guess, view.regions)
        if photo.label.kind == "mixed":
            depth = view.depth()
            ashore = ((view.regions == LAND) & (depth < 0) & (depth > -6)).sum(0) > 2
            view.open_sea[ashore & (view.open_sea < 0)] = 0


def _cached_odds(photos: Sequence[Photo], repository: str) -> list[Array]:
    digest = hashlib.sha256(repository.encode())
    for photo in photos:
        digest.update(photo.view.image.tobytes() + photo.view.regions.tobytes())
    path = cache_folder("teacher") / f"{digest.hexdigest()[:16]}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path.with_suffix(".partial.npz"), *_odds(photos, repository))
        path.with_suffix(".partial.npz").replace(path)
    with np.load(path) as saved:
        return list(saved.values())


def _odds(photos: Sequence[Photo], repository: str) -> list[Array]:
    """For each photo, the three classes' chances on a coarse grid."""
    network = Dinov2(repository)
    features, classes = [], []
    for photo in tqdm(photos, desc="teacher", disable=None):
        cells = 14 if photo.label.mask or max(photo.view.regions.shape) < 200 else 20
        features.append(network.features(photo.view.image, cells))
        regions = cv2.resize(
            photo.view.regions, (cells, cells), interpolation=cv2.INTER_NEAREST_EXACT
        )
        classes.append(torch.from_numpy(regions).flatten())
    targets = torch.cat(classes).long()
    known = targets != UNKNOWN
    classifier = _fit(torch.cat([f.flatten(0, 1) for f in features])[known], targets[known])
    with torch.no_grad():
        return [classifier(cells.float()).softmax(2).half().numpy() for cells in features]


def _fit(features: Tensor, targets: Tensor) -> nn.Module:
    torch.manual_seed(0)
    classifier = nn.Sequential(
        nn.Dropout(0.2), nn.Linear(features.shape[1], 64), nn.GELU(), nn.Linear(64, 3)
    )
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=_STEPS)
    for _ in range(_STEPS):
        chosen = torch.randint(len(targets), (512,))
        optimiser.zero_grad()
        torch.autograd.backward(region_loss(classifier(features[chosen].float()), targets[chosen]))
        optimiser.step()
        schedule.step()
    return classifier.eval()
