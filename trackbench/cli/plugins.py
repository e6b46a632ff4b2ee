"""Commands for what is installed: `list` and `train`."""

from pathlib import Path

import click

from trackbench.cli import options
from trackbench.errors import TrackbenchError
from trackbench.plugins.registry import COMMANDS, TRACKERS, TRAINERS, registered


@click.command("list")
@options.data_root
def list_installed(data: Path | None) -> None:
    """List the installed trackers and plug-in commands, and the datasets on disk."""
    from trackbench.catalogue.benchmarks import benchmark_names
    from trackbench.catalogue.finding import data_root, open_dataset

    for title, group in (("Trackers", TRACKERS), ("\nCommands from plug-ins", COMMANDS)):
        click.echo(title)
        for name, point in registered(group).items():
            click.echo(f"  {name:<18} {point.value}")
    root = data_root(data)
    click.echo(f"\nDatasets in {root}")
    benchmarks = benchmark_names()
    others = sorted({path.name for path in root.glob("[!.]*/")} - set(benchmarks))
    for name in (*benchmarks, *others):
        state = "synthetic, generated on first use"
        try:
            if name != "demo":
                dataset = open_dataset(name, root)
                state = f"{len(dataset.chosen)} of {dataset.full_size} sequences"
        except TrackbenchError:
            state = "not found" if name in benchmarks else ""
        if state:
            click.echo(f"  {name:<18} {state}")


class Pluggable(click.Group):
    """A group that also has a subcommand for each of its entry points."""

    plugin_group: str

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        point = registered(self.plugin_group).get(cmd_name)
        return point.load() if point else None


class Trainers(Pluggable):
    plugin_group = TRAINERS

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(registered(TRAINERS))


@click.group(cls=Trainers)
def train() -> None:
    """Train a built-in network's weights."""
