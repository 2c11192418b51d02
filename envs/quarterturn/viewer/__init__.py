"""Playing and watching games, in a browser or a terminal."""
