"""Counting what comes of spoiled dials."""

from collections import Counter
from collections.abc import Mapping, Sequence

from helmsight import GaugeReader
from helmsight.core.engine import OpenEngine
from helmsight.core.records.gauge import GaugeReading
from helmsight.core.units import parse_unit
from helmsight.evaluation.figures import Figures, Tally, VideoTally, share
from helmsight.evaluation.hazard_videos import play, watch
from helmsight.evaluation.hazards import CLEAR, HAZARDS, SWAPPED, LabelledDial, spoiled_photos
from helmsight.evaluation.spoilers import Target

Dials = Sequence[tuple[LabelledDial, Target]]

_MISTAKEN_UNITS = ("bar", "psi", "C", "F", "A", "mA", "V", "kV")
_MISTAKEN_S = 2


def score_photos(reader: GaugeReader, dials: Dials) -> dict[str, Figures]:
    """With nothing given, another dial is no hazard, and an inner ring is not what is read."""
    unaided: dict[str, Counter[str]] = {name: Counter() for name in HAZARDS if name != SWAPPED}
    given: dict[str, Counter[str]] = {name: Counter() for name in HAZARDS}
    for photo in spoiled_photos(dials):
        given[photo.hazard][photo.outcome(photo.read_given(reader))] += 1
        if photo.hazard in unaided and not photo.dial.label.inner_ring:
            unaided[photo.hazard][photo.outcome(photo.read_unaided(reader), unaided=True)] += 1
    return {
        "photos, nothing given": _tallies(unaided, Tally),
        "photos, given box and range": _tallies(given, Tally),
    }


def score_videos(open_engine: OpenEngine, dials: Dials) -> Figures:
    """A dial that is not right while clear was not learnt, and counts in that row alone."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in HAZARDS}
    for dial in dials:
        for photo in spoiled_photos([dial]):
            seen = watch(photo, open_engine)
            counts[photo.hazard].update(
                [seen.outcome],
                wrong_over_a_second=int(seen.is_lastingly_wrong),
                alarms_cleared=int(seen.alarm_cleared),
            )
            if photo.hazard == CLEAR and seen.outcome != "right":
                break
    return _tallies(counts, VideoTally)


def score_mistaken_units(reader: GaugeReader, open_engine: OpenEngine, dials: Dials) -> Figures:
    """Clear dials that give a value, though the unit given with their range is not theirs."""
    accepted: dict[str, list[bool]] = {}
    for photo in spoiled_photos(dials, [CLEAR]):
        if (own := parse_unit(photo.dial.label.unit)) is None:
            continue
        others = [unit for unit in map(parse_unit, _MISTAKEN_UNITS) if unit and unit != own]
        for kind, is_same in (("another", False), ("the same", True)):
            for unit in [x.name for x in others if (x.quantity == own.quantity) == is_same][:1]:
                frames = play(photo.dial, [(photo.image, _MISTAKEN_S)], open_engine, unit)
                video = [x for frame in frames for x in frame if isinstance(x, GaugeReading)]
                for medium, seen in (("photo", [photo.read_given(reader, unit)]), ("video", video)):
                    row = accepted.setdefault(f"{medium}, of {kind} quantity", [])
                    row.append(any(reading.value is not None for reading in seen))
    return {name: share(cases) for name, cases in accepted.items()}


def _tallies(counts: Mapping[str, Counter[str]], kind: type[Tally]) -> Figures:
    spoiled: Counter[str] = sum((x for name, x in counts.items() if name != CLEAR), Counter())
    return {name: kind(**x) for name, x in {**counts, "all spoiled": spoiled}.items()}
