"""Search a tracker's parameters on some sequences, and report each trial on the others too."""
