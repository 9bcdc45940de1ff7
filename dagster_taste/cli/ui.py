"""taste ui"""

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@lab_option
def ui(port: int) -> None:
    """Start the Dagster UI and daemon for the lab, on loopback."""
    from dagster_taste.orchestration.server import serve
    from dagster_taste.warehouse.files import recover

    lab = chosen_lab()
    recover(lab)
    click.echo(plain(f"Starting the Dagster UI for {lab.root}"), err=True)
    serve(lab, port, lambda address: click.echo(f"Open {address} in a browser. Ctrl-C stops it."))
