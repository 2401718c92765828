"""A dial that has contradicted its settings, and must be read to agree with them."""

from collections import Counter

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Box, Image
from helmsight.core.status import Status
from helmsight.perception.gauge.geometry.faults import diagnose
from helmsight.perception.gauge.reader import DialAnalysis, DialReader
from helmsight.perception.gauge.readout import reading_of
from helmsight.perception.gauge.thresholds import CONFIRMED

MISMATCHES = (Status.UNIT_MISMATCH, Status.RANGE_MISMATCH)
_ENOUGH = 2  # Clear frames. One may be a misreading.


class MismatchWatch:
    def __init__(self, dial: DialSetup, reader: DialReader) -> None:
        self._dial, self._reader = dial, reader
        self._counts: Counter[Status] = Counter()

    def analyse(self, image: Image, box: Box) -> DialAnalysis:
        """As the reader's, but a word that is merely unread does not end a mismatch."""
        analysis = self._reader.analyse(image, box, self._dial)
        status, maps = Status(analysis.reading.status), analysis.maps
        if status in MISMATCHES:
            self._counts[status] += maps is None or diagnose(maps.crop, status) == status
        elif (layout := analysis.layout) and layout.scale:
            refuted = layout.is_unit_read, layout.graduation.score >= CONFIRMED
            for fault, is_refuted in zip(MISMATCHES, refuted, strict=True):
                if is_refuted:
                    del self._counts[fault]
                elif self._counts[fault] >= _ENOUGH:
                    return DialAnalysis(reading_of(self._dial, box, fault))
        return analysis
