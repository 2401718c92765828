"""What is printed on a dial."""
