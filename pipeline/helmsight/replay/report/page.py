"""A voyage's log as one HTML page that needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from helmsight.core.paths import write_text
from helmsight.core.records.attitude import SeaLine
from helmsight.replay.report.log import Subject, TimeSeries, VoyageLog
from helmsight.replay.report.motion import Rolling, reference_at, rolling
from helmsight.replay.report.plot import Gap, Plot, plot

_MOST_GAPS_LISTED = 12
_AXES = ("Roll, starboard down", "Pitch, bow up")


@dataclass
class _Section:
    heading: str
    statuses: dict[str, int]
    gaps: list[Gap]
    plots: list[tuple[str | None, Plot | None]] = field(default_factory=list)
    is_attitude: bool = False
    rolling: Rolling | None = None
    errors: list[tuple[str, float, float, float, int]] = field(default_factory=list)
    """Against the IMU, for each axis: the mean, the RMS, the 95th percentile and the count."""


def write_report(path: Path, title: str, log: VoyageLog, problems: Sequence[str]) -> None:
    log.finish()
    templates = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["base64"] = lambda data: b64encode(data).decode()
    sections = [_section(subject, series, log) for subject, series in log.series.items()]
    sections.sort(key=lambda section: not section.is_attitude)
    page = templates.get_template("page.html").render(
        title=title, log=log, problems=problems, sections=sections, has_imu=bool(log.imu().size)
    )
    write_text(path, page)


def _section(subject: Subject, series: TimeSeries, log: VoyageLog) -> _Section:
    elapsed_s, times_s, codes, *values = series.columns()
    counts = np.bincount(codes.astype(int), minlength=len(series.statuses)).tolist()
    statuses = {status.words: count for status, count in zip(series.statuses, counts, strict=True)}
    gaps, span_s = _gaps(series), max(log.elapsed_s, elapsed_s.max())
    longest = sorted(gaps, key=lambda gap: gap.start_s - gap.end_s)[:_MOST_GAPS_LISTED]
    section = _Section(str(subject), statuses, sorted(longest))
    if subject.type != SeaLine.type:
        for key, unit, own in zip(series.keys, series.units, values, strict=True):
            name = key.replace("_", " ").capitalize()
            caption = f"{name} ({unit})" if unit else name
            section.plots.append((caption, plot(elapsed_s, [own], gaps, span_s)))
        return section
    section.heading, section.is_attitude = f"Attitude from {subject.source}", True
    section.rolling = rolling(elapsed_s, values[0])
    imu_s, *imu = log.imu()
    for name, own, sensed in zip(_AXES, values, imu, strict=True):
        reference = reference_at(times_s, imu_s, sensed)
        caption = f"{name} (degrees); the IMU in orange" if len(imu_s) else f"{name} (degrees)"
        section.plots.append((caption, plot(elapsed_s, [own, reference], gaps, span_s)))
        error = own - reference
        if len(error := error[np.isfinite(error)]):
            rms, worst = np.sqrt(np.square(error).mean()), np.percentile(abs(error), 95)
            section.errors.append((name, error.mean(), rms, worst, len(error)))
    return section


def _gaps(series: TimeSeries) -> list[Gap]:
    elapsed_s, _, codes, *_ = series.columns()
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    ends = np.append(starts[1:], len(codes) - 1)
    return [
        Gap(elapsed_s[start], elapsed_s[end], series.statuses[int(codes[start])].words)
        for start, end in zip(starts, ends, strict=True)
        if codes[start]
    ]
