"""What follows from the tasks' records, other sensors and the passing of time."""
