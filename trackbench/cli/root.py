"""The `trackbench` command."""

import atexit
import gc
from typing import Any

import click

from trackbench.cli import data, figures, packing, plugins, results, running, sweeping, videos
from trackbench.errors import TrackbenchError
from trackbench.plugins.registry import COMMANDS


class Root(plugins.Pluggable):
    """Shows what the user can fix as a message, and not as a traceback."""

    plugin_group = COMMANDS

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as after `| head`.
        except (TrackbenchError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=Root,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Plug-ins add more commands, such as `salience`; `trackbench list` names them.",
)
@click.version_option(package_name="trackbench")
def main() -> None:
    """Evaluate single-object visual trackers under the OTB and VOT protocols.

    \b
    Start with:  trackbench run --tracker static --dataset demo
    """
    # Python's search for garbage, while modules load and again at exit, would take a tenth of a
    # short command, and find none.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


for command in (
    running.run,
    running.check,
    sweeping.sweep,
    results.score,
    results.compare,
    figures.plot,
    figures.report,
    videos.show,
    videos.track,
    packing.pack,
    data.data,
    plugins.list_installed,
    plugins.train,
):
    main.add_command(command)
