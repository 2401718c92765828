"""The `helmsight` command, and the one place where errors become exit codes."""

import atexit
import io
import logging
import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from helmsight.core.errors import HelmsightError

log = logging.getLogger("helmsight")

_COMMANDS = {
    **{name: name for name in ("demo", "run", "replay", "sealine", "gauge", "edges", "scene")},
    **{name: name for name in ("calibrate", "engines", "doctor", "train", "bench")},
    "eval": "evaluate",
}
"""Each with the name of its module and of its function."""


class _Commands(click.Group):
    """Imports only the command that is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Click suggests the nearest of those that it holds, so an unknown name loads them all.
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:
            home = _COMMANDS[name]
            self.add_command(getattr(import_module(f"helmsight.cli.{home}"), home))
        return super().get_command(ctx, cmd_name)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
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
    codes: list[int] = []
    atexit.register(_leave, codes)  # First, so that it runs after the libraries' own.
    codes.append(_run())
    sys.exit(codes[0])


def _leave(codes: list[int]) -> None:
    """Every file is closed by now. Unloading the libraries would take a tenth of a short run."""
    for code in codes:
        with suppress(OSError):
            print(end="", flush=True)
        os._exit(code)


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
