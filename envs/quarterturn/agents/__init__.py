"""Players, the searches that only they use, and the table at which they sit."""
