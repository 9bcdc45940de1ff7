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
    from dagster_taste.lab.atomic import replacing
    from dagster_taste.report.workbook import workbook
    from dagster_taste.study import listed
    from dagster_taste.warehouse.store import study_states, study_tables

    lab = chosen_lab()
    if out.suffix.lower() != ".xlsx":
        raise UsageError(f"--out must end in .xlsx, and {out} does not.")
    if out.resolve().is_relative_to(lab.inbox.resolve()):
        raise UsageError("--out is in the inbox, where it would be read as a session file.")
    stored = study_states(lab) if lab.root.exists() else {}
    if study not in stored:
        known = listed(sorted(stored), 10) or "none"
        raise UsageError(f"{lab.root} has no study '{study}'. Its studies: {known}.")
    tables = study_tables(lab, study)
    with replacing(out) as draft:
        draft.write_bytes(workbook(study, tables))
    click.echo(plain(f"Wrote {out}."))
    if stored[study].status != "published":
        stale = " Its results come from earlier files." if tables["studies"]["stale"][0] else ""
        click.echo(plain(f"The study is {stored[study].status}.{stale}"), err=True)
