"""Turn a command's options into what the runner and the reports take."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trackbench.cli import options

if TYPE_CHECKING:
    from trackbench.catalogue import Dataset
    from trackbench.experiment.protocols import Experiment
    from trackbench.report.selection import Selection
    from trackbench.runner.jobs import Launch
    from trackbench.runner.placement import Placement


@dataclass(frozen=True)
class Request:
    """What the options of `run` and `sweep` ask for."""

    launch: "Launch"
    dataset: "Dataset"
    experiment: "Experiment"
    placement: "Placement"
    label: str


def launch_of(
    tracker: str,
    settings: dict[str, str],
    adapter: str,
    device: str,
    timeout: float,
    batch: int = 1,
) -> "Launch":
    from trackbench.plugins.factory import TrackerSpec
    from trackbench.runner.jobs import Launch

    return Launch(TrackerSpec(tracker, settings, adapter), device, timeout, batch)


def request_of(
    *,
    dataset: str,
    data: Path | None,
    sequences: str | None,
    experiment: str | None,
    realtime: bool,
    budget_ms: float | None,
    repetitions: int | None,
    name: str | None,
    jobs: int | None,
    in_process: bool,
    scheduler: str | None,
    share_machine: bool,
    **given: Any,
) -> Request:
    from trackbench.catalogue import open_dataset
    from trackbench.core.names import safe_name
    from trackbench.runner.placement import Placement

    launch, placement = launch_of(**given), Placement(jobs, in_process, scheduler, share_machine)
    label = safe_name(launch.spec.label if name is None else name, "label")
    opened = open_dataset(dataset, data, sequences)
    protocol = opened.experiment(
        options.experiment_name(experiment, realtime), budget_ms, repetitions
    )
    if (scheduler or (jobs or 1) > 1) and placement.at_once(protocol) == 1 and jobs != 1:
        click.echo(
            "Real-time runs go one at a time, since contention changes their score; "
            "--share-machine overrides that.",
            err=True,
        )
    if scheduler:
        click.echo(f"Sending jobs to {scheduler}; they wait there until it has workers.", err=True)
    return Request(launch, opened, protocol, placement, label)


def selection_of(experiment: str | None, realtime: bool, **given: Any) -> "Selection":
    from trackbench.report.selection import Selection

    return Selection(experiment=options.experiment_name(experiment, realtime), **given)
