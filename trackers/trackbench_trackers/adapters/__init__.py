"""Trackers that were written for something else, behind `init` and `update`."""
