"""A dial that has contradicted its settings, and must be read to agree with them."""

from collections import Counter

from helmsight.calibration.dial import DialSetup
from helmsight.core.arrays import Box, Image
from helmsight.core.status import Status
from helmsight.core.units import parse_unit
from helmsight.perception.gauge.geometry.faults import diagnose
from helmsight.perception.gauge.reader import DialAnalysis, DialReader
from helmsight.perception.gauge.readout import reading_of
from helmsight.perception.gauge.video.learning import tens_between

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
        elif analysis.layout and analysis.layout.scale:
            for fault in [fault for fault, count in self._counts.items() if count >= _ENOUGH]:
                if not self._is_refuted(fault, image, box):
                    return DialAnalysis(reading_of(self._dial, box, fault))
                del self._counts[fault]
        return analysis

    def _is_refuted(self, fault: Status, image: Image, box: Box) -> bool:
        """By what the dial says with nothing given."""
        dial, own = self._dial, self._reader.analyse(image, box, DialSetup()).layout
        scales = [scale for scale in ((own.scale, *own.others) if own else ()) if scale]
        if fault == Status.RANGE_MISMATCH and dial.min is not None and dial.max is not None:
            ends = dial.min, dial.max
            return any(tens_between((x.low, x.high), ends) is not None for x in scales)
        return any(x.unit and parse_unit(x.unit) == parse_unit(dial.unit) for x in scales)
