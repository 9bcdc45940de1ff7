"""The --lab option, which may come before or after the subcommand."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab

if TYPE_CHECKING:
    import polars as pl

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
    given = click.get_current_context().meta.get(_KEY)
    return Lab.at(given or os.environ.get("TASTE_LAB") or "lab")


def stored_study(lab: Lab, study: str) -> "dict[str, pl.DataFrame]":
    """The tables of a study that the user names."""
    from dagster_taste.study import listed
    from dagster_taste.warehouse.store import study_states, study_tables

    stored = study_states(lab) if lab.root.exists() else {}
    if study not in stored:
        known = listed(sorted(stored), 10) or "none"
        raise UsageError(f"{lab.root} has no study '{study}'. Its studies: {known}.")
    return study_tables(lab, study)
