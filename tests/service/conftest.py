import cv2
import pytest

from helmsight.rendering.panel import Panel
from helmsight.rendering.voyage import HFOV_DEG

from rig import Cable, grainy
from support import write_video


@pytest.fixture(scope="session")
def sea_pictures(voyage):
    """Roll 6 degrees, pitch -3."""
    return grainy(cv2.resize(voyage.view(6, -3), (640, 360), interpolation=cv2.INTER_AREA))


@pytest.fixture(scope="session")
def bow(sea_pictures, tmp_path_factory):
    clip = write_video(tmp_path_factory.mktemp("bow") / "sea.mp4", sea_pictures * 5, 25)
    return f'[cameras.bow]\nsource = "file://{clip}"\nhfov_deg = {HFOV_DEG}\ntasks = ["sealine"]\n'


@pytest.fixture(scope="session")
def panel(tmp_path_factory):
    """Three dials, of which `oil` is named and reads 5 bar."""
    dials = Panel()
    clip = write_video(tmp_path_factory.mktemp("panel") / "a.mp4", grainy(dials.picture(0)), 10)
    return f"""
        [cameras.panel]
        source = "file://{clip}"
        tasks = ["gauge"]
        [gauges.oil]
        camera = "panel"
        box = {list(dials.dials[0].box)}
        min = 0
        max = 10
        unit = "bar"
    """


@pytest.fixture
def cable(tmp_path):
    with Cable(tmp_path / "tty") as plugged:
        yield plugged


@pytest.fixture
def bridge(cable):
    return f'\n[outputs.bridge]\nport = "{cable.path}"\n'
