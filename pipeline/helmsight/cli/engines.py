from pathlib import Path

import click

from helmsight.cli import options
from helmsight.engines.loader import EngineOptions
from helmsight.engines.store import Store
from helmsight.workflows.engines import install as installing
from helmsight.workflows.engines import pack as packing


@click.group()
@options.store
@click.pass_context
def engines(context: click.Context, store: Path | None) -> None:
    """Pack models into a bundle, and install, check or roll back bundles."""
    context.default_map = {name: {"store": store} for name in engines.commands}


@engines.command()
@click.argument("bundle", type=options.PATH)
@options.models
@click.option("--int8", type=options.PATH, metavar="DIR", help="Try INT8, on these frames.")
@click.option("--label", default="", help="Shown by `list`.")
@click.option("--force", is_flag=True, help="Even if the models misread the references.")
@click.option("--store", type=options.PATH, hidden=True, expose_value=False)
def pack(bundle: Path, models: Path | None, int8: Path | None, label: str, force: bool) -> None:
    """Make one file of the shipped models, or of retrained ones, with their references."""
    click.echo(packing.pack(bundle, models, int8, label, force=force))


@engines.command()
@click.argument("bundle", type=options.PATH)
@click.option("--allow-slower", is_flag=True, help="Than three times the engines in use.")
@options.runs_stored_networks
def install(bundle: Path, allow_slower: bool, engines: EngineOptions) -> None:
    """Check a bundle on this machine, and then switch to it in one step."""
    click.echo(installing.install(bundle, engines, allow_slower=allow_slower))


@engines.command()
@options.runs_stored_networks
def verify(engines: EngineOptions) -> None:
    """Check the engines in use against their sums and references."""
    click.echo(installing.verify(engines))


@engines.command()
@options.runs_stored_networks
def build(engines: EngineOptions) -> None:
    """Build any TensorRT plan that is missing or stale, as after a JetPack upgrade."""
    click.echo(installing.build(engines))


@engines.command()
@options.store
def rollback(store: Path | None) -> None:
    """Return to the engines that were in use before."""
    click.echo(installing.rollback(Store(store)))


@engines.command()
@click.argument("name", metavar="[ID|LABEL]", required=False)
@options.runs_stored_networks
def restore(name: str | None, engines: EngineOptions) -> None:
    """Check a withdrawn set, by default the last, and put it back in use."""
    click.echo(installing.restore(name, engines))


@engines.command("list")
@options.store
def list_sets(store: Path | None) -> None:
    """Show the engines in use, and those that a rollback would return to."""
    for line in Store(store).listing():
        click.echo(line)
