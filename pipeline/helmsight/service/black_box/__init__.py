"""The service's own recordings."""
