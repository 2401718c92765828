"""Inputs for trying a network."""

import cv2
import numpy as np

from helmsight.core.engine import Arrays, Engine


def picture_probes(engine: Engine) -> list[Arrays]:
    """A sea, a dial and a numeral, so that every model's outputs have something in them."""
    _, height, width, channels = engine.image_shape
    sea = np.full((256, 256, 3), (225, 200, 180), np.uint8)
    cv2.fillConvexPoly(sea, np.array([(0, 100), (256, 130), (256, 256), (0, 256)]), (90, 65, 40))
    dial = np.full_like(sea, 225)
    for degrees in range(135, 406, 9):
        cv2.ellipse(dial, (128, 128), (100, 100), 0, degrees, degrees + 1, (20, 20, 20), 3)
    cv2.line(dial, (128, 128), (60, 65), (20, 20, 20), 4)
    digits = np.full((24, 48, 3), 225, np.uint8)
    cv2.putText(digits, "25", (8, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (20, 20, 20), 2)
    grain = np.random.default_rng(0).integers(0, 8, engine.image_shape, np.uint8)
    return [
        {"image": cv2.resize(picture, (width, height))[None, ..., :channels] + grain}
        for picture in (sea, dial, digits)
    ]
