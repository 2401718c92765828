"""Why a record has no value, and the states of the service's parts (see docs/outputs.md)."""

from enum import Enum, auto


class BaseStatus(str, Enum):
    """A member is its name in lower case, as a string. A task may derive statuses of its own."""

    @staticmethod
    def _generate_next_value_(name: str, *_: object) -> str:
        return name.lower()

    def __str__(self) -> str:
        return str.__str__(self)

    def __repr__(self) -> str:
        return str.__repr__(self)

    @property
    def words(self) -> str:
        return self.replace("_", " ")


class Status(BaseStatus):
    OK = auto()

    # Of any task.
    INVALID = auto()
    FROZEN = auto()
    STALE = auto()
    TOO_SMALL = auto()
    AMBIGUOUS = auto()
    OUTLIER = auto()
    WRONG_CALIBRATION = auto()

    # Of attitude.
    NO_LINE = auto()
    NO_ANGLES = auto()
    UNTRUSTED = auto()
    CAMERAS_DISAGREE = auto()

    # Of a gauge.
    LEARNING = auto()
    OVER_RANGE = auto()
    UNDER_RANGE = auto()
    NO_DIAL = auto()
    NO_NEEDLE = auto()
    TWO_NEEDLES = auto()
    COVERED = auto()
    GLARE = auto()
    BLURRED = auto()
    TOO_DARK = auto()
    UNCLEAR_SCALE = auto()
    RANGE_MISMATCH = auto()
    UNIT_MISMATCH = auto()
    DIAL_MISMATCH = auto()
    BOX_OUTSIDE = auto()
    WRONG_RESOLUTION = auto()

    # Of a part of the service.
    LOADING = auto()
    LOST = auto()
    UNCHANGING = auto()
    FAILED = auto()
    UNAVAILABLE = auto()
    UNREADABLE = auto()
    ROLLED_BACK = auto()
    REPLACED = auto()
    RESTARTING = auto()


PAST_END: dict[BaseStatus, int] = {Status.UNDER_RANGE: -1, Status.OVER_RANGE: 1}
"""The statuses of a value beyond its instrument's range, and on which side."""
