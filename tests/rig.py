"""Real components on loopback for the service to meet: cameras, cables and a service manager."""

import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import tty
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import cv2
import numpy as np
from playwright.sync_api import expect, sync_playwright

from helmsight.rendering.optics import add_noise
from helmsight.sources.bags.messages import deserialize
from helmsight.sources.recordings import open_recording

from support import COMMAND

HERE = Path(__file__).parent
PATIENCE_S = 8
"""For what takes a second or two on an idle machine. Tests with a fake clock hold exact times."""


def until(condition, timeout_s=30):
    """Waits for the condition to give something true, and returns that."""
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


def grainy(picture, count=10):
    """One scene as a live sensor gives it: never quite the same twice."""
    return [add_noise(picture, np.random.default_rng(n), 4) for n in range(count)]


def recorded_results(folder):
    """The records that a black box holds."""
    storages, topics = open_recording(folder)._storages, {"/helmsight/results"}
    return [json.loads(deserialize(x).data) for s in storages for x in s.messages(topics)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def browsing():
    """A page in Chromium, which calls nobody of its own accord."""
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser.new_page()
        browser.close()


class Closing:
    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class RtspCamera(Closing):
    """GStreamer's RTSP server in a process of its own, looping some pictures at 25 Hz."""

    def __init__(self, folder, pictures, codec="264"):
        folder.mkdir()
        for index, picture in enumerate(pictures):
            cv2.imwrite(str(folder / f"{index}.jpg"), picture)
        self._folder, self._codec, self._port = folder, codec, free_port()
        self.url = f"rtsp://crew:s3cret@127.0.0.1:{self._port}/camera"
        self.start(pictures[0].shape[1::-1])

    def start(self, size):
        arguments = [self._port, self._folder, self._codec, *size]
        command = [sys.executable, HERE / "rtsp_server.py", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.process.stdout.readline() == b"ready\n"

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Cable(Closing):
    """A serial device at `path`, whose far end is read no faster than the baud rate allows."""

    def __init__(self, path, baud=38400):
        self.path, self.stalled = path, False
        self.lines = []
        """Each with the time at which its last byte was read."""
        self._baud = baud
        self.plug()

    def plug(self):
        self._far, self._near = os.openpty()
        tty.setraw(self._near)
        self.path.symlink_to(os.ttyname(self._near))
        self._plugged = True
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def close(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            self.path.unlink()
            os.close(self._far)
            os.close(self._near)

    def clog(self):
        """Fill the buffers with empty lines, as a long stall would with sentences."""
        self.stalled = True
        time.sleep(0.1)
        os.set_blocking(self._near, False)
        for _ in range(3):
            with suppress(BlockingIOError):
                while True:
                    os.write(self._near, b"\r\n")
            time.sleep(0.05)

    def say(self, text):
        os.write(self._far, text)

    def _read(self):
        unfinished, free_s = b"", 0
        while self._plugged:
            time.sleep(max(free_s - time.monotonic(), 0.02 * self.stalled))
            if not self.stalled and select.select([self._far], [], [], 0.02)[0]:
                data = os.read(self._far, 128)
                free_s = max(free_s, time.monotonic() - 0.1) + 10 * len(data) / self._baud
                *whole, unfinished = (unfinished + data).split(b"\n")
                self.lines += [(time.monotonic(), line + b"\n") for line in whole]

    def times(self, word, after_s=0):
        return [at_s for at_s, line in self.lines if word in line and at_s > after_s]


class Running(Closing):
    """`helmsight run`, with its notify socket, its log and its status page."""

    def __init__(self, folder, config, *arguments, command=COMMAND, environment=()):
        path, self._log = folder / "service.toml", folder / "service.log"
        path.write_text(config if "[status]" in config else f"{config}\n[status]\nport = 0\n")
        self._manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._manager.bind("")
        self.notices = []
        threading.Thread(target=self._listen, daemon=True).start()
        address = "@" + self._manager.getsockname()[1:].decode()
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, "run", "--backend=onnx", f"--config={path}", *arguments],
                stderr=log,
                env={**os.environ, "NOTIFY_SOCKET": address, **dict(environment)},
            )

    def _listen(self):
        with suppress(OSError):
            while text := self._manager.recv(4096):
                self.notices.append((time.monotonic(), text.decode()))

    @property
    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        return until(lambda: re.search(r"http://\S+", self.log))[0]

    def get(self, page):
        try:
            with build_opener(ProxyHandler({})).open(self.url + page, timeout=10) as answer:
                return answer.status, answer.read()
        except HTTPError as error:
            return error.code, error.read()

    def state(self):
        return json.loads(self.get("state.json")[1])

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log
        assert "Traceback" not in self.log
        assert "page failed" not in self.log

    def close(self):
        self.process.kill()
        self.process.wait()
        self._manager.shutdown(socket.SHUT_RDWR)
        self._manager.close()
