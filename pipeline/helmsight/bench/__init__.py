"""The parts of `helmsight bench`. Each module has a `report`."""
