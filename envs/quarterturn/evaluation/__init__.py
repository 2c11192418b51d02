"""How good is an agent? Matches, tournaments, exploitability and grades."""
