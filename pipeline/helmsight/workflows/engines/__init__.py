"""Packing engines into bundles, and installing them."""
