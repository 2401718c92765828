import http.client
import shutil
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from rig import Running, browsing, until

pytest.importorskip("gi")

NAME = '<img src=x onerror=alert(1)>"\\'


@contextmanager
def serving(bow, panel, folder):
    lost = f"[cameras.'lost {NAME}']\nsource = 'file:///no/such.mp4'\ntasks = ['sealine']\n"
    config = (
        bow.replace('"sealine"', '"sealine", "scene", "edges"')
        + lost
        + panel.replace("gauges.oil", f"gauges.'{NAME}'")
    )
    with Running(folder, config) as running:
        until(lambda: sum(g["status"] == "ok" for g in running.state()["gauges"]) == 3)
        yield running


@pytest.fixture(scope="module")
def service(bow, panel, tmp_path_factory):
    with serving(bow, panel, tmp_path_factory.mktemp("status")) as running:
        yield running


def test_metrics_parse_and_keep_names_whole(service):
    families = text_string_to_metric_families(service.get("metrics")[1].decode())
    samples = [sample for family in families for sample in family.samples]
    up = {s.labels["camera"]: s.value for s in samples if s.name == "helmsight_camera_up"}
    assert up == {"bow": 1, "panel": 1, f"lost {NAME}": 0}
    gauges = {s.labels["gauge"]: s.value for s in samples if s.name == "helmsight_gauge_value"}
    assert gauges[NAME] == pytest.approx(5, abs=0.1)


def test_healthz_names_the_fault(service):
    status, text = service.get("healthz")
    assert (status, b"/no/such.mp4" in text) == (503, True)


@pytest.mark.parametrize(
    ("method", "path", "host", "status"),
    [
        ("POST", "/", "localhost", 405),
        ("GET", "/../config.py", "localhost", 404),
        ("GET", "/cameras/1.jpg", "localhost", 404),
        ("GET", "/state.json", "elsewhere.invalid", 403),
    ],
)
def test_it_is_read_only_and_local(service, method, path, host, status):
    address = urlsplit(service.url)
    assert address.hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(address.hostname, address.port)
    connection.request(method, path, headers={"Host": host})
    assert connection.getresponse().status == status
    connection.close()


def test_a_port_that_is_taken_stops_nothing_else(bow, bridge, cable, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config = f"{bow}{bridge}[status]\nport = {taken.getsockname()[1]}"
        with Running(tmp_path, config) as running:
            until(lambda: cable.times(b"ROLL"))
    assert "Set [status] port" in running.log


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_in_a_browser_and_when_the_service_stops(bow, panel, tmp_path):
    with serving(bow, panel, tmp_path) as service, browsing() as page:
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        for event in ("pageerror", "dialog"):
            page.on(event, lambda error: errors.append(error))
        page.goto(service.url)
        expect(page.locator("#angles")).to_contain_text("roll +")
        for text in (NAME, "bar", "dial 1 on panel, not sent"):
            expect(page.locator("#gauges")).to_contain_text(text)
        expect(page.locator("#troubles")).to_contain_text(f"camera lost {NAME}")
        expect(page.locator("#world")).to_have_attribute("visibility", "visible")
        pictures = page.locator("img:visible")
        until(
            lambda: (
                pictures.evaluate_all("all => all.map(x => x.naturalWidth)") == [640, 496, 640, 960]
            )
        )
        assert page.locator("img").count() == 5

        service.stop()
        expect(page.locator("#troubles")).to_have_text("The service does not answer.")
        expect(page.locator("#angles")).to_have_text("No attitude")
        expect(page.locator("#gauges")).to_have_text("None")
    assert not errors
    assert all(url.startswith(service.url) for url in asked)
