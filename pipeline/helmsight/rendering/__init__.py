"""Rendered scenes with known answers, and overlays of results."""
