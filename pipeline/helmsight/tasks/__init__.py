"""The work that is done on frames, and the pipeline that joins it up. None of it reads a clock."""
