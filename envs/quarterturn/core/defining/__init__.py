"""What a game's author fills in, and the helpers for that. `quarterturn.authoring` makes them public."""
