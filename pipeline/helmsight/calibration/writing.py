"""Dial and mount files as text that a person can correct."""

import tomlkit

from helmsight.calibration.dial_file import DialFile
from helmsight.calibration.mount import Mount


def dial_text(file: DialFile) -> str:
    document = tomlkit.document()

    def say(*lines: str) -> None:
        for line in lines:
            document.add(tomlkit.comment(line) if line else tomlkit.nl())

    say("A Helmsight dial file. Compare it with its preview picture, and correct it here.")
    document["format"] = file.format
    if file.image_size and file.box:
        document["image_size"], document["box"] = file.image_size, [round(x) for x in file.box]
    if file.unit:
        document["unit"] = file.unit
    else:
        say('unit = "bar"')
    say(
        "",
        "Angles run clockwise from straight up, as on the preview's protractor.",
        "Add, change or remove marks. One with no value is passed over.",
    )
    document["marks"] = marks = tomlkit.array().multiline(True)
    for mark in file.marks:
        row = tomlkit.inline_table()
        row["angle_deg"] = round(mark.angle_deg, 1)
        if mark.value is not None:
            row["value"] = _plain(mark.value)
        marks.append(row)
    say("", "What Helmsight saw. It tells by them whether the picture has turned since.")
    document["landmarks"] = landmarks = tomlkit.array().multiline(True)
    landmarks.extend([name, round(angle, 1)] for name, angle in file.landmarks)
    return document.as_string()


def mount_text(mount: Mount) -> str:
    return tomlkit.dumps({"format": 1, **_mount_fields(mount)})


def inline_mount_text(mount: Mount) -> str:
    """For a camera's table in the config."""
    table = tomlkit.inline_table()
    table.update(_mount_fields(mount))
    return tomlkit.dumps({"mount": table}).strip()


def _mount_fields(mount: Mount) -> dict[str, float]:
    return {name: _plain(value) for name, value in vars(mount).items()}


def _plain(value: float) -> float:
    """As a person would write it: 2 for 2.0, and 0.3 for 0.30000000000000004."""
    return int(value) if value == int(value) else float(f"{value:.7g}")
