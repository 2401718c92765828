"""`helmsight engines install`, `verify`, `build`, `rollback` and `restore`."""

import os
import pwd
from contextlib import suppress
from pathlib import Path

from helmsight.core.clock import SYSTEM_CLOCK
from helmsight.core.engine import Arrays, Engine
from helmsight.core.errors import ConfigError, EngineError, HelmsightError, InputError, OutputError
from helmsight.engines.bundle import Unpacked, unpack_bundle
from helmsight.engines.catalogue import MODELS
from helmsight.engines.loader import EngineOptions, EngineSet
from helmsight.engines.store import SHIPPED, TRIAL_FILE, Entry, Store
from helmsight.sources.images import check_file
from helmsight.workflows.engines import references
from helmsight.workflows.engines.runner import ReferenceRunner, best_ms

_SLOWER_THAN_PACKED = 40  # A Jetson's CPU is about a tenth as fast as a desktop's.
_SLOWER_THAN_IN_USE, _SLACK_MS = 3, 2.0

_Run = tuple[Engine, Arrays]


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
                unpacked = unpack_bundle(file, bundle, folder)
                _check(unpacked, options, against_in_use=not allow_slower)
                manifest = unpacked.manifest
                entry = Entry(
                    folder=folder.name,
                    id=manifest.id,
                    label=manifest.label,
                    installed=SYSTEM_CLOCK.utc_text(),
                )
                store.switch_to(entry)
    except OSError as error:
        cause = f"Cannot install {bundle} in {store.folder}: {error.strerror}."
        raise OutputError(f"{cause} The engines in use are untouched.") from error
    except HelmsightError as error:
        raise type(error)(f"{error} The engines in use are untouched.") from error
    return f"Installed engines {entry}."


def _check(bundle: Unpacked, options: EngineOptions, *, against_in_use: bool) -> None:
    """Build the plans, and check every model's outputs, the pipeline's results and the speed."""
    notes = bundle.manifest.models
    if newer := [x for x in notes if x not in MODELS or bundle.version(x) > MODELS[x].version]:
        raise InputError(f"This Helmsight has no use for {sorted(newer)}. Upgrade it first.")
    with EngineSet(options, bundle) as new, EngineSet(options) as in_use:
        shipped = set(MODELS)
        for model in notes:
            engine = new.open(model)
            if model in new.unfit and bundle.version(model) == MODELS[model].version:
                raise EngineError(f"The model {model} fails its check. {new.unfit[model]}")
            if model in new.unfit or bundle.is_superseded(model):
                continue
            shipped.remove(model)
            references.check_model(bundle, model, engine)
            rival = None
            # The set in use may be the very trouble that this install is to mend.
            with suppress(HelmsightError):
                rival = _runnable(in_use.open(model), model) if against_in_use else None
            _check_speed(model, _runnable(engine, model), notes[model].ms, rival)
        runner = ReferenceRunner(new.open)
        results = references.read_pictures(bundle.folder, runner)
        # Other models than it was packed with read the pictures a little differently.
        exact = not any(MODELS[model].check for model in shipped)
        if wrong := references.misses(runner, results, bundle.manifest.results, exact=exact):
            raise EngineError(f"The results differ from the references: {'; '.join(wrong[:3])}.")


def _runnable(engine: Engine, model: str) -> _Run:
    """The engine, and inputs on which it has just run."""
    inputs = MODELS[model].probe(engine)[0]
    engine.run(**inputs)
    return engine, inputs


def _check_speed(model: str, own: _Run, packed_ms: float, rival: _Run | None) -> None:
    ms, *rival_ms = best_ms([own, rival] if rival else [own], 3)
    limits = [_SLOWER_THAN_PACKED * packed_ms, *(_SLOWER_THAN_IN_USE * x for x in rival_ms)]
    if ms <= min(limits) + _SLACK_MS or best_ms([own], 20)[0] <= min(limits) + _SLACK_MS:
        return
    slow = f"The model {model} takes {ms:.1f} ms here"
    if rival:
        remedy = "Give --allow-slower if that is meant."
        raise EngineError(f"{slow}, and the one in use {rival_ms[0]:.1f} ms. {remedy}")
    raise EngineError(f"{slow}, and {packed_ms:.1f} ms when packed.")


def verify(options: EngineOptions) -> str:
    store = Store(options.store)
    act_as_owner(store)
    entry = next(iter(store.state().chain), None)
    if entry is None:
        return f"No bundle is installed. {build(options)}"
    try:
        _check(store.checked(entry), options, against_in_use=False)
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
            store.checked(previous)
        store.withdraw(current, "rolled back")
    return f"Rolled back from {current} to {earlier[0] if earlier else SHIPPED}."


def restore(id_or_label: str | None, options: EngineOptions) -> str:
    """Put a withdrawn set back in use, after the checks of an install. By default, the newest."""
    store = Store(options.store)
    act_as_owner(store)
    with store.locked():
        entries = (withdrawn.entry for withdrawn in store.state().set_aside)
        entry = next((x for x in entries if id_or_label in (None, x.id, x.label)), None)
        if entry is None:
            raise ConfigError(f"{store.folder} has no such withdrawn set. See `engines list`.")
        bundle = store.checked(entry)
        _check(bundle, options, against_in_use=False)
        (bundle.folder / TRIAL_FILE).unlink(missing_ok=True)
        store.switch_to(entry.model_copy(update={"installed": SYSTEM_CLOCK.utc_text()}))
    return f"Restored engines {entry}."
