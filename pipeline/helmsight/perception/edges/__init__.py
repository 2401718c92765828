"""Edge maps, by three methods."""
