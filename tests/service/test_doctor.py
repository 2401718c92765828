import pytest

from support import helmsight

pytest.importorskip("gi")


def doctor(config, folder):
    (folder / "c.toml").write_text(config)
    return helmsight("doctor", "--config", folder / "c.toml", "--backend=onnx")


def test_a_sound_installation_passes_and_nothing_is_sent(bow, bridge, cable, tmp_path):
    done = doctor(bow + bridge, tmp_path)
    assert (done.returncode, "camera bow: delivers 640x360" in done.stdout) == (0, True)
    assert not cable.lines


def test_each_fault_comes_with_a_command(panel, tmp_path):
    config = f"""{panel}image_size = [640, 480]
        [cameras.usb]
        source = "/dev/video97"
        tasks = ["sealine"]
        [outputs.a]
        port = "{tmp_path}/absent"
    """
    done = doctor(config, tmp_path)
    lines = done.stdout.splitlines()
    faults = {
        line.split(":")[0][6:]: lines[n + 1] for n, line in enumerate(lines) if "FAULT" in line
    }
    assert (done.returncode, list(faults)) == (1, ["camera panel", "camera usb", "output a"])
    assert all(fix.strip().startswith("fix: ") for fix in faults.values())
