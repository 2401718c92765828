import logging
import os
import signal
import time
from pathlib import Path

import click

from helmsight.cli import options
from helmsight.config.vessel import load_config
from helmsight.core.errors import HelmsightError
from helmsight.engines.loader import EngineOptions
from helmsight.service.live import Service
from helmsight.service.memory_files import memory_folder


@click.command()
@click.option("--config", type=options.PATH, metavar="FILE", required=True)
@click.option("--check", is_flag=True, help="Only check the config.")
@options.as_json
@options.runs_networks
def run(config: Path, check: bool, as_json: bool, engines: EngineOptions) -> None:
    """Read the config's cameras and send to its outputs, until stopped."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))

    def stop(wait_s: float) -> bool:
        time.sleep(wait_s)
        return bool(signals)

    settings = load_config(config)
    if check:
        click.echo(f"{config} is a valid config.")
        return
    service = Service(settings, engines, memory_folder(settings, config), print_json=as_json)
    code = 0
    try:
        service.run(stop)
    except HelmsightError as error:
        logging.getLogger("helmsight").error("%s", error)
        code = error.exit_code
    # A thread that is stuck in a driver would hold up, or crash, the interpreter's own exit.
    os._exit(code)
