"""Config, scheduling, the live service and replay."""
