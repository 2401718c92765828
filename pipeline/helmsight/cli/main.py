"""The `helmsight` command, and the one place where errors become exit codes."""

import gc
import io
import logging
import os
import sys
from importlib import import_module

import click

from helmsight.core.errors import HelmsightError

log = logging.getLogger("helmsight")

_COMMANDS = {
    "accept": "Accept the instrument that has replaced a named gauge's.",
    "bench": "Measure speed and memory, beside their floors and baselines.",
    "calibrate": "Measure a camera's lens, its mount or a dial.",
    "demo": "Run a rendered voyage through the whole pipeline.",
    "doctor": "Check this machine, and give the fix for each fault.",
    "edges": "Write the edge strength of each photo.",
    "engines": "Pack, install, check and roll back bundles of models.",
    "eval": "Score the models on a labelled folder.",
    "gauge": "Find the analogue dials in photos, and read them.",
    "replay": "Run bags, videos or image folders through the pipeline.",
    "run": "Read the cameras and send to the outputs, until stopped.",
    "scene": "Label water, sky and obstacles in photos.",
    "sealine": "Find the sea-line, roll and pitch in photos.",
    "train": "Train a model on a labelled folder, and export it.",
}
"""Each is a function of its name, in a module of that name. For `eval` both are `evaluate`."""


class _Commands(click.Group):
    """It lists stand-ins, and imports only the command that is called."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, stand_in, rest = super().resolve_command(ctx, args)
        return name, stand_in and _command("evaluate" if name == "eval" else str(name)), rest


def _command(name: str) -> click.Command:
    """Modules last as long as the process. Searching them for garbage adds a quarter to a photo."""
    gc.disable()
    try:
        command: click.Command = getattr(import_module(f"helmsight.cli.{name}"), name)
    finally:
        gc.freeze()
        gc.enable()
    return command


@click.group(
    cls=_Commands,
    commands=[click.Command(name, short_help=text) for name, text in _COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="helmsight")
def helmsight() -> None:
    """Roll, pitch and gauge readings from a vessel's cameras."""


def main() -> None:
    # The matrices here are tiny, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log.setLevel(logging.INFO)
    sys.exit(_run())


def _run() -> int:
    try:
        code = int(helmsight(prog_name="helmsight", standalone_mode=False) or 0)
        print(end="", flush=True)
        return code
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
