"""The `nanofin` command."""

import click

# Kedro imports this package and looks here for project commands. We add none.
cli = click.Group()
