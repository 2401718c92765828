"""When a gauge should raise an alarm."""

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from helmsight.core.settings import Settings


class Limits(Settings):
    """In the gauge's own unit."""

    low: float | None = None
    high: float | None = None
    hysteresis: NonNegativeFloat | None = None
    """How far back inside a limit the value must come before its alarm clears."""
    unreadable_s: PositiveFloat = 10

    @model_validator(mode="after")
    def _in_order(self) -> "Limits":
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError(
                f"low is {self.low:g} and high {self.high:g}. Give a low below the high."
            )
        return self
