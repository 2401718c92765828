"""From network maps to measurements. No I/O and no clock."""
