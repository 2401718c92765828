from contextlib import closing

import cv2
import pytest

import helmsight
from helmsight.core.errors import EngineError
from helmsight.engines.plans import tensorrt
from helmsight.engines.tensorrt_engine import gpu
from helmsight.rendering.voyage import HFOV_DEG, Voyage
from helmsight.workflows.terminal import PseudoTerminal

import support
from support import DATA, write_video


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not DATA.is_dir():
        pytest.skip(f"{DATA} is absent")
    if item.get_closest_marker("gpu"):
        try:
            gpu(), tensorrt()
        except EngineError as error:
            pytest.skip(str(error))


@pytest.fixture(autouse=True, scope="session")
def _private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        yield


@pytest.fixture(scope="session")
def voyage():
    return Voyage((960, 540))


@pytest.fixture(scope="session")
def finder():
    with helmsight.SeaLineFinder(hfov_deg=HFOV_DEG, backend="onnx") as opened:
        yield opened


@pytest.fixture(scope="session")
def reader():
    with helmsight.GaugeReader(backend="onnx") as opened:
        yield opened


@pytest.fixture(scope="session")
def sea_video(voyage, tmp_path_factory):
    """Two seconds of the voyage at 20 frames a second."""
    path = tmp_path_factory.mktemp("clips") / "rolling sea é.avi"
    return write_video(path, (voyage.picture(index / 20) for index in range(40)), 20)


@pytest.fixture
def sea_photo(voyage, tmp_path):
    """Roll 6 degrees, pitch -3."""
    cv2.imwrite(str(tmp_path / "sea.jpg"), voyage.view(6, -3))
    return tmp_path / "sea.jpg"


@pytest.fixture
def terminal():
    with closing(PseudoTerminal()) as opened:
        yield opened


@pytest.fixture(scope="session")
def bundles(tmp_path_factory):
    """The shipped models, labelled first and second."""
    paths = [tmp_path_factory.mktemp("bundle") / name for name in ("first", "second")]
    for path in paths:
        done = support.helmsight("engines", "pack", path, "--label", path.name)
        assert done.returncode == 0, done.stderr
    return paths


@pytest.fixture(scope="session")
def installed(bundles, tmp_path_factory):
    """A store with the first in use. Copy it before changing it."""
    store = tmp_path_factory.mktemp("store")
    done = support.helmsight("engines", "--store", store, "install", bundles[0])
    assert done.returncode == 0, done.stderr
    return store
