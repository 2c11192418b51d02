"""The exact value of every position, for a game whose definition has a plan for that."""
