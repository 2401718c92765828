"""kill_installs.py STORE BUNDLE BUNDLE: kills `install` 100 times, and prints what each left.

Half of the kills come after a random time. Most of that is spent checking models, so the others
come at a random one of its operations on files.
"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from helmsight.engines.loader import EngineOptions
from helmsight.engines.store import Store
from helmsight.workflows.engines import install as installing

store, bundles, rng = Store(Path(sys.argv[1])), [Path(x) for x in sys.argv[2:]], random.Random(0)


def in_use():
    for entry in reversed(store.state().chain):
        manifest = store.checked(entry).manifest
        assert manifest.id == entry.id
    return manifest.label


def start(bundle, fatal_operation=None):
    if child := os.fork():
        return child
    count = 0

    def watch(event, arguments):
        nonlocal count
        count += event.startswith(("os.", "shutil.")) or (
            event == "open" and "w" in str(arguments[1])
        )
        if count == fatal_operation:
            os.kill(os.getpid(), signal.SIGKILL)

    if fatal_operation:
        installing._check = lambda *_, **__: None
        sys.addaudithook(watch)
    installing.install(bundle, EngineOptions("onnx", store=store.folder), allow_slower=True)
    os._exit(0)


start_s = time.monotonic()
assert os.waitpid(start(bundles[1]), 0)[1] == 0
whole_s = time.monotonic() - start_s
for trial in range(100):
    before = in_use()
    child = start(bundles[before == "first"], rng.randint(1, 45) if trial % 2 else None)
    if not trial % 2:
        time.sleep(rng.uniform(0, 1.05 * whole_s))
        os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] in (0, signal.SIGKILL)
    print("old" if in_use() == before else "new", flush=True)
