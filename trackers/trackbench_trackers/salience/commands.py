import click


@click.command()
def salience() -> None:
    """Write salience maps for images."""
