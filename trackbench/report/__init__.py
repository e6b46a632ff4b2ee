"""Scores of several trackers side by side, as tables and plots."""
