"""Commands for what is installed: `list` and `train`."""

from importlib.metadata import entry_points
from pathlib import Path

import click

from trackbench.cli import options


@click.command("list")
@options.data_root
def list_installed(data: Path | None) -> None:
    """List the installed trackers, and the benchmarks with what is on disk of each."""
    from trackbench.benchmarks import BENCHMARKS
    from trackbench.catalogue import data_root, open_dataset
    from trackbench.errors import TrackbenchError
    from trackbench.plugins import registered

    click.echo("Trackers")
    for name, point in registered().items():
        click.echo(f"  {name:<18} {point.value}")
    root = data_root(data)
    click.echo(f"\nDatasets in {root}")
    others = sorted({path.name for path in root.glob("[!.]*/")} - BENCHMARKS.keys())
    for name in (*BENCHMARKS, *others):
        state = "synthetic, generated on first use"
        try:
            if name != "demo":
                dataset = open_dataset(name, root)
                state = f"{len(dataset.chosen)} of {dataset.full_size} sequences"
        except TrackbenchError:
            state = "not found" if name in BENCHMARKS else ""
        if state:
            click.echo(f"  {name:<18} {state}")


class Pluggable(click.Group):
    """A group that also has a subcommand for each of its entry points."""

    plugin_group: str

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *entry_points(group=self.plugin_group).names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        points = entry_points(group=self.plugin_group, name=cmd_name)
        return next((point.load() for point in points), None)


class Trainers(Pluggable):
    plugin_group = "trackbench.trainers"


@click.group(cls=Trainers)
def train() -> None:
    """Train a built-in network's weights."""
