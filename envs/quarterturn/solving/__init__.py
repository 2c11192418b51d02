"""Alpha-beta search, and the exact answers that rest on it."""
