"""The limits that several parts of the gauge reader share."""

SEEN_END = 0.25
"""The heat from which an end of the scale is likelier to be there than where numerals put it."""

SURE_END = 0.45
"""The heat from which an end needs no numeral to bear it out."""

CLEAR_TEXT = 0.8
"""The chance from which a text is taken as read."""

CONFIRMED = 2.5
"""The score from which numerals alone make a scale. Each earns up to 1, and any two fit a line."""
