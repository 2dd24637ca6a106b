"""Arguments and options that several commands share."""

from pathlib import Path

import click

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)

table_output = click.option(
    "-o", "--output", type=OUTPUT_FILE, required=True, help="The table to write: .csv or .parquet."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
accuracy = click.option(
    "--accuracy",
    type=click.Choice(["draft", "standard", "fine"], case_sensitive=False),
    default="standard",
    show_default=True,
    help="How many Fourier orders the solver keeps.",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on, in place of local cores."
)
