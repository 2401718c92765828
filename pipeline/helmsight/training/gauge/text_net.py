"""A small CTC recogniser for the numerals and words of a dial."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from helmsight.core.arrays import Array
from helmsight.perception.gauge.text.recogniser import (
    ALPHABET,
    LEAST_STEPS,
    MOST_STEPS,
    STEP_PX,
    cut_text,
    spelled,
    strips,
)
from helmsight.rendering.dial.marks import Shape, Text, polar, project
from helmsight.training.gauge import shots
from helmsight.training.gauge.photos import DialRecipe
from helmsight.training.layers import conv_block, planes
from helmsight.training.task import Batch, Network, Sample, TrainingTask

LONGEST = 12
_STRIPS_PER_DIAL = 4
_DRAWN_PX = 576
_SAME_UPSIDE_DOWN, _SAME_MIRRORED = "0689.-1HNIXSZO%", "08.-1AHIMOTUVWXY"

_Texts = list[tuple[str, Array]]


class TextNet(Network):
    output_names = ("letters",)

    def __init__(self, height: int, width: int, channels: list[int], context: list[int]) -> None:
        super().__init__()
        self.input_shape = (1, height, width, 1)
        one, two, three = channels
        self.layers = nn.Sequential(
            conv_block(1, one, 4, stride=2),
            conv_block(one, one),
            conv_block(one, two, stride=2),
            conv_block(two, two),
            nn.Conv2d(two, three, (height // 4, 1), bias=False),
            nn.BatchNorm2d(three),
            nn.ReLU(inplace=True),
        )
        self.context = nn.ModuleList(_along(three, dilation) for dilation in context)
        self.letters = nn.Conv2d(three, len(ALPHABET), 1)

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Logits (batch, steps, len(ALPHABET))."""
        features = self.layers(planes(image))
        for block in self.context:
            features = features + block(features)
        return (self.letters(features)[:, :, 0].transpose(1, 2),)

    def deployed(self, image: Tensor) -> tuple[Tensor, ...]:
        return (self(image)[0].softmax(2),)


def _along(channels: int, dilation: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, channels, (1, 3), 1, (0, dilation), (1, dilation), bias=False),
        nn.BatchNorm2d(channels),
        nn.ReLU(inplace=True),
    )


def _blanks(rng: Generator, shot: shots.Shot, view: Array, texts: _Texts) -> list[Array]:
    """Frames around screws, pins, hubs, ticks, the needle and bare face, all clear of any text."""
    shapes = [m.polygons for m in (*shot.dial.under, *shot.dial.over) if isinstance(m, Shape)]
    spots = [
        shape.mean(0) for shape in shapes if shape.ndim == 2 and np.ptp(shape, axis=0).max() < 0.4
    ]
    spots += [*shot.dial.scales[0].majors[[0, -1]], *rng.uniform(-1.2, 1.2, (4, 2))]
    spots.append(polar(shot.needle_rad or 0, rng.uniform(-0.4, 0.9)))
    frames = np.array([frame for _, frame in texts])
    sizes = np.square(frames[:, 1:]).sum(2)
    blanks = []
    for spot in project(view, np.array(spots)):
        within = np.abs(np.einsum("nij,nj->ni", frames[:, 1:], spot - frames[:, 0])) / sizes
        if (within > (0.9, 1.3)).any(1).all():
            down = frames[0, 2] * np.exp(rng.normal(-0.2, 0.35))
            blanks.append(
                np.array([spot, down[::-1] * (1, -1) * rng.choice([0.7, 1, 1.5, 3]), down])
            )
    return blanks


class TextRecipe(DialRecipe):
    channels: Annotated[list[PositiveInt], Field(min_length=3, max_length=3)]
    context: list[PositiveInt] = [1, 1, 2]
    """The dilation of each convolution along the strip."""


