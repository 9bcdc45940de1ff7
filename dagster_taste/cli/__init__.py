"""The `taste` command. Each subcommand imports what it needs when it runs, to start fast."""

import gc
import os
from typing import Any

import click

from dagster_taste.cli.check import check
from dagster_taste.cli.demo import demo
from dagster_taste.cli.forget import forget
from dagster_taste.cli.lab import export, ui
from dagster_taste.cli.options import lab_option
from dagster_taste.cli.planning import design, power, simulate
from dagster_taste.cli.run import run
from dagster_taste.cli.setup import setup
from dagster_taste.cli.sql import sql
from dagster_taste.cli.terminal import plain
from dagster_taste.errors import TasteError, UsageError


class _Taste(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly on this one.
        except (TasteError, OSError) as error:
            click.echo("Error: " + "\n".join(map(plain, str(error).split("\n"))), err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)


@click.group(
    cls=_Taste, commands=[run, check, sql, demo, ui, setup, export, forget, design, power, simulate]
)
@lab_option
@click.version_option(package_name="dagster-taste")
def main() -> None:
    """Quality assurance for sensory panels: who needs attention, and which products differ."""


def command() -> None:
    """The `taste` program. The libraries' imports make millions of objects that never die."""
    gc.set_threshold(2_000_000)
    # NumPy and SciPy would each start threads that spin, and that we never use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        main()
    finally:
        gc.freeze()
