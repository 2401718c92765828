"""From what is printed on a dial to the value at each angle."""
