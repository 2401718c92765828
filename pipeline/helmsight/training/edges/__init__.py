"""Training the edge net and ISKELM."""
