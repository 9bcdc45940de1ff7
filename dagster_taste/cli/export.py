"""taste export"""

from pathlib import Path

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain
from dagster_taste.errors import UsageError


@click.command()
@click.argument("study")
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.xlsx"
)
@lab_option
def export(study: str, out: Path) -> None:
    """Write a study's tables as a workbook."""
    from dagster_taste import kinds
    from dagster_taste.lab.atomic import replacing
    from dagster_taste.report.workbook import workbook
    from dagster_taste.warehouse.store import stored_study

    lab = chosen_lab()
    if out.suffix.lower() != ".xlsx":
        raise UsageError(f"--out must end in .xlsx, and {out} does not.")
    if out.resolve().is_relative_to(lab.inbox.resolve()):
        raise UsageError("--out is in the inbox, where it would be read as a session file.")
    tables = stored_study(lab, study)
    with replacing(out) as draft:
        draft.write_bytes(workbook(study, tables, kinds.tables()))
    click.echo(plain(f"Wrote {out}."))
    status, stale = tables["studies"].select("status", "stale").row(0)
    if status != "published":
        click.echo(
            f"The study is {status}." + " Its results come from earlier files." * stale, err=True
        )
