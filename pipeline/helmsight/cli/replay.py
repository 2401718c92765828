import math
from pathlib import Path
from typing import Any

import click

from helmsight.cli import options
from helmsight.config.vessel import load_config
from helmsight.core.errors import ConfigError
from helmsight.core.paths import check_writable, refuse_overwriting
from helmsight.engines.loader import EngineOptions
from helmsight.outputs.wire.nmea import NmeaSettings
from helmsight.replay.batch import STANDARD_OUTPUT, replay_all
from helmsight.replay.plan import Choice
from helmsight.replay.single import ReplayRequest
from helmsight.sources.recording import Span
from helmsight.tasks.table import TASKS


@click.command()
@click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--config", type=options.PATH, metavar="FILE", help="Take cameras and gauges from it."
)
@click.option("--topic", metavar="NAME", help="The image topic, or the config's camera, to replay.")
@click.option(
    "--task",
    "tasks",
    type=click.Choice(list(TASKS)),
    multiple=True,
    help="With no config: what to run.  [default: sealine]",
)
@options.mirror
@options.camera
@options.hfov
@click.option("--fps", type=options.Between(0.001, 1000), help="The frame rate of an image folder.")
@click.option("--start", type=options.Between(0), default=0.0, help="Seconds from the first frame.")
@click.option("--end", type=options.Between(0), help="Likewise.  [default: the last frame]")
@click.option("--realtime", is_flag=True, help="At the recording's own pace.")
@click.option("--serial", metavar="PORT", help="Speak NMEA here, at the recording's own pace.")
@click.option("--baud", type=click.IntRange(1200, 4_000_000), default=38400)
@click.option("--video", type=options.PATH, metavar="FILE.mp4", help="Write an annotated video.")
@click.option("--report", type=options.PATH, metavar="FILE.html", help="Write plots and figures.")
@click.option(
    "--csv",
    type=options.PATH,
    is_flag=False,
    flag_value="-",
    metavar="[FILE.csv]",
    help="Write a table to this file, or print it.",
)
@click.option("--jobs", type=click.IntRange(1, 256), default=1, help="Recordings at once.")
@options.as_json
@options.runs_networks
def replay(engines: EngineOptions, **given: Any) -> int:
    """Run ROS bags, Helmsight's recordings, videos or image folders through the pipeline."""
    recordings, csv, report = given["recordings"], given["csv"], given["report"]
    span = Span(given["start"], math.inf if given["end"] is None else given["end"])
    if span.end_s < span.start_s:
        raise ConfigError("--end is before --start. Both count from the first frame.")
    if csv == STANDARD_OUTPUT and given["as_json"]:
        raise ConfigError("Both --csv and --json would be printed. Give --csv a file.")
    # A recording that follows one of these options must not be taken for its file.
    table = None if csv == STANDARD_OUTPUT else csv
    for path, suffixes in ((table, (".csv",)), (report, (".html", ".htm"))):
        if path and path.suffix.lower() not in suffixes:
            raise ConfigError(f"Cannot write {path}. End its name in {suffixes[0]}.")
    if table:
        check_writable(table)
    inputs: list[Path] = [*recordings, *filter(None, [given["config"], given["camera"]])]
    refuse_overwriting(filter(None, [table, report, given["video"]]), inputs)

    config = load_config(given["config"]) if given["config"] else None
    choice = Choice(
        config, *(given[name] for name in ("topic", "tasks", "camera", "hfov", "mirror"))
    )
    serial = NmeaSettings(port=given["serial"], baud=given["baud"]) if given["serial"] else None
    same = {name: given[name] for name in ("fps", "realtime", "video", "report", "as_json")}
    request = ReplayRequest(recordings[0], choice, engines, span, serial=serial, **same)
    return replay_all(request, recordings, csv, given["jobs"])
