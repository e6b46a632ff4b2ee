"""Trials as a table, with the best on the tuning split first."""

from collections.abc import Iterable

from trackbench.report.tables.formats import render
from trackbench.report.tables.model import Table, plain_column
from trackbench.store.privacy import public_setting, readable
from trackbench.sweep.trials import Sweep, Trial


def render_ranking(sweep: Sweep, trials: Iterable[Trial], style: str) -> str:
    ranked = sorted(trials, key=lambda trial: sweep.metric.rank_key(trial.tuned))
    plan, metric = sweep.plan, sweep.metric.name
    fixed = {  # A setting that is not searched may be a secret, and tables get published.
        key: readable(public_setting(key, value))
        for key, value in ranked[0].settings.items()
        if all(trial.settings[key] == value for trial in ranked)
    }
    rows = [
        {
            "rank": rank,
            **(one.settings | fixed),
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
