"""Is a game right? `quarterturn.check`, and the smoke test."""
