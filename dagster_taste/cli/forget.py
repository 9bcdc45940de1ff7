"""taste forget"""

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain


@click.command()
@click.argument("study")
@lab_option
def forget(study: str) -> None:
    """Remove a study's stored rows, reports and run history."""
    from dagster_taste.orchestration.runner import forget as remove
    from dagster_taste.pipeline.forget import remaining_files

    lab = chosen_lab()
    remove(lab, study)
    click.echo(plain(f"Forgot '{study}': its rows, fit, reports and runs are gone from the lab."))
    click.echo("It stays forgotten until `taste run` is given it again.")
    if remaining := remaining_files(lab, study):
        click.echo("Its session files remain. To erase them too, delete:")
        for path in remaining:
            click.echo(plain(f"  {path}"))
