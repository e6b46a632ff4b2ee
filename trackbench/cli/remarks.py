"""How a command that read results ends."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from trackbench.report.selection import Remarks


def finish(*outcomes: "Remarks") -> None:
    """Say what a reader should know, and fail if any results could not be used."""
    for note in dict.fromkeys(note for one in outcomes for note in one.notes):
        click.echo(f"Note: {note}", err=True)
    if faults := dict.fromkeys(fault for one in outcomes for fault in one.faults):
        raise click.ClickException("\n".join(faults))
