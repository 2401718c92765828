"""The format of the service's own recordings."""
