"""The --lab option, which may come before or after the subcommand."""

from pathlib import Path

import click

from dagster_taste.lab.folder import Lab

_KEY = "dagster_taste.lab"


def _remember(context: click.Context, _: click.Parameter, folder: Path | None) -> None:
    if folder is not None:
        context.meta[_KEY] = folder


lab_option = click.option(
    "--lab",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    callback=_remember,
    expose_value=False,
    help="The lab folder. [default: TASTE_LAB, else ./lab]",
)


def chosen_lab() -> Lab:
    return Lab.chosen(click.get_current_context().meta.get(_KEY))
