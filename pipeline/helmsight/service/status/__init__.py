"""The read-only status page, /healthz and /metrics."""
