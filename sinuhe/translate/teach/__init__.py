"""Learning from a user's corrections."""
