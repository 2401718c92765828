"""Rendered dials: the training data of the gauge models, and the demo's panel."""
