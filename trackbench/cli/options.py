"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# Resolved at once, since a tracker that runs in this process may change the current folder.
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
FILE = click.Path(dir_okay=False, resolve_path=True, path_type=Path)


def together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(options), command)


def _settings(
    ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair or not pair.partition("=")[0].isidentifier():
            raise click.BadParameter(f"{pair!r} is not key=value")
    return dict(pair.split("=", 1) for pair in pairs)


def _with_realtime(command: Callable[..., Any]) -> Callable[..., Any]:
    """Fold `--realtime` into `--experiment`, so that commands pass on the API's own arguments."""

    @wraps(command)
    def folded(experiment: str | None, realtime: bool, **given: Any) -> Any:
        if realtime and experiment not in (None, "realtime"):
            raise click.UsageError(f"--realtime contradicts --experiment {experiment}")
        return command(experiment="realtime" if realtime else experiment, **given)

    return folded


like = click.option(
    "--like", metavar="BENCHMARK", help="Read, run and score the folder by this benchmark's rules."
)
data_root = click.option(
    "--data", type=FOLDER, help="Data root.  [default: $TRACKBENCH_DATA, else datasets]"
)
sequences = click.option("--sequences", metavar="A,B", help="Only these sequences.")
roots = together(
    data_root,
    like,
    click.option(
        "--results", type=FOLDER, default="results", show_default=True, help="Results root."
    ),
)
places = together(roots, sequences)
experiment = together(
    click.option(
        "--experiment",
        metavar="NAME",
        help="ope, tre, sre, baseline, unsupervised, realtime, anchors, longterm, vots, or one "
        "that the benchmark adds.  [default: the benchmark's own, else ope]",
    ),
    click.option("--realtime", is_flag=True, help="Short for --experiment realtime."),
    _with_realtime,
)
labels = click.option(
    "--tracker", "trackers", metavar="LABEL", multiple=True, help="Repeatable.  [default: all]"
)
stored = together(
    experiment,
    click.option(
        "--overlap",
        type=click.Choice(["raster", "exact"]),
        default="raster",
        show_default=True,
        help="For VOT's experiments: count pixels as the challenge does, or use polygon geometry.",
    ),
    click.option(
        "--convention",
        type=click.Choice(["official", "pytracking", "pytracking-fork", "pysot"]),
        default="official",
        show_default=True,
        help="Whose rules score one-pass results. Most recent papers use pytracking-fork.",
    ),
    places,
)
published = click.option("--published", is_flag=True, help="Add figures quoted from papers.")
seed = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="For resampling."
)
table_format = click.option(
    "--format",
    type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
    default="table",
    show_default=True,
)
constructor = together(
    click.option(
        "--set",
        "settings",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_settings,
        help="A constructor argument; repeatable.",
    ),
    click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."),
    click.option(
        "--python",
        metavar="PATH",
        help="The interpreter, or environment folder, that the tracker runs in.",
    ),
    click.option(
        "--adapter",
        default="auto",
        show_default=True,
        help="The toolkit that the tracker was written for: got10k, pysot, pytracking or none.",
    ),
)
launch = together(
    constructor,
    click.option(
        "--timeout",
        "timeout_seconds",
        type=click.FloatRange(0, min_open=True),
        default=600,
        show_default=True,
        metavar="SECONDS",
        help="Limit on each tracker call.",
    ),
    click.option("--in-process", is_flag=True, help="No worker process or timeout, so pdb works."),
)
tracker = click.option(
    "--tracker", required=True, help="A name from `trackbench list`, file.py:Class or module:Class."
)
run = together(
    tracker,
    click.option("--dataset", required=True, help="A benchmark, or a folder under the data root."),
    experiment,
    click.option(
        "--budget-ms", type=float, help="Real-time budget; VOT's official one is 50.  [default: 40]"
    ),
    click.option(
        "--repetitions",
        type=int,
        help="Most runs per sequence.  [default: 15 for baseline, else 1]",
    ),
    click.option("--name", metavar="LABEL", help="[default: the tracker's name]"),
    click.option(
        "--convention",
        default="official",
        show_default=True,
        help="Give the first box, and score, as pytracking, pytracking-fork or pysot would; "
        "got10k sets the first box only.",
    ),
    click.option("--force", is_flag=True, help="Redo these sequences; old results are set aside."),
    click.option(
        "--accept-changes",
        is_flag=True,
        help="Go on with stored results although the tracker's files or boxes have changed.",
    ),
    launch,
    click.option("--jobs", type=click.IntRange(1), help="Sequences at once.  [default: 1]"),
    click.option(
        "--batch",
        type=click.IntRange(1),
        default=1,
        show_default=True,
        help="Sequences that share each call of a tracker that has slots.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--share-machine", is_flag=True, help="Let real-time runs go in parallel too."),
    places,
)


def words(text: str | None) -> list[str]:
    """Return the items of an option such as `a,b`."""
    return [word.strip() for word in (text or "").split(",") if word.strip()]
