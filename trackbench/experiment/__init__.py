"""The protocols, and the one loop that puts a tracker through them."""
