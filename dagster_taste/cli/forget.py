"""taste forget"""

from collections.abc import Sequence
from pathlib import Path

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.run import announce
from dagster_taste.cli.terminal import plain
from dagster_taste.errors import UsageError
from dagster_taste.lab.folder import Lab
from dagster_taste.progress import relayed


@click.command()
@click.argument("study", required=False)
@click.option("--panelist", metavar="NAME", help="Erase this person from every study instead.")
@click.option("--panel", help="Only in this panel, where others use the same code.")
@click.option("--all-panels", is_flag=True, help="In every panel, though several use that code.")
@click.option("--undo", is_flag=True, help="Let that study's or person's rows be read again.")
@lab_option
def forget(
    study: str | None, panelist: str | None, panel: str | None, all_panels: bool, undo: bool
) -> None:
    """Remove a study's or a person's stored rows, reports and run history."""
    lab = chosen_lab()
    if study and not (panelist or panel or all_panels):
        _remember_study(lab, study) if undo else _forget_study(lab, study)
    elif study or not (panelist or "").strip():
        raise UsageError("Give either a STUDY, or --panelist NAME.")
    elif not lab.private.exists() and not lab.results.exists():
        raise UsageError(f"There is no lab in {lab.root}.")
    elif panel and all_panels:
        raise UsageError("Give either --panel or --all-panels.")
    elif undo:
        _readmit(lab, str(panelist), panel)
    else:
        _forget_panelist(lab, str(panelist), panel, all_panels)


def _forget_study(lab: Lab, study: str) -> None:
    from dagster_taste.lab.forget import remaining_files
    from dagster_taste.lab.inbox import study_name
    from dagster_taste.orchestration.forgetting import forget as remove

    remove(lab, study)
    click.echo(plain(f"Forgot '{study}': its rows, fit, reports and runs are gone from the lab."))
    click.echo(
        "It stays forgotten until `taste run` is given it again, or you repeat this with --undo."
    )
    files = remaining_files(lab, study)
    if all(study_name(path) == study for path in files):
        _list("Its session files remain. To erase them too, delete:", files)
    else:
        _list("Its rows remain, among others. To erase them too, edit:", files)


def _remember_study(lab: Lab, study: str) -> None:
    if not lab.forgotten_mark(study).exists():
        raise UsageError(f"The study '{study}' is not forgotten.")
    lab.forgotten_mark(study).unlink()
    click.echo(plain(f"The next `taste run` reads '{study}' again, if the inbox has its rows."))


def _forget_panelist(lab: Lab, name: str, panel: str | None, everywhere: bool) -> None:
    from dagster_taste.lab.reports import refresh_reports
    from dagster_taste.lab.warehouse.files import recover
    from dagster_taste.lab.warehouse.store import study_states
    from dagster_taste.orchestration.forgetting import forget_panelist
    from dagster_taste.orchestration.runner import run_backlog
    from dagster_taste.study import counted, listed

    recover(lab)
    with relayed(lambda _, text: click.echo(f"  {plain(text)}", err=True)):
        studies, files = forget_panelist(lab, name, panel, everywhere)
        run_backlog(lab, studies, announce)
        refresh_reports(lab)
    again = counted(len(studies), "study was", "studies were")
    done = f"{again} analysed again without them." if studies else "No stored rows had that name."
    click.echo(plain(f"Forgot the panelist '{name}'. {done}"))
    states = study_states(lab)
    stored = [study for study in studies if study in states]
    if unpublished := [study for study in stored if states[study].status != "published"]:
        click.echo(
            plain(f"Blocked or failed, as their reports explain: {listed(unpublished, 20)}.")
        )
    click.echo("Later runs leave their rows out.")
    _list("These files still name them, and are yours to edit or delete:", files)


def _readmit(lab: Lab, name: str, panel: str | None) -> None:
    from dagster_taste.lab.forget_person import codes_of, files_naming, files_of, panels_of
    from dagster_taste.lab.forgotten_people import Code, ForgottenPeople
    from dagster_taste.lab.sources import inbox_studies
    from dagster_taste.lab.warehouse.store import study_states, unsettle

    people, codes = ForgottenPeople(lab), codes_of(lab, name, panel)
    panels = {panel} if panel else {"", *panels_of(lab, {*study_states(lab), *inbox_studies(lab)})}
    codes |= {Code(code.label, each) for code in codes if not code.study for each in panels}
    if not sum(people.remove(code) for code in codes):
        raise UsageError(f"The panelist '{name}' is not forgotten.")
    labels = [code.label for code in codes]
    unsettle(lab, [s for s in inbox_studies(lab) if files_naming(labels, files_of(lab, s))])
    click.echo(plain(f"The next `taste run` reads '{name}' again, from the files that have them."))


def _list(heading: str, files: Sequence[Path]) -> None:
    if files:
        click.echo("\n".join([heading, *(plain(f"  {path}") for path in files)]))
