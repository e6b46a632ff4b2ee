"""Trackers drawn on their video: stored results, or a run on the user's own footage."""
