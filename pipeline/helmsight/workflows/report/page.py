"""A voyage's log as one HTML page that needs no other file and runs no script."""

import math
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from helmsight.core.arrays import Array
from helmsight.workflows.report.log import Trace, VoyageLog
from helmsight.workflows.report.motion import reference_at, rolling

_WIDTH, _HEIGHT, _LEFT, _BELOW = 900, 170, 56, 22
_MOST_GAPS_LISTED = 12
_STYLE = """
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.45 system-ui, sans-serif;
       color: #1a2229; overflow-wrap: anywhere }
h3 { margin: 1rem 0 0; font-size: 1rem }
svg { width: 100%; font-size: 11px }
path { fill: none; stroke: #0b62a8; stroke-width: 1.4; stroke-linecap: round }
path.second { stroke: #d9730d; stroke-width: 1 }
line { stroke: #dde3e8 }
rect { fill: #f6c9c2 }
td, th { padding: .1rem 1.2rem .1rem 0; text-align: left }
figure { display: inline-block; width: 32%; margin: 0 1% .6rem 0; vertical-align: top }
img { width: 100% }
"""


class _Gap(NamedTuple):
    start_s: float
    end_s: float
    reason: str


def report_page(title: str, log: VoyageLog, problems: Sequence[str]) -> str:
    log.finish()
    overview = f"{log.frames.total()} frames over {log.elapsed_s:.1f} s."
    if log.first_s:
        overview += f" Times count from the first frame, at {log.first_s:.3f} s."
    if log.jumps:
        overview += f" The timestamps jump {log.jumps} times; each jump is drawn as one second."
    parts = [_tag("h1", title), *(_tag("p", text) for text in (overview, *problems))]
    for camera, trace in log.attitudes.items():
        parts += [_tag("h2", f"Attitude from {camera}"), *_attitude(trace, log)]
    for name, trace in log.gauges.items():
        rows = trace.rows()
        heading = f"{name} ({trace.unit})" if trace.unit else name
        parts += [_tag("h2", heading), _plot(log, trace, rows[:, 2]), *_gap_tables(trace)]
    if log.alarms:
        alarms = [(f"{at_s:.1f} s", text) for at_s, text in log.alarms]
        parts += [_tag("h2", "Alarms"), _table(("At", "Alarm"), alarms)]
    for heading, moments in sorted(log.moments.items()):
        parts.append(_tag("h2", heading))
        for moment in moments:
            picture = f'<img alt="" src="data:image/jpeg;base64,{b64encode(moment.jpeg).decode()}">'
            caption = _tag("figcaption", f"{moment.elapsed_s:.1f} s: {moment.caption}")
            parts.append(f"<figure>{picture}{caption}</figure>")
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"{_tag('title', title)}<style>{_STYLE}</style>"
    )
    return "\n".join(['<!doctype html><html lang="en">', head, *parts, "</html>", ""])


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [
        [_tag("th", text) for text in headings],
        *([_tag("td", x) for x in row] for row in rows),
    ]
    return f"<table>{''.join('<tr>' + ''.join(cells) + '</tr>' for cells in lines)}</table>"


def _attitude(trace: Trace, log: VoyageLog) -> Iterator[str]:
    rows, imu, errors = trace.rows(), log.imu.rows(), []
    if motion := rolling(rows[:, 0], rows[:, 2]):
        yield _tag(
            "p",
            f"Roll period {motion.period_s:.2f} s and mean amplitude {motion.amplitude_deg:.2f}°, "
            f"over {motion.cycles} whole rolls.",
        )
    else:
        yield _tag("p", "There is no whole roll, so no roll period or amplitude.")
    for column, name in ((2, "Roll, starboard down"), (3, "Pitch, bow up")):
        reference = reference_at(rows[:, 1], imu[:, 1], imu[:, column])
        yield _tag("h3", f"{name} (degrees){'; the IMU in orange' * bool(len(imu))}")
        yield _plot(log, trace, rows[:, column], reference)
        error = rows[:, column] - reference
        if len(error := error[np.isfinite(error)]):
            figures = error.mean(), np.sqrt(np.square(error).mean()), np.percentile(abs(error), 95)
            errors.append((name, *(f"{x:.2f}°" for x in figures), str(len(error))))
    if errors:
        yield _tag("h3", "Error against the IMU. The mean includes any difference in mounting.")
        yield _table(("", "Mean", "RMS", "95th percentile", "Frames"), errors)
    elif len(imu):
        yield _tag("p", "The IMU's timestamps meet no frame with angles, so there is no error.")
    yield from _gap_tables(trace)


