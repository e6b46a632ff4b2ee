"""The built-in trackers: plug-ins like anyone else's, using only trackbench's public API."""
