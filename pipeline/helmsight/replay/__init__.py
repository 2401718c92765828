"""Driving the pipeline from a recording."""
