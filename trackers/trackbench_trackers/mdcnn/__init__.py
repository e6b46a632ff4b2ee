"""Multi-domain CNN trackers, which classify candidate boxes and learn online."""
