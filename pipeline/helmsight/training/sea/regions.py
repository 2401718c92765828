"""Land, water and sky, for labels that may say only "not water"."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from helmsight.core.arrays import Array
from helmsight.core.records import maps

LAND, WATER, SKY = maps.OBSTACLE, maps.WATER, maps.SKY
NOT_WATER, UNKNOWN = 3, maps.UNKNOWN


def region_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy along axis 1, averaged over all places. Of three classes, NOT_WATER is two."""
    classes = logits.log_softmax(1)
    if logits.shape[1] == NOT_WATER:
        classes = torch.cat([classes, torch.logaddexp(classes[:, :1], classes[:, 2:])], 1)
    return functional.nll_loss(classes, targets, ignore_index=UNKNOWN, reduction="none").mean()


def possible_line(regions: Array, slack_px: int = 7) -> Array:
    """Where a mask leaves room for the sea-line: water may be below, and something else above."""
    kernel = np.ones((slack_px, 1), np.uint8)
    wet = ((regions == WATER) | (regions == UNKNOWN)).astype(np.uint8)
    dry = (regions != WATER).astype(np.uint8)
    wet_below = cv2.dilate(wet, kernel, anchor=(0, 0))
    return cv2.bitwise_and(wet_below, cv2.dilate(dry, kernel, anchor=(0, slack_px - 1)))
