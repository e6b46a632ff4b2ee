"""Training data and recipes for the built-in trackers."""
