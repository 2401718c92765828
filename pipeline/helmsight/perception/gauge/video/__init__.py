"""One dial over time."""