def _gaps(trace: Trace) -> list[_Gap]:
    times, codes = trace.rows()[:, [0, 4]].T
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    ends = np.append(starts[1:], len(times) - 1)
    return [
        _Gap(times[start], times[end], trace.statuses[int(codes[start])].replace("_", " "))
        for start, end in zip(starts, ends, strict=True)
        if codes[start]
    ]


def _gap_tables(trace: Trace) -> Iterator[str]:
    counts = np.bincount(trace.rows()[:, 4].astype(int), minlength=len(trace.statuses))
    reasons = [f"{s.replace('_', ' ')} {n}" for s, n in zip(trace.statuses, counts, strict=True)]
    yield _tag("p", f"Frames by status: {', '.join(reasons)}.")
    if gaps := sorted(_gaps(trace), key=lambda gap: gap.start_s - gap.end_s)[:_MOST_GAPS_LISTED]:
        rows = [(f"{a:.2f} s", f"{b - a:.2f} s", reason) for a, b, reason in sorted(gaps)]
        yield _table(("Longest gaps: from", "For", "Reason"), rows)


def _ticks(low: float, high: float, most: int) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * most >= high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _plot(log: VoyageLog, trace: Trace, *series: Array) -> str:
    known = np.concatenate([values[np.isfinite(values)] for values in series])
    if not np.isfinite(series[0]).any():
        return _tag("p", "No values.")
    margin = max(0.08 * np.ptp(known), 0.01 * np.abs(known).max(), 1e-6)
    low, high, span_s = known.min() - margin, known.max() + margin, max(log.elapsed_s, 1e-3)

    def x(elapsed_s: Array | float) -> Array:
        return np.asarray(_LEFT + (_WIDTH - _LEFT - 12) * elapsed_s / span_s)

    def y(values: Array | float) -> Array:
        return np.asarray(_HEIGHT * (high - values) / (high - low))

    gaps = {round(float(x(gap.start_s))): gap for gap in _gaps(trace)}.values()
    parts = [
        f'<rect x="{x(a):.1f}" width="{max(float(x(b) - x(a)), 1):.1f}" height="{_HEIGHT}">'
        f"{_tag('title', reason)}</rect>"
        for a, b, reason in gaps
    ]
    for tick in _ticks(low, high, 6):
        parts.append(f'<line x1="{_LEFT}" x2="{_WIDTH}" y1="{y(tick):.1f}" y2="{y(tick):.1f}"/>')
        parts.append(
            f'<text x="{_LEFT - 6}" y="{y(tick) + 4:.1f}" text-anchor="end">{tick:g}</text>'
        )
    for tick in _ticks(0, span_s, 10):
        parts.append(
            f'<text x="{x(tick):.1f}" y="{_HEIGHT + 16}" text-anchor="middle">{tick:g} s</text>'
        )
    for values, kind in reversed(list(zip(series, ("first", "second"), strict=False))):
        parts.append(f'<path class="{kind}" d="{_path(x(trace.rows()[:, 0]), y(values))}"/>')
    return f'<svg viewBox="0 -6 {_WIDTH} {_HEIGHT + _BELOW + 6}">{"".join(parts)}</svg>'


def _path(x: Array, y: Array) -> str:
    """Through the least and the greatest of each half pixel, so its size is bounded."""
    starts = np.flatnonzero(np.diff(np.floor(2 * np.maximum.accumulate(x)), prepend=-1))
    steps, pen = [], "M"
    for across, least, most in zip(
        x[starts], np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts), strict=True
    ):
        steps.append("" if np.isnan(least) else f"{pen}{across:.1f} {least:.1f}V{most:.1f}")
        pen = "M" if np.isnan(least) else "L"
    return "".join(steps)
