"""What an experiment is, and the one loop that puts a tracker through it."""
