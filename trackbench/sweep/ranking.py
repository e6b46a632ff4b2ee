"""Trials as a table, with the best on the tuning split first."""

from collections.abc import Iterable

from trackbench.report.tables.formats import render
from trackbench.report.tables.model import Table, plain_column
from trackbench.sweep.trials import Sweep, Trial


def render_ranking(sweep: Sweep, trials: Iterable[Trial], style: str) -> str:
    ranked = sorted(trials, key=lambda trial: sweep.metric.rank_key(trial.tuned))
    plan, metric = sweep.plan, sweep.metric.name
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
    rules = plan.dataset.evaluation(plan.experiment.name).scorer.rules
    title = (
        f"{plan.label} on {plan.dataset.title}, {plan.experiment.title}, {rules}: "
        f"tuned on {len(tuning.chosen)} sequences, with {len(held_out.chosen)} held out"
    )
    columns = [plain_column(key, (row[key] for row in rows)) for key in rows[0]]
    return render([Table(title, columns)], rows, style)
