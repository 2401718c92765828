"""A small CTC recogniser for the numerals of a dial."""

import re
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.arrays import Array
from helmsight.evaluation.datasets import GaugeLabel, load_labels
from helmsight.perception.gauge.numerals import ALPHABET, cut_numeral
from helmsight.rendering.dial.marks import project
from helmsight.training.gauge import shots
from helmsight.training.layers import conv_block, planes
from helmsight.training.recipe import Recipe
from helmsight.training.task import Batch, Network, Sample, Task

DEPLOYED_BATCH = 8
LONGEST = 6
CROPS_PER_DIAL = 40
DIALS_IN_PLAY = 400


class NumeralNet(Network):
    output_names = ("letters",)

    def __init__(self, height: int, width: int, channels: list[int]) -> None:
        super().__init__()
        self.input_shape = (DEPLOYED_BATCH, height, width, 1)
        one, two, three = channels
        self.layers = nn.Sequential(
            conv_block(1, one, 4, stride=2),
            conv_block(one, one),
            conv_block(one, two, stride=2),
            conv_block(two, two),
            nn.Conv2d(two, three, (height // 4, 1), bias=False),
            nn.BatchNorm2d(three),
            nn.ReLU(inplace=True),
            nn.Conv2d(three, three, (1, 5), padding=(0, 2), bias=False),
            nn.BatchNorm2d(three),
            nn.ReLU(inplace=True),
            nn.Conv2d(three, len(ALPHABET), 1),
        )

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Logits (batch, width / 4, len(ALPHABET))."""
        return (self.layers(planes(image))[:, :, 0].transpose(1, 2),)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return (self(image)[0].softmax(2),)


class NumeralTask(Task):
    def __init__(self, recipe: Recipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.backdrops = [x.read() for x in load_labels(data, GaugeLabel) if x.mask is None]
        self._rendered = lru_cache(DIALS_IN_PLAY + 50)(self._render)

    def network(self) -> Network:
        return NumeralNet(self.recipe.height, self.recipe.width, self.recipe.channels)

    def _render(self, number: int) -> tuple[Array, list[tuple[str, Array]], list[Array]]:
        """A grey dial, its numerals with their frames, and frames around things that are not."""
        rng = np.random.default_rng([self.recipe.seed, 1, number])
        shot = shots.random_shot(rng, 512, self.backdrops)
        size = int(rng.integers(230, 420))
        image = cv2.resize(cv2.GaussianBlur(shot.image, (3, 3), 0.6), (size, size))
        grey = cv2.cvtColor(shots.weathered(image, rng, self.backdrops, 0.45), cv2.COLOR_BGR2GRAY)
        view = np.diag([size / 512, size / 512, 1]) @ shot.image_from_plane
        numerals = [(n.text, n.frame(view)) for scale in shot.dial.scales for n in scale.numerals]
        others = [w.frame(view) for w in shot.dial.words if re.search(r"[^\d.\-EFLHC°]", w.text)]
        ticks = project(view, shot.dial.scales[0].majors)
        others.append(np.array([ticks[len(ticks) // 2], *numerals[0][1][1:]]))
        return grey, numerals, others

    def sample(self, rng: Generator, index: int) -> Sample:
        number = index // CROPS_PER_DIAL + int(rng.integers(DIALS_IN_PLAY))
        grey, numerals, others = self._rendered(number)
        text, frame = numerals[rng.integers(len(numerals))]
        choice = rng.random()
        if choice < 0.1 or not ((frame[0] > 0) & (frame[0] < len(grey))).all():
            text, frame = "?", others[rng.integers(len(others))]
        elif choice < 0.16 and not set(text) <= set("0689.,-1H"):
            text, frame = "?", frame * [[1], [-1], [-1]]
        # MacuNet's boxes are square-cornered and a little off in place, size and direction.
        width, height = np.linalg.norm(frame[1:], axis=1) * np.exp(rng.normal(0, 0.11, 2))
        turn = np.arctan2(frame[1, 1], frame[1, 0]) + rng.normal(
            0, 0.3 if rng.random() < 0.2 else 0.1
        )
        cos, sin = np.cos(turn), np.sin(turn)
        centre = frame[0] + rng.normal(0, 0.09 * height, 2)
        rough = np.array([centre, (width * cos, width * sin), (-height * sin, height * cos)])
        codes = [
            ALPHABET.index(character) for character in text.replace(",", ".").lstrip("+")[:LONGEST]
        ]
        return {
            "image": cut_numeral(grey, rough),
            "text": np.array(codes + [0] * (LONGEST - len(codes))),
        }

    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        letters = outputs[0].log_softmax(2).transpose(0, 1)
        lengths = (batch["text"] > 0).sum(1)
        steps = lengths.new_full(lengths.shape, len(letters))
        return {
            "ctc": functional.ctc_loss(letters, batch["text"], steps, lengths, zero_infinity=True)
        }
