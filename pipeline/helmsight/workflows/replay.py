"""`helmsight replay`: a recording in; records, sentences and an annotated video out."""

import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from helmsight.calibration.camera import Camera
from helmsight.calibration.lens_file import load_lens
from helmsight.core.errors import ConfigError, OutputError
from helmsight.core.frames import Frame
from helmsight.core.paths import refuse_overwriting
from helmsight.core.results import Result
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.outputs.pictures import VideoFileWriter
from helmsight.outputs.records import print_records, summary
from helmsight.rendering.overlay import annotated
from helmsight.service.config import load_config
from helmsight.service.jobs import Job, configured_jobs, gauge_job, sealine_job
from helmsight.service.output_config import OutputConfig
from helmsight.service.replay import recorded_camera, replay
from helmsight.sources.recordings import open_recording


@dataclass(frozen=True)
class ReplayRequest:
    """The command's options."""

    recording: Path
    config: Path | None
    topic: str | None
    tasks: tuple[str, ...]
    camera: Path | None
    hfov: float | None
    fps: float | None
    serial: str | None
    baud: int
    video: Path | None
    as_json: bool


def replay_recording(request: ReplayRequest, options: EngineOptions) -> bool:
    """Returns whether all of the recording could be used."""
    with ExitStack() as stack:
        recording = open_recording(request.recording, request.fps)
        video = wire = None
        if request.video:
            settings = filter(None, [request.config, request.camera])
            refuse_overwriting([request.video], [*recording.files, *settings])
            video = stack.enter_context(closing(VideoFileWriter(request.video, recording.fps)))
        if request.serial:
            dials = load_config(request.config).dials() if request.config else []
            wire = OutputConfig(port=request.serial, baud=request.baud).wire(dials=dials)
            try:
                wire.link.open()
            except OutputError as error:
                raise ConfigError(str(error)) from error
            stack.enter_context(wire)
        jobs = _jobs(request, stack.enter_context(EngineSet(options)))
        stack.enter_context(logging_redirect_tqdm())
        # Records that scroll past on a terminal show the progress by themselves.
        quiet = True if sys.stdout.isatty() else None
        progress = stack.enter_context(
            tqdm(total=recording.frame_count, unit="frame", disable=quiet)
        )

        def show(frame: Frame, results: list[Result]) -> None:
            print_records(results, as_json=request.as_json)
            if video:
                video.write(annotated(frame.image, results, summary))
            progress.update()

        complete = replay(recording.frames(jobs[0].camera), jobs, show, wire)
    if wire and wire.failed:
        raise OutputError(wire.fault or f"{request.serial} failed for a while. Check its cable.")
    return complete


def _jobs(request: ReplayRequest, engines: EngineSet) -> list[Job]:
    if request.config is None:
        camera = Camera(load_lens(request.camera) if request.camera else None, request.hfov)
        name, tasks = request.topic or str(request.recording), request.tasks or ["sealine"]
        jobs = [sealine_job(name, camera, engines)] if "sealine" in tasks else []
        return [*jobs, gauge_job(name, engines)] if "gauge" in tasks else jobs
    if request.camera or request.hfov is not None or request.tasks:
        raise ConfigError(
            "The config gives the lens and the tasks. "
            "Leave out --camera, --hfov and --task, or --config."
        )
    config = load_config(request.config)
    return configured_jobs(
        config, recorded_camera(config, request.recording, request.topic), engines
    )
