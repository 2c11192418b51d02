"""Played games: read from text, and turned into arrays and pictures."""
