"""Training MacuNet and the numeral reader."""
