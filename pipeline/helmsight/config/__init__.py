"""The TOML config (see docs/configuration.md)."""
