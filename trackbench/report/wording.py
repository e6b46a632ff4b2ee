"""What tables and plots call things, and how they write figures."""

from trackbench.evaluation.leaderboard import Leaderboard
from trackbench.scoring.declarations import Metric

ATTRIBUTES = {
    "ARC": "aspect ratio change",
    "ARV": "aspect ratio variation",
    "AS": "adversarial samples",
    "BC": "background clutter",
    "CM": "camera motion",
    "DEF": "deformation",
    "FCM": "fast camera motion",
    "FM": "fast motion",
    "FOC": "full occlusion",
    "IE": "imaging effects",
    "INV": "invisibility",
    "IPR": "in-plane rotation",
    "IV": "illumination variation",
    "LO": "large occlusion",
    "LR": "low resolution",
    "LT": "long term",
    "MB": "motion blur",
    "MS": "modality switch",
    "OB": "object blur",
    "OCC": "occlusion",
    "OE": "obstruction effects",
    "OM": "object motion",
    "OPR": "out-of-plane rotation",
    "OV": "out of view",
    "POC": "partial occlusion",
    "ROT": "rotation",
    "SO": "small object",
    "SOA": "similar objects around",
    "SOB": "similar object",
    "SV": "scale variation",
    "TC": "thermal crossover",
    "TE": "target effects",
    "VC": "viewpoint change",
    "WC": "weather conditions",
}
OTHER_MEANINGS = {"avist": {"CM": "camouflage"}}
EXPERIMENTS = {
    "ope": "one-pass evaluation",
    "tre": "temporal robustness evaluation",
    "sre": "spatial robustness evaluation",
    "longterm": "long-term experiment",
    "realtime": "real-time experiment",
}


def dataset_name(board: Leaderboard) -> str:
    """Return a benchmark's name as papers write it, or that of a user's own dataset."""
    benchmark = board.dataset.benchmark
    return (
        benchmark.title if benchmark.title and not benchmark.is_synthetic else board.dataset.title
    )


def attribute_names(board: Leaderboard) -> dict[str, str]:
    """Return what the abbreviations of a dataset's attributes stand for."""
    return ATTRIBUTES | OTHER_MEANINGS.get(board.dataset.like or board.dataset.name, {})


def short_caption(board: Leaderboard) -> str:
    """Name the dataset, with the experiment and the number of sequences if they are unusual."""
    name, count, full = board.experiment.name, len(board.sequences), board.dataset.full_size
    parts = [dataset_name(board)]
    if name != board.dataset.benchmark.experiment:
        parts.append(_experiment(name))
    if 0 < count < full:
        parts.append(f"{count} of {full} sequences")
    return ", ".join(parts)


def caption(board: Leaderboard) -> str:
    """Say all that a leaderboard's title does, with proper names in place of those one types."""
    return f"{dataset_name(board)}, {conditions(board)}"


def conditions(board: Leaderboard) -> str:
    """Say how a dataset was scored: the experiment, the sequences, the rules and the convention."""
    if not board.entries:
        is_withheld = board.dataset.benchmark.is_scored_by_server
        return "scored by its server" if is_withheld else "not scored here"
    return ", ".join([_experiment(board.experiment.name), *board.conditions])


def in_words(words: list[str]) -> str:
    """Join words as a sentence does.

    Example:
        >>> in_words(["a", "b", "c"]), in_words(["a"])
        ('a, b and c', 'a')
    """
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def figure_text(value: float, metric: Metric, is_percent: bool = False) -> str:
    """Write a figure for people.

    Example:
        >>> auc = Metric("auc", "AUC", is_share=True)
        >>> figure_text(0.6543, auc), figure_text(0.6543, auc, is_percent=True)
        ('0.654', '65.4')
    """
    if is_percent and metric.is_share:
        return f"{100 * value:z.{max(metric.decimals - 2, 0)}f}"
    return f"{value:z.{metric.decimals}f}"


def _experiment(name: str) -> str:
    return EXPERIMENTS.get(name, f"{name} experiment")
