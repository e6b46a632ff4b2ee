"""Scores as pure functions over arrays: measure each sequence, then summarise."""
