"""Dials as the nets would give them: numerals and words whose readings and places are known."""

from types import SimpleNamespace

import numpy as np

from helmsight.calibration.dial import DialSetup
from helmsight.perception.gauge.geometry.ends import Ends
from helmsight.perception.gauge.geometry.face import Face
from helmsight.perception.gauge.scale.survey import Survey
from helmsight.perception.gauge.text.recogniser import Printed

FACE = Face(np.array([100.0, 100.0]), np.eye(2) / 90, np.zeros(2), 0)
START, SWEEP = np.radians([-135, 270])
BOX = (0, 0, 200, 200)
SMUDGE = {"?": 0.2, "XI": 0.1, "K100": 0.05}
"""A short word that cannot be made out."""


class Maps:
    """As much of `DialMaps` as a survey looks at."""

    face = FACE

    def __init__(self, numerals, is_closed):
        self.ends = Ends(0, 2 * np.pi) if is_closed else Ends(START, SWEEP, 0.9, 0.9)
        places = np.reshape([x.centre for x in numerals], (-1, 2))
        angles, radii = FACE.polar(places)
        self.majors = FACE.pixels(angles, radii + 0.2)
        self._is_closed = is_closed

    def seen_share(self, first_rad, last_rad):
        """It is asked only about the gap between the ends."""
        return 1.0 if self._is_closed else 0.0

    def redness(self, text):
        return 0.0


def printed(text, centre, is_numeral):
    readings = {text: 0.95} if isinstance(text, str) else text
    width = 6 * max(map(len, readings))
    return Printed(readings, np.array([centre, (width, 0), (0, 9)]), is_numeral)


def ring(texts, radius=0.75, start=START, sweep=SWEEP, shares=None):
    """Numerals, evenly spaced unless their shares are given. Those given as _ are unread."""
    texts = texts.split() if isinstance(texts, str) else texts
    shares = np.linspace(0, 1, len(texts)) if shares is None else np.array(shares)
    places = FACE.pixels(start + sweep * shares, radius)
    return [printed(x, place, True) for x, place in zip(texts, places, strict=True) if x != "_"]


def layout(numerals, *words, is_closed=False, box=BOX, **given):
    texts = [printed(text, (100, 125 + 30 * n), False) for n, text in enumerate(words)]
    lettering = SimpleNamespace(numerals=numerals, words=texts, words_closely=texts)
    survey = Survey(Maps(numerals, is_closed), lettering)
    return survey.layout(DialSetup(box=box, **given))


def reading(numerals, place, *words, is_closed=False, box=BOX, **given):
    """With the needle at that share of the sweep."""
    seen = layout(numerals, *words, is_closed=is_closed, box=box, **given)
    angle = seen.ends.start + place * seen.ends.sweep
    return seen.read(DialSetup(box=box, **given), BOX, np.eye(2, 3), angle, 0.008)
