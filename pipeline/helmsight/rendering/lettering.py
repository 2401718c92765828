"""Text as small opacity pictures, in whatever typefaces the machine has."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from helmsight.core.arrays import Array

BUILT_IN = ""
"""Pillow's own typeface, which every installation has."""

_SIZE_PX = 36
_UNLIKE_DIALS = ("symbol", "d050", "z003", "math", "hairline", "thin", "extralight", "emoji")


@cache
def installed_fonts() -> tuple[str, ...]:
    """The built-in typeface, and the system's. Slanted ones are rare on dials, so few are kept."""
    paths = sorted(Path("/usr/share/fonts").rglob("*.[ot]t[fc]"))
    usable = [str(p) for p in paths if not any(w in p.name.lower() for w in _UNLIKE_DIALS)]
    slanted = [p for p in usable if "italic" in p.lower() or "oblique" in p.lower()]
    return (BUILT_IN, *(p for p in usable if p not in slanted), *slanted[::5])


def chinese_font() -> str | None:
    return next((p for p in installed_fonts() if "wqy" in p or "CJK" in p), None)


@cache
def _typeface(font: str) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.truetype(font, _SIZE_PX) if font else ImageFont.load_default(_SIZE_PX)


@lru_cache(maxsize=50_000)
def _glyph(character: str, font: str) -> Array:
    """One character, cut to its ink across and to the digits' height plus a margin down."""
    face = _typeface(font)
    _, top, _, bottom = face.getbbox("0")
    margin = (bottom - top) / 4
    sheet = Image.new("L", (2 * _SIZE_PX, round(bottom - top + 2 * margin)))
    ImageDraw.Draw(sheet).text((6, margin - top), character, 255, face)
    pixels = np.asarray(sheet)
    inked = np.flatnonzero(pixels.any(0))
    return pixels[:, inked[0] : inked[-1] + 1].copy() if len(inked) else pixels[:, :8]


@lru_cache(maxsize=256)
def letter(text: str, font: str, spacing_px: int) -> Array:
    """uint8 opacity, which is shared. Digits fill the middle two thirds of its height."""
    glyphs = [_glyph(character, font) for character in text]
    gap = np.zeros((len(glyphs[0]), spacing_px), np.uint8)
    return np.concatenate([gap, *(part for glyph in glyphs for part in (glyph, gap))], 1)
