"""How often a policy's move is exactly right."""
