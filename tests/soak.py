"""soak.py [MINUTES] [SEED]: the service under random camera, cable and task faults.

It fails if the service ends, does not recover, sends a wrong roll, or grows.
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG, Voyage

from rig import HERE, Cable, RtspCamera, Running, grainy, until

SIZES = [(480, 270), (640, 360)]


def usage(pid):
    """Resident megabytes, threads and descriptors."""
    process = Path(f"/proc/{pid}")
    pages = int((process / "statm").read_text().split()[1])
    return pages * 4096 / 1e6, *(len(list((process / part).iterdir())) for part in ("task", "fd"))


def faults(camera, cable, switch, rng):
    """Each as the ways to cause it and to end it."""

    def resume():
        cable.stalled = False

    return {
        "camera frozen": (camera.freeze, camera.thaw),
        "camera killed": (camera.close, lambda: camera.start(rng.choice(SIZES))),
        "cable pulled": (cable.close, cable.plug),
        "cable stalled": (cable.clog, resume),
        "task raises": (lambda: switch.write_text("raise"), lambda: switch.write_text("")),
        "task gives NaN": (lambda: switch.write_text("nan"), lambda: switch.write_text("")),
    }


def soak(minutes, rng, folder, stack):
    sea, panel = cv2.resize(Voyage((960, 540)).view(6, -3), SIZES[0]), Panel()
    for index, picture in enumerate(grainy(panel.picture(0))):
        cv2.imwrite(str(folder / f"{index}.jpg"), picture)
    camera = stack.enter_context(RtspCamera(folder / "bow", grainy(sea)))
    cable, switch = stack.enter_context(Cable(folder / "tty")), folder / "fault"
    switch.write_text("")
    config = f"""
        [cameras.bow]
        source = "{camera.url}"
        hfov_deg = {HFOV_DEG}
        tasks = ["sealine"]
        [cameras.panel]
        source = "gst: multifilesrc location={folder}/%d.jpg loop=true caps=image/jpeg,framerate=5/1 ! jpegdec"
        tasks = ["gauge"]
        [gauges.oil]
        camera = "panel"
        box = {list(panel.dials[0].box)}
        [outputs.bridge]
        port = "{cable.path}"
    """  # noqa: E501
    command, environment = [sys.executable, HERE / "faulty.py"], {"FAULT": switch}
    service = stack.enter_context(Running(folder, config, command=command, environment=environment))
    stack.push(lambda failure, *_: failure and print(service.log[-3000:], cable.lines[-9:]))
    until(lambda: cable.times(b"ROLL") and cable.times(b"oil"))
    kinds, samples, end_s = faults(camera, cable, switch, rng), [], time.monotonic() + 60 * minutes
    while time.monotonic() < end_s:
        chosen = rng.sample(sorted(kinds), rng.choice([1, 1, 2]))
        chosen = chosen[:1] if len({name.split()[0] for name in chosen}) == 1 else chosen
        for name in chosen:
            kinds[name][0]()
        time.sleep(rng.uniform(0.3, 8))
        cable.lines.clear()
        for name in chosen:
            kinds[name][1]()
        mended_s = time.monotonic()
        until(lambda: cable.times(b"ROLL") and cable.times(b"oil"), 20)
        recovery_s = time.monotonic() - mended_s
        time.sleep(3)
        assert service.process.poll() is None, service.log
        service.get(rng.choice(["state.json", "metrics", "cameras/0.jpg"]))
        rolls = [x.split(b",")[6] for _, x in cable.lines if x.count(b",") == 8 and b"PTCH" in x]
        assert all(abs(float(roll) - 6) < 0.5 for roll in rolls), rolls
        samples.append((*usage(service.process.pid), recovery_s))
    service.stop()
    return np.array(samples)


def main():
    minutes = float(sys.argv[1]) if sys.argv[1:] else 30
    rng = random.Random(int(sys.argv[2]) if sys.argv[2:] else 0)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        samples = soak(minutes, rng, Path(folder), stack)
    quarters = np.array([np.median(part, 0) for part in np.array_split(samples[:, :3], 4)])
    print(
        f"{len(samples)} rounds of faults; the slowest recovery took {samples[:, 3].max():.1f} s."
    )
    for name, medians in zip(("megabytes", "threads", "descriptors"), quarters.T, strict=True):
        print(f"{name} in each quarter: {medians.round().tolist()}")
    sys.exit(int((quarters[3] > quarters[1] + (10, 2, 2)).any()))


if __name__ == "__main__":
    main()
