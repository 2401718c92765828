"""What a stage of the pipeline is."""

from collections.abc import Sequence
from typing import ClassVar

from helmsight.core.records.base import Record
from helmsight.core.samples import Sample, Tick


class Stage:
    """Each method returns the records that follow. Every stage then sees those too."""

    makes: ClassVar[tuple[type[Record], ...]]

    def on_record(self, record: Record, clock_s: float) -> Sequence[Record]:
        return ()

    def on_sample(self, sample: Sample) -> Sequence[Record]:
        return ()

    def on_tick(self, tick: Tick) -> Sequence[Record]:
        return ()
