"""The games in the shapes that other frameworks expect."""
