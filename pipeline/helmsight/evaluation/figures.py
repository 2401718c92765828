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


Figures = dict[str, Share | float | None]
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
