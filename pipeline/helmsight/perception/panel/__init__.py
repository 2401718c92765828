"""Holding on to the instruments that one camera sees, whatever their kind."""
