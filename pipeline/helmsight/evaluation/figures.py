"""Measured figures, and how they are printed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from helmsight.core.arrays import Array


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    def __float__(self) -> float:
        return self.count / max(self.total, 1)

    def __str__(self) -> str:
        return f"{float(self):.1%} ({self.count}/{self.total})" if self.total else "no cases"


@dataclass(frozen=True)
class Tally:
    right: int = 0
    no_answer: int = 0
    wrong: int = 0

    def __str__(self) -> str:
        counts = "  ".join(f"{name.replace('_', ' ')} {n:<4}" for name, n in vars(self).items())
        total = self.right + self.no_answer + self.wrong
        return f"{counts}  {self.wrong / total:.1%} wrong" if total else "no cases"


@dataclass(frozen=True)
class VideoTally(Tally):
    wrong_over_a_second: int = 0
    alarms_cleared: int = 0


Figures = dict[str, Share | Tally | float | None]
"""None stands for "not measured"."""


def share(cases: Array | Sequence[bool]) -> Share:
    return Share(int(np.count_nonzero(cases)), len(cases))


def as_text(report: dict[str, Figures]) -> str:
    lines = []
    for heading, figures in report.items():
        lines.append(heading)
        for name, figure in figures.items():
            text = f"{figure:.3f}" if isinstance(figure, float) else str(figure)
            lines.append(
                f"  {name.replace('_', ' '):<36}{'not measured' if figure is None else text}"
            )
    return "\n".join(lines)


def as_json(report: dict[str, Figures]) -> str:
    return json.dumps(report, default=vars, allow_nan=False)
