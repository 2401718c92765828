"""Coarse land, water and sky masks, and rough lines, for the photos that have none.

A small classifier on a large frozen network's features learns the labelled masks, and its
confident answers fill in the rest. They are model-labelled and serve only for training.
"""

import hashlib
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from numpy.polynomial import polynomial
from torch import Tensor, nn
from tqdm import tqdm

from helmsight.core.arrays import Array
from helmsight.core.paths import cache_folder
from helmsight.perception.sealine.fitting import parabolas, powers
from helmsight.training.dinov2 import Dinov2
from helmsight.training.hardware import autocast, best_device
from helmsight.training.layers import planes
from helmsight.training.sea.regions import LAND, NOT_WATER, UNKNOWN, WATER, region_loss
from helmsight.training.sea.view import Column, Photo

_CONFIDENT = 0.85
_STEPS = 1500
_LINE_SHARE = 0.55
_SHORE_PX = 8


def fill_regions(photos: Sequence[Photo], repository: str) -> None:
    for photo, odds in zip(photos, _cached_odds(photos, repository), strict=True):
        view = photo.view
        odds = cv2.resize(odds.astype(np.float32), view.regions.shape[::-1])
        guess = np.where(odds[..., WATER] < 1 - _CONFIDENT, NOT_WATER, UNKNOWN).astype(np.uint8)
        guess = np.where(odds.max(2) > _CONFIDENT, odds.argmax(2), guess)
        dry = (view.regions == NOT_WATER) & (guess != WATER) & (guess != UNKNOWN)
        view.regions[:] = np.where((view.regions == UNKNOWN) | dry, guess, view.regions)
        if photo.label.kind == "mask_only" and photo.label.mask is None:
            _add_rough_line(photo, odds[..., WATER])
        if photo.label.kind in ("mixed", "mask_only") and photo.has_line():
            depth = view.depth()
            ashore = ((view.regions == LAND) & (depth < 0) & (depth > -_SHORE_PX)).sum(0) > 2
            view.open_sea[ashore & (view.open_sea < 0)] = 0


def _add_rough_line(photo: Photo, water: Array) -> None:
    """The top of the water, where most of it follows one gentle curve."""
    height, width = water.shape
    top = (water > 0.5).argmax(0) - 0.5
    columns = np.flatnonzero((top > 0.04 * height) & ((water > 0.95).mean(0) > 0.06))
    if len(columns) < _LINE_SHARE * width:
        return
    basis = powers(columns / (width / 2) - 1)
    curves = parabolas(basis, top[None, columns])
    curves = curves[np.abs(curves[:, 2]) < 0.06 * height]
    below = (curves @ basis.T - top[columns]) / height
    # A curve with water well above it is the waterline of a near hull.
    near = np.abs(below[(below > 0.03).mean(1) < 0.04]) < 0.015
    if near.sum(1).max(initial=0) < _LINE_SHARE * width:
        return
    columns = columns[near[near.sum(1).argmax()]]
    degree = 2 if np.ptp(columns) > 0.8 * width else 1
    photo.trend = polynomial.polyfit(columns, top[columns], degree)
    photo.view.row = polynomial.polyval(np.arange(width), photo.trend)
    photo.view.state[:] = Column.UNSURE
    photo.view.state[columns] = Column.ROUGH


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
    device = best_device()
    network = Dinov2(repository).to(device)
    features, classes = [], []
    for photo in tqdm(photos, desc="teacher", disable=None):
        cells = 14 if photo.label.mask or max(photo.view.regions.shape) < 200 else 20
        with torch.no_grad(), autocast(device):
            pixels = planes(torch.from_numpy(photo.view.image[None]).to(device))
            tapped = torch.cat(network(pixels, (cells, cells))[1:], 1)
        features.append(tapped[0].permute(1, 2, 0).half().cpu())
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
