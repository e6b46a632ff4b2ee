"""Find other people's trackers and commands, and build the trackers."""
