"""Replay gives the records that it gave before."""

import json

import pytest

from voyages import HERE, VOYAGES, replayed

# Rounding differs between processors and library versions. Each of these is a small part of the
# error that the figures allow.
_PIXELS = 1.5
TOLERANCES = {
    "time_s": 1e-5,
    **dict.fromkeys(("roll_deg", "pitch_deg", "roll_sd_deg", "pitch_sd_deg"), 0.02),
    **dict.fromkeys(("roll_rate_deg_s", "pitch_rate_deg_s"), 0.5),
    **dict.fromkeys(("bearing_deg", "width_deg"), 0.3),
    **dict.fromkeys(("fraction", "water", "sky", "strong"), 0.002),
    **dict.fromkeys(("pivot", "tip", "curve"), _PIXELS),
    "box": 4 * _PIXELS,  # An obstacle's is a whole number of the net's cells.
}
SHARE_OF_SPAN = 0.002


def near(name, value, span):
    if isinstance(value, dict):
        return {key: near(key, part, span) for key, part in value.items()}
    if isinstance(value, list):
        return [near(name, part, span) for part in value]
    if isinstance(value, float):
        tolerance = SHARE_OF_SPAN * span if name in ("value", "sd", "spread") else 0
        return pytest.approx(value, abs=TOLERANCES.get(name, tolerance))
    return value


def comparable(line):
    """The curve as its rows at three columns."""
    record = json.loads(line)
    if curve := record.get("curve"):
        record["curve"] = [curve[0] + curve[1] * x + curve[2] * x * x for x in (0, 320, 640)]
    return record


@pytest.mark.parametrize("name", VOYAGES)
def test_a_voyage_gives_its_reference_records(name, tmp_path):
    found = replayed(name, tmp_path).splitlines()
    expected = (HERE / f"{name}.jsonl").read_text().splitlines()
    for now, then in zip(map(comparable, found), map(comparable, expected), strict=True):
        assert now == near("", then, (then.get("max") or 10) - (then.get("min") or 0))