class TextTask(TrainingTask[TextRecipe]):
    recipe_type = TextRecipe

    def __init__(self, recipe: TextRecipe, data: Path) -> None:
        super().__init__(recipe, data)
        self.backdrops = shots.load_backdrops(recipe.labels(data))
        self._rendered = lru_cache(1)(self._render)

    @staticmethod
    def build(recipe: TextRecipe) -> Network:
        return TextNet(recipe.height, recipe.width, recipe.channels, recipe.context)

    def _render(self, number: int) -> tuple[Array, _Texts, _Texts, _Texts]:
        """A grey dial; and its numerals, its words and places with no text, with their frames."""
        rng = np.random.default_rng([self.recipe.seed, 1, number])
        shot = shots.random_shot(rng, _DRAWN_PX, self.backdrops)
        size = int(np.exp(rng.uniform(np.log(230), np.log(_DRAWN_PX))))
        image = cv2.resize(cv2.GaussianBlur(shot.image, (3, 3), 220 / size), (size, size))
        view = np.diag([size / _DRAWN_PX, size / _DRAWN_PX, 1]) @ shot.image_from_plane
        hidden = shots.spoil(image, rng, view, shot.needle_rad, self.backdrops, 0.09)
        image = shots.weathered(image, rng, self.backdrops, 0.55) if rng.random() < 0.9 else image
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)

        def labelled(text: Text) -> tuple[str, Array]:
            frame = text.frame(view)
            x, y = frame[0].astype(int)
            shows = 0 < x < size and 0 < y < size and hidden[y, x] < 0.93
            return spelled(text.text)[:LONGEST] if shows else "?", frame

        numerals = [labelled(text) for scale in shot.dial.scales for text in scale.numerals]
        words = list(map(labelled, shot.dial.words))
        blanks = [("?", frame) for frame in _blanks(rng, shot, view, numerals + words)]
        return grey, numerals, [word for word in words if np.hypot(*word[1][2]) > 4.5], blanks

    def _crop(self, rng: Generator, index: int) -> tuple[str, Array]:
        grey, numerals, words, blanks = self._rendered(index // _STRIPS_PER_DIAL)
        texts = (numerals, words, blanks)[np.searchsorted((0.5, 0.88), rng.random())] or numerals
        # The units come first among the words.
        among = min(len(texts), 2) if texts is words and rng.random() < 0.4 else len(texts)
        text, frame = texts[rng.integers(among)]
        if rng.random() < 0.04 and not set(text) <= set(_SAME_UPSIDE_DOWN):
            text, frame = "?", frame * [[1], [-1], [-1]]
        # MacuNet's boxes are square-cornered and a little off in place, size and direction.
        width, height = np.linalg.norm(frame[1:], axis=1) * np.exp(rng.normal(0, (0.08, 0.11)))
        turn = np.arctan2(frame[1, 1], frame[1, 0])
        turn += rng.normal(0, 0.3 if rng.random() < 0.12 else 0.08) * min(1.6 * height / width, 1)
        cos, sin = np.cos(turn), np.sin(turn)
        centre = frame[0] + rng.normal(0, 0.09 * height, 2) + rng.normal(0, 0.03) * frame[1]
        rough = np.array([centre, (width * cos, width * sin), (-height * sin, height * cos)])
        if rng.random() < 0.07:
            rough[rng.choice([1, 1, 2])] *= -1
            text = text if text == text[::-1] and set(text) <= set(_SAME_MIRRORED) else "?"
        return text, cut_text(grey, rough)

    def sample(self, rng: Generator, index: int) -> Sample:
        width = self.recipe.width
        texts: list[str] = []
        crops: list[Array] = []
        while sum(crop.shape[1] for crop in crops) < width:
            text, crop = self._crop(rng, index)
            texts.append(text)
            crops.append(crop)
        strip, places = next(strips(crops, width))
        most = width // (STEP_PX * LEAST_STEPS)
        codes, spans = np.zeros((most, LONGEST), np.int64), np.zeros((most, 2), np.int64)
        for slot, (chosen, place) in enumerate(places.items()):
            codes[slot, : len(texts[chosen])] = list(map(ALPHABET.index, texts[chosen]))
            spans[slot] = place.start, place.stop - place.start
        return {"image": strip, "codes": codes, "spans": spans}

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def losses(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        strip, slot = batch["spans"][..., 1].nonzero(as_tuple=True)
        start, steps = batch["spans"][strip, slot].T
        places = start + torch.arange(MOST_STEPS, device=start.device)[:, None]
        letters = outputs[0].log_softmax(2)[strip, places.clamp(max=outputs[0].shape[1] - 1)]
        codes = batch["codes"][strip, slot]
        loss = functional.ctc_loss(letters, codes, steps, (codes > 0).sum(1), zero_infinity=True)
        return {"ctc": loss}
