"""Telling a face from another of the same maker, and not from itself in other conditions."""

import cv2
import numpy as np
import pytest

from helmsight.perception.panel.face_tracker import FaceTemplate
from helmsight.perception.panel.recognition import is_same_face
from helmsight.perception.panel.window import cut_box
from helmsight.rendering.dial.plain import plain_dial

from panels import DIAL
from support import BOX, photograph

ROWS, COLUMNS = np.mgrid[:400, :400]
GLARE = 400 * np.exp(-((COLUMNS - 260) ** 2 + (ROWS - 140) ** 2) / 55**2)
SPOILS = {
    "night": lambda x: x // 8,
    "glare": lambda x: (x + GLARE[..., None]).clip(0, 255).astype(np.uint8),
    "a hard shadow": lambda x: np.where((ROWS > COLUMNS + 30)[..., None], x // 3, x),
    "a cable": lambda x: cv2.line(x, (60, 100), (350, 260), (20, 20, 20), 9),
    "a rag": lambda x: cv2.circle(x, (130, 150), 80, (90, 120, 150), -1),
    "blur": lambda x: cv2.GaussianBlur(x, (0, 0), 2),
    "a nudge": lambda x: np.roll(x, (7, -9), (0, 1)),
}


def are_same(known, seen):
    template = FaceTemplate(*cut_box(known, BOX, (256, 256), 0), BOX)
    return is_same_face(template, seen, template.to_image)


@pytest.mark.parametrize("spoil", SPOILS)
def test_a_spoiled_face_is_itself_either_way(spoil):
    clear, spoiled = photograph(DIAL, 2), SPOILS[spoil](photograph(DIAL, 8))
    assert are_same(clear, spoiled)
    assert are_same(spoiled, clear)


@pytest.mark.parametrize("numerals", [range(0, 101, 20), range(0, 26, 5), range(0, 17, 4)], ids=str)
def test_other_numerals_make_another_face(numerals):
    assert not are_same(photograph(DIAL, 1), photograph(plain_dial(numerals, "bar"), 1))


def test_a_bare_wall_is_not_the_face():
    assert not are_same(photograph(DIAL, 2), np.full((400, 400, 3), 120, np.uint8))
