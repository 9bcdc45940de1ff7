"""`taste ui` and `taste export`: the short commands that act on a lab."""

from pathlib import Path

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain
from dagster_taste.errors import UsageError


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@lab_option
def ui(port: int) -> None:
    """Start the Dagster UI and daemon for the lab, on loopback."""
    from dagster_taste.lab.warehouse.files import recover
    from dagster_taste.orchestration.server import serve

    lab = chosen_lab()
    recover(lab)
    click.echo(plain(f"Starting the Dagster UI for {lab.root}"), err=True)
    serve(lab, port, lambda address: click.echo(f"Open {address} in a browser. Ctrl-C stops it."))


@click.command()
@click.argument("study")
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.xlsx"
)
@click.option("--force", is_flag=True, help="Replace FILE even if it is no untouched export.")
@lab_option
def export(study: str, out: Path, force: bool) -> None:
    """Write a study's tables as a workbook."""
    from dagster_taste import kinds
    from dagster_taste.atomic import replacing
    from dagster_taste.lab.warehouse.store import stored_study
    from dagster_taste.report.workbook import is_export, workbook

    lab = chosen_lab()
    if out.suffix.lower() != ".xlsx":
        raise UsageError(f"--out must end in .xlsx, and {out} does not.")
    if out.resolve().is_relative_to(lab.inbox.resolve()):
        raise UsageError("--out is in the inbox, where it would be read as a session file.")
    if out.exists() and not (force or is_export(out)):
        raise UsageError(
            f"{out} exists, and is not a workbook as we exported it. Give another name, or --force."
        )
    tables = stored_study(lab, study)
    with replacing(out) as draft:
        draft.touch(0o600)
        draft.write_bytes(workbook(study, tables, kinds.tables() | kinds.views()))
    click.echo(plain(f"Wrote {out}."))
    status, stale = tables["studies"].select("status", "stale").row(0)
    if status != "published":
        earlier = " Its results come from earlier files." if stale else ""
        click.echo(f"The study is {status}.{earlier}", err=True)
