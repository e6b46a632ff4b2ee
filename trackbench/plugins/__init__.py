"""Find other people's trackers, benchmarks and commands, and load the trackers."""
