"""What `helmsight eval` prints."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from helmsight import EdgeDetector, GaugeReader, SceneLabeller, SeaLineFinder
from helmsight.api.edges import kernel_machine
from helmsight.core.arrays import Array, Image
from helmsight.core.errors import ConfigError
from helmsight.core.extras import needing_extra
from helmsight.core.settings import suggest
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.evaluation.baselines import canny_hough, gradient_ransac
from helmsight.evaluation.boundaries import load_segmented
from helmsight.evaluation.datasets import GaugeLabel, Label, SeaLabel, load_labels, load_masked
from helmsight.evaluation.figures import Figures, Share
from helmsight.evaluation.gauge import (
    score_clip,
    score_empty,
    score_masks,
    score_readings,
    score_unaided,
)
from helmsight.evaluation.hazard_scores import score_mistaken_units, score_photos, score_videos
from helmsight.evaluation.hazards import spoilable
from helmsight.evaluation.rotations import HFOV_DEG, score_rotations
from helmsight.evaluation.scene import score_scenes
from helmsight.evaluation.sealine import score_lines
from helmsight.perception.edges.thinning import suppressed


def _labels(data: Path, labels: list[Label], sources: Sequence[str]) -> list[Label]:
    known = sorted({label.source for label in labels})
    for source in sources:
        if source not in known:
            raise ConfigError(f"{data} has no source {source!r}. {suggest(source, known)}")
    return [label for label in labels if not sources or label.source in sources]


def sealine_report(
    data: Path, sources: Sequence[str], engines: EngineOptions
) -> dict[str, Figures]:
    labels = _labels(data, load_labels(data, SeaLabel), sources)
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
    data: Path,
    sources: Sequence[str],
    empty: Sequence[Path],
    hazards: str | None,
    engines: EngineOptions,
) -> dict[str, Figures]:
    """The clips are those in a folder `clips` beside the data."""
    labels = _labels(data, load_labels(data, GaugeLabel), sources)
    with GaugeReader(**vars(engines)) as reader, EngineSet(engines) as opened:
        if hazards:
            return _hazards_report(reader, opened, labels, hazards)
        clips = sorted((data.resolve().parent / "clips").glob("*.json"))
        return {
            "whole images, nothing given": score_unaided(reader, labels),
            **({"images with no dial": score_empty(reader, empty)} if empty else {}),
            **{f"clip {clip.stem}, nothing given": score_clip(clip, opened) for clip in clips},
            "readings, given box and range": score_readings(reader, labels),
            "masks": score_masks(opened.open("macunet"), labels),
        }


def _hazards_report(
    reader: GaugeReader, engines: EngineSet, labels: Sequence[GaugeLabel], part: str
) -> dict[str, Figures]:
    dials, unplaced = spoilable(reader, labels)
    report: dict[str, Figures] = {
        "labelled dials": {"could_not_be_spoiled": Share(unplaced, unplaced + len(dials))}
    }
    if part in ("all", "photos"):
        report |= score_photos(reader, dials)
    if part in ("all", "videos"):
        report["videos, learnt while clear"] = score_videos(engines.open, dials)
    if part in ("all", "units"):
        report["accepted under a wrong unit"] = score_mistaken_units(reader, engines.open, dials)
    return report


def scene_report(data: Path, sources: Sequence[str], engines: EngineOptions) -> dict[str, Figures]:
    labels = _labels(data, load_masked(data), sources)
    with SceneLabeller(**vars(engines)) as labeller:
        return {"scene": score_scenes(lambda image: labeller.label(image).map, labels)}


def edges_report(
    data: Path, methods: Sequence[str], every: int, noise: float, engines: EngineOptions
) -> dict[str, Figures]:
    with needing_extra("eval", "Scoring edges"):  # SciPy is optional, and only these import it.
        from helmsight.evaluation import edge_baselines, edges

    noisy = f" with noise of {noise:g}" if noise else ""
    photos, report = load_segmented(data / "test" if (data / "test").is_dir() else data, every), {}
    for name in methods:
        with ExitStack() as stack:
            if name in ("canny", "sobel"):
                detect = getattr(edge_baselines, name)
            elif name == "elm":
                detect = edge_baselines.plain_elm(kernel_machine(EngineSet(engines)))
            else:
                how: dict[str, Any] = dict(
                    zip(("method", "variant"), name.split("-"), strict=False)
                )
                detector = stack.enter_context(EdgeDetector(**how, **vars(engines)))
                detect = partial(_ridges, detector)
            figures = edges.score_boundaries(detect, photos, noise) | edges.score_merit(detect)
            report[f"{name}, on {len(photos)} images{noisy}"] = figures
    return report


def _ridges(detector: EdgeDetector, image: Image) -> Array:
    return suppressed(detector.strength(image))
