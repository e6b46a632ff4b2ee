"""How a command that read results ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from trackbench.evaluation.diagnostics import Diagnostics


@contextmanager
def reported() -> Iterator["Diagnostics"]:
    """Yield a collector. Afterwards print its notes, and fail if it has faults."""
    from trackbench.evaluation.diagnostics import Diagnostics

    yield (diagnostics := Diagnostics())
    for note in diagnostics.notes:
        click.echo(f"Note: {note}", err=True)
    if diagnostics.faults:
        raise click.ClickException("\n".join(diagnostics.faults))
