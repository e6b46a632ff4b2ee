"""Readers of training sets."""
