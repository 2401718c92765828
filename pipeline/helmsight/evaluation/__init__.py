"""Data sets, metrics, baselines and the benchmark."""
