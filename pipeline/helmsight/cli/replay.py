from typing import TYPE_CHECKING, Any

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@click.argument("recording", type=options.PATH)
@click.option(
    "--config", type=options.PATH, metavar="FILE", help="Take the camera and gauges from here."
)
@click.option("--topic", metavar="NAME", help="Which of the config's cameras made the recording.")
@click.option(
    "--task",
    "tasks",
    type=click.Choice(["sealine", "gauge"]),
    multiple=True,
    help="With no config: what to run.  [default: sealine]",
)
@options.camera
@options.hfov
@click.option("--fps", type=options.Between(0.001, 1000), help="The frame rate of an image folder.")
@click.option("--serial", metavar="PORT", help="Speak NMEA here, at the recording's own pace.")
@click.option("--baud", type=click.IntRange(1200, 4_000_000), default=38400)
@click.option("--video", type=options.PATH, metavar="FILE.mp4", help="Write an annotated video.")
@options.as_json
@options.runs_networks
def replay(engines: "EngineOptions", **request: Any) -> int:
    """Run a video file or a folder of images through the pipeline."""
    from helmsight.workflows.replay import ReplayRequest, replay_recording

    return 0 if replay_recording(ReplayRequest(**request), engines) else 1
