"""The command line. Commands import what they need when they run, so `--help` is instant."""

from trackbench.cli.root import main

__all__ = ["main"]
