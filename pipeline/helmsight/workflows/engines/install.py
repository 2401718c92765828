"""`helmsight engines install`, `verify`, `build`, `rollback` and `list`."""

import os
import pwd
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from helmsight.core.clock import utc_text
from helmsight.core.errors import EngineError, HelmsightError, InputError, OutputError
from helmsight.engines.bundle import Manifest, checked_manifest, unpack_bundle
from helmsight.engines.catalogue import MODELS
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.engines.store import SHIPPED, Entry, Store
from helmsight.sources.images import check_file
from helmsight.workflows.engines import references
from helmsight.workflows.engines.exercise import Exercise, best_ms

_SLOWER_THAN_PACKED = 40  # A Jetson's CPU is about a tenth as fast as a desktop's.
_SLOWER_THAN_IN_USE, _SLACK_MS = 3, 2.0


def act_as_owner(store: Store) -> None:
    """Root works in the service's store as the service's user, who must be able to change it."""
    existing = next(
        path for path in (store.folder, *store.folder.absolute().parents) if path.exists()
    )
    with suppress(KeyError):
        owner = pwd.getpwuid(existing.stat().st_uid)
        if os.geteuid() == 0 and owner.pw_name == "helmsight":
            os.initgroups(owner.pw_name, owner.pw_gid)
            os.setgid(owner.pw_gid)
            os.setuid(owner.pw_uid)


def install(bundle: Path, options: EngineOptions, *, allow_slower: bool) -> str:
    check_file(bundle)
    store = Store(options.store)
    try:
        with bundle.open("rb") as file:
            act_as_owner(store)
            with store.locked():
                folder = store.new_folder()
                manifest = unpack_bundle(file, bundle, folder)
                _check(folder, manifest, options, against_in_use=not allow_slower)
                entry = Entry(
                    folder=folder.name, id=manifest.id, label=manifest.label, installed=utc_text()
                )
                store.switch_to(entry)
    except OSError as error:
        cause = f"Cannot install {bundle} in {store.folder}: {error.strerror}."
        raise OutputError(f"{cause} The engines in use are untouched.") from error
    except HelmsightError as error:
        raise type(error)(f"{error} The engines in use are untouched.") from error
    return f"Installed engines {entry}."


def _check(
    folder: Path, manifest: Manifest, options: EngineOptions, *, against_in_use: bool
) -> None:
    """Build the plans, and check every model's outputs, the pipeline's results and the speed."""
    if unknown := sorted(set(manifest.models) - set(MODELS)):
        raise InputError(f"This Helmsight has no use for {unknown}. Upgrade it first.")
    with Exercise(replace(options, models=folder)) as new, EngineSet(options) as in_use:
        for model, note in manifest.models.items():
            engine = new.open(model)
            pairs = [(engine, references.check_model(folder, model, manifest, engine))]
            # The set in use may be the very trouble that this install is to mend.
            with suppress(HelmsightError):
                if against_in_use:
                    old = in_use.open(model)
                    pairs.append((old, np.zeros(old.input_shape, np.uint8)))
            ms, *old_ms = best_ms(pairs, 3)
            limits = [_SLOWER_THAN_PACKED * note.ms, *(_SLOWER_THAN_IN_USE * x for x in old_ms)]
            if (
                ms > min(limits) + _SLACK_MS
                and min(best_ms(pairs[:1], 20)) > min(limits) + _SLACK_MS
            ):
                was = (
                    f"the one in use {old_ms[0]:.1f} ms"
                    if old_ms
                    else f"{note.ms:.1f} ms when packed"
                )
                remedy = " Give --allow-slower if that is meant." * bool(old_ms)
                raise EngineError(f"The model {model} takes {ms:.1f} ms here, and {was}.{remedy}")
        results = references.read_pictures(folder, new)
        if wrong := references.misses(new, results, manifest.results, truth=False):
            raise EngineError(f"The results differ from the references: {'; '.join(wrong[:3])}.")


def verify(options: EngineOptions) -> str:
    store = Store(options.store)
    act_as_owner(store)
    entry = next(iter(store.state().chain), None)
    if entry is None:
        return f"No bundle is installed. {build(options)}"
    folder = store.folder / entry.folder
    try:
        _check(folder, checked_manifest(folder, f"engines {entry}"), options, against_in_use=False)
    except HelmsightError as error:
        raise EngineError(f"{error} Install the bundle again, or roll back.") from error
    return f"Engines {entry} are whole, and give their reference results."


def build(options: EngineOptions) -> str:
    act_as_owner(Store(options.store))
    with EngineSet(options) as engines:
        for model in MODELS:
            engines.open(model)
        on_gpu = engines.on_gpu
    return f"All {len(MODELS)} models load, {len(on_gpu)} of them as checked TensorRT plans."


def rollback(store: Store) -> str:
    act_as_owner(store)
    if not store.state().chain:
        raise EngineError(
            f"No bundle is installed in {store.folder}, so there is none to roll back."
        )
    with store.locked():
        current, *earlier = store.state().chain
        for previous in earlier[:1]:
            checked_manifest(store.folder / previous.folder, f"the previous engines, {previous}")
        store.withdraw(current, "rolled back")
    return f"Rolled back from {current} to {earlier[0] if earlier else SHIPPED}."
