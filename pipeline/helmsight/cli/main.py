"""The `helmsight` command, and the one place where errors become exit codes."""

import gc
import io
import logging
import os
import sys

import click

from helmsight.cli.bench import bench
from helmsight.cli.calibrate import calibrate
from helmsight.cli.demo import demo
from helmsight.cli.doctor import doctor
from helmsight.cli.edges import edges
from helmsight.cli.engines import engines
from helmsight.cli.evaluate import evaluate
from helmsight.cli.gauge import gauge
from helmsight.cli.replay import replay
from helmsight.cli.run import run
from helmsight.cli.scene import scene
from helmsight.cli.sealine import sealine
from helmsight.cli.train import train
from helmsight.core.errors import HelmsightError

log = logging.getLogger("helmsight")


@click.group(
    commands=[
        *(demo, run, replay, sealine, gauge, edges, scene),
        *(calibrate, engines, doctor, train, evaluate, bench),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="helmsight")
def helmsight() -> None:
    """Roll, pitch and gauge readings from a vessel's cameras."""


def main() -> None:
    # The matrices here are tiny, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # Imports make many objects and little garbage.
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log.setLevel(logging.INFO)
    code = _run()
    gc.freeze()  # Spares the last collection.
    sys.exit(code)


def _run() -> int:
    try:
        return int(helmsight(prog_name="helmsight", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "helmsight"
        log.error("%s See `%s --help`.", " ".join(error.format_message().split()), command)
        return 2
    except HelmsightError as error:
        log.error("%s", error)
        return error.exit_code
    except click.Abort:
        return 130
    except OSError as error:
        log.error("%s: %s.", error.filename or "Output failed", os.strerror(error.errno or 0))
        return 1
