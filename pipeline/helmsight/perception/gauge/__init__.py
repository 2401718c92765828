"""Analogue dials."""
