"""Outputs that are a stream of bytes, on a serial line or in datagrams."""
