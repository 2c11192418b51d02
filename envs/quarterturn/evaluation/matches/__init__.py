"""Matches: who sits where, playing the games, and what they show."""
