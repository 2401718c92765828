"""Where a dial, its scale and its needle lie in a picture."""
