"""Scorers: each measures a sequence's runs, and then summarises the sequences."""
