"""Training the sea-line models."""
