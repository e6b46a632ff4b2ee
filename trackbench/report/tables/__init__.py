"""Scores as text: for people with three decimals, for programs in full."""
