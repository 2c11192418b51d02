"""Reading games from text."""
