"""What `helmsight eval` prints."""

from collections.abc import Sequence
from pathlib import Path

from helmsight.api import GaugeReader, SeaLineFinder
from helmsight.core.errors import ConfigError
from helmsight.core.settings import suggest
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.evaluation.baselines import canny_hough, gradient_ransac
from helmsight.evaluation.datasets import GaugeLabel, Label, SeaLabel, load_labels
from helmsight.evaluation.figures import Figures
from helmsight.evaluation.gauge import (
    score_clip,
    score_empty,
    score_masks,
    score_readings,
    score_unaided,
)
from helmsight.evaluation.rotations import HFOV_DEG, score_rotations
from helmsight.evaluation.sealine import score_lines


def _labels(data: Path, schema: type[Label], sources: Sequence[str]) -> list[Label]:
    labels = load_labels(data, schema)
    known = sorted({label.source for label in labels})
    for source in sources:
        if source not in known:
            raise ConfigError(f"{data} has no source {source!r}. {suggest(source, known)}")
    return [label for label in labels if not sources or label.source in sources]


def sealine_report(
    data: Path, sources: Sequence[str], engines: EngineOptions
) -> dict[str, Figures]:
    labels = _labels(data, SeaLabel, sources)
    with (
        SeaLineFinder(hfov_deg=HFOV_DEG, **vars(engines)) as default,
        SeaLineFinder("paper", **vars(engines)) as paper,
    ):
        return {
            "default": score_lines(default.find, labels),
            "paper": score_lines(paper.find, labels),
            "Canny and Hough": score_lines(canny_hough, labels),
            "column gradient and RANSAC": score_lines(gradient_ransac, labels),
            "default, on turned open-sea frames": score_rotations(default.find, labels),
        }


def gauge_report(
    data: Path, sources: Sequence[str], empty: Sequence[Path], engines: EngineOptions
) -> dict[str, Figures]:
    """The clips are those in a folder `clips` beside the data."""
    labels = _labels(data, GaugeLabel, sources)
    with GaugeReader(**vars(engines)) as reader, EngineSet(engines) as opened:
        clips = sorted((data.resolve().parent / "clips").glob("*.json"))
        return {
            "whole images, nothing given": score_unaided(reader, labels),
            **({"images with no dial": score_empty(reader, empty)} if empty else {}),
            **{f"clip {clip.stem}, nothing given": score_clip(clip, opened) for clip in clips},
            "readings, given box and range": score_readings(reader, labels),
            "masks": score_masks(opened.open("macunet"), labels),
        }
