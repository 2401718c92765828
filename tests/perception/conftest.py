import pytest

from helmsight.engines.loader import EngineOptions, EngineSet


@pytest.fixture(scope="session")
def shipped():
    """Opens the shipped models, on the CPU."""
    with EngineSet(EngineOptions("onnx")) as engines:
        yield engines.open
