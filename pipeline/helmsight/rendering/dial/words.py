"""What a dial has printed on it besides its scales: units, multipliers, brands and serials."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from helmsight.core.arrays import Array
from helmsight.rendering.dial.marks import Text, polar
from helmsight.rendering.dial.scales import PrintedScale
from helmsight.rendering.lettering import chinese_font

_COMMON_UNITS = "bar bar psi PSI MPa MPa kPa kPa °C °C °C °C °F °F % % V A kV mA rpm RPM kg/cm²"
_RARE_UNITS = """Bar BAR mbar Psi psig PSIG p.s.i. P.S.I. lb/in² Lb/in² lbf/in² KPa Mpa hPa Pa C F
    kgf/cm² Kg/cm2 kg/cm2 inHg in.Hg in_Hg IN_HG mmHg cmHg mmH2O inH2O atm %RH RH% KV mV kA µA Hz
    kW W VOLTS AMPS AMPERES Volts r/min 1/min U/min min-1 R.P.M. km/h Km/h mph MPH knots KNOTS kn
    m/s kg lb lbs N kN l/min L/min GPM m³/h kPaG kPaG KPaG MPaG barg BarG pascals PASCALS °_C °_F
    DC_VOLTS AC_VOLTS DC_AMPERES D.C._AMPS MILLIAMPERES VOLT KILOVOLTS Celsius CELSIUS Fahrenheit
    FAHRENHEIT DEG_C DEG_F PERCENT kp/cm² KPA MPA kPa MPa Pa"""
_MULTIPLIERS = """x10 x100 x100 x1000 x1000 x1000 X1000 X100 X10 \u00d71000 \u00d7100 \u00d710
    x_1000 X_1000 x_100 X_100 x0.1 THOUSANDS HUNDREDS 1000x 100x"""
_OTHERS = """OIL TEMP PRESSURE VAC VACUUM EN 837-1 CL 1.6 2.5 KL.1.6 CE No. MADE IN USA 316 SS GAUGE
    TEMPERATURE WATER FUEL AIR SPEED PRESS Tire HYGROMETER THERMOMETER HUMIDITY AC DC 50Hz 20°C
    MODEL TYPE CLASS USE NO LIQUID ENGINE BOOST TURBO TRIP GB/T 100/5A EN_837-1 EN_13190 316L WSS
    SERIES MAX Pressure Gauge Bimetal CHARGE DISCHARGE BATTERY TACHOMETER HOURS METER Auto Marine
    INSTRUMENTS TUBE SOCKET CL_1.0 1.0 1.5 MC vacuum WINDING RANGE SCALE GERMANY DIESEL LEVEL"""

_Place = tuple[Array, float, float]
"""A centre, a width and a height."""


@dataclass(frozen=True)
class Room:
    """Where words can be seen: inside the outline, and outside each cover. All are polygons."""

    outline: Array
    covers: list[Array]

    def shows(self, word: Text) -> bool:
        reach = polar(word.turn_rad + np.pi / 2, word.width() / 2)
        points = (word.centre + reach * [[-1], [0], [1]]).tolist()
        outline, *covers = (shape.astype(np.float32) for shape in (self.outline, *self.covers))
        return all(
            cv2.pointPolygonTest(outline, point, True) > word.height
            and all(cv2.pointPolygonTest(c, point, True) < -word.height / 2 for c in covers)
            for point in points
        )


def random_words(
    rng: Generator, scales: list[PrintedScale], lettering: Text, fonts: tuple[str, ...], room: Room
) -> list[Text]:
    """Words in plain sight, clear of the numerals and of each other."""
    taken = [(n.centre, n.width(), n.height) for scale in scales for n in scale.numerals]
    words = []
    for slot in range(rng.integers(4, 12)):
        font = lettering.font if rng.random() < 0.6 else fonts[rng.integers(len(fonts))]
        is_unit = slot < len(scales) or rng.random() < 0.25
        line = _unit(rng) if is_unit else _other(rng)
        if not is_unit and rng.random() < 0.12 and (chinese := chinese_font()):
            line, font = [_drawn(rng, 0x4E00, 0x5200, 2, 9)], chinese
        letters = sum(map(len, line))
        tallest = (
            np.exp(rng.uniform(-3.0, -1.1 if letters < 4 else -1.6))
            if is_unit
            else rng.uniform(0.035, 0.15)
        )
        height = min(tallest, rng.uniform(0.7, 1.7) / letters)
        colour = scales[slot % len(scales)].numerals[0].colour
        colour = colour if rng.random() < 0.88 else rng.uniform(0, 255, 3)
        spacing, stretch = int(rng.integers(1, 6)), rng.uniform(0.65, 1.1)
        stretch = lettering.stretch if rng.random() < 0.3 else stretch
        slant = rng.uniform(0.1, 0.35) * (rng.random() < 0.08)
        for _ in range(6 if is_unit else 3):
            centre, turn = _place(rng, scales)
            style = Text("", centre, height, colour, font, turn, stretch, spacing, slant)
            arrange = _stack if len(line) > 1 and rng.random() < 0.35 else _set_line
            placed = arrange(line, style, rng.uniform(0.5, 0.9))
            places = [(word.centre, word.width(), word.height) for word in placed]
            if all(map(room.shows, placed)) and not any(
                _touch(new, old) for new in places for old in taken
            ):
                words += placed
                taken += places
                break
    return words


def _pick(rng: Generator, vocabulary: str) -> str:
    choices = vocabulary.split()
    return choices[rng.integers(len(choices))].replace("_", " ")


def _drawn(rng: Generator, first: int, last: int, least: int, most: int) -> str:
    return "".join(map(chr, rng.integers(first, last, rng.integers(least, most))))


def _unit(rng: Generator) -> list[str]:
    unit = _pick(rng, _COMMON_UNITS if rng.random() < 0.6 else _RARE_UNITS)
    habit = rng.random()
    if habit < 0.19:
        unit = unit if habit < 0.04 else _pick(rng, "rpm RPM RPM r/min 1/min kPa")
        parts = [_pick(rng, _MULTIPLIERS), unit][:: -1 if rng.random() < 0.3 else 1]
        joint = " " if "1/min" in parts else ""
        return [joint.join(parts)] if rng.random() < 0.5 else parts[: rng.integers(1, 3)]
    if habit < 0.25:
        return [_pick(rng, _OTHERS), unit]
    return [f"({unit})"] if habit < 0.27 else [unit]


def _other(rng: Generator) -> list[str]:
    words = []
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3])):
        style = rng.random()
        if style < 0.5:
            word = _drawn(rng, 65, 91, 2, 9)
            words.append(word.title() if style < 0.15 else word.lower() if style < 0.22 else word)
        elif style < 0.68:
            words.append("".join(rng.choice(list("0123456789012345678-./C"), rng.integers(2, 10))))
        else:
            words.append(_pick(rng, _OTHERS))
    return words


def _place(rng: Generator, scales: list[PrintedScale]) -> tuple[Array, float]:
    """A line's centre and its turn."""
    scale = scales[rng.integers(len(scales))]
    ends = scale.angles_rad[[0, -1]]
    wide, place = np.ptp(ends) > 2, rng.random()
    if place < 0.27:
        beyond = rng.choice([-1, 1])
        past = beyond * np.sign(ends[1] - ends[0]) * rng.uniform(0.17, 0.5)
        angle = ends[(beyond + 1) // 2] + past
        radius = np.hypot(*scale.numerals[0].centre) + rng.normal(0, 0.06)
        curved = rng.random() < (0.6 if scale.numerals[0].turn_rad else 0.15)
        upright = angle + np.pi if np.cos(angle) < 0 else angle
        return polar(angle, radius), upright if curved else 0.0
    if not wide and place < 0.75:
        return polar(rng.uniform(ends.min(), ends.max()), rng.uniform(0.3, 0.8)), 0.0
    if not wide and abs(ends.mean()) > 0.5:
        return polar(ends.mean() + rng.normal(0, 0.05), rng.uniform(1.3, 1.45)), 0.0
    return np.array([rng.normal(0, 0.08 if place < 0.85 else 0.3), rng.uniform(-0.6, 0.95)]), 0.0


def _set_line(line: list[str], style: Text, gap: float) -> list[Text]:
    """The words side by side about the style's centre, `gap` of their height apart."""
    widths = np.array([replace(style, text=word).width() + gap * style.height for word in line])
    middles = widths.cumsum() - widths / 2 - widths.sum() / 2
    return [
        replace(style, text=word, centre=style.centre + polar(style.turn_rad + np.pi / 2, middle))
        for word, middle in zip(line, middles, strict=True)
    ]


def _stack(line: list[str], style: Text, gap: float) -> list[Text]:
    """The words one below the other, the longer ones smaller."""
    heights = style.height * 1.3 * np.minimum((4 / np.array(list(map(len, line)))) ** gap, 1)
    pitches = heights * (0.9 + gap)
    middles = pitches.cumsum() - pitches / 2 - pitches.sum() / 2
    return [
        replace(
            style, text=x, height=height, centre=style.centre + polar(style.turn_rad + np.pi, y)
        )
        for x, height, y in zip(line, heights, middles, strict=True)
    ]


def _touch(one: _Place, other: _Place) -> bool:
    return bool((2 * np.abs(one[0] - other[0]) < np.add(one[1:], other[1:]) + 0.02).all())
