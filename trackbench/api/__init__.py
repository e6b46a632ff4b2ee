"""The commands as Python functions. Scores come as pandas tables."""

from trackbench.api.results import compare, plot, score, table, write_report
from trackbench.api.running import evaluate, run
from trackbench.api.videos import show, track

__all__ = ["compare", "evaluate", "plot", "run", "score", "show", "table", "track", "write_report"]
