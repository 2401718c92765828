"""Following the dials of one camera over time."""
