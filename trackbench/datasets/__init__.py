"""Readers for the layouts that datasets come in, and ways to get and check them."""
