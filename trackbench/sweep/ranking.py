"""Trials as a table, with the best on the tuning split first."""

from collections.abc import Iterable

from trackbench.report.tables.layouts import render
from trackbench.report.tables.model import Table, plain_column
from trackbench.sweep.trials import Sweep, Trial


def render_ranking(label: str, sweep: Sweep, trials: Iterable[Trial], style: str) -> str:
    ranked = sorted(trials, key=lambda trial: (trial.tuned is None, -(trial.tuned or 0)))
    metric = ranked[0].metric or "score"
    rows = [
        {
            "rank": rank,
            **one.settings,
            f"tuned_{metric}": one.tuned,
            f"held_out_{metric}": one.held_out,
        }
        for rank, one in enumerate(ranked, start=1)
    ]
    tuning, held_out = sweep.splits
    title = (
        f"{label} on {sweep.dataset.title}, {sweep.experiment.title}: tuned on "
        f"{len(tuning.chosen)} sequences, with {len(held_out.chosen)} held out"
    )
    columns = [plain_column(key, (row[key] for row in rows)) for key in rows[0]]
    return render([Table(title, columns)], rows, style)
