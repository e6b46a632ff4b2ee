"""Checkpoint files, and the shipped weights."""
