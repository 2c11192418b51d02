"""Solves every position of a small house."""
