"""Questions about games and agents: checks, matches and grades."""
