import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from helmsight.cli import options

if TYPE_CHECKING:
    from helmsight.engines.loader import EngineOptions


@click.command()
@click.option("--config", type=options.PATH, metavar="FILE", required=True)
@options.as_json
@options.runs_networks
def run(config: Path, as_json: bool, engines: "EngineOptions") -> None:
    """Read the config's cameras and speak NMEA on its ports, until stopped."""
    from helmsight.service.config import load_config
    from helmsight.service.live import serve

    settings = load_config(config)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(settings, engines, print_json=as_json)
