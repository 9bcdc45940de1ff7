"""taste demo"""

import shlex
import shutil
import sys
import threading
from contextlib import suppress

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.run import announce, logged_to_terminal, run_studies
from dagster_taste.cli.terminal import plain
from dagster_taste.errors import TasteError

_QUERY = "select date, panelist, noise, alert from panelist_history where alert is not null"


@click.command()
@lab_option
def demo() -> None:
    """Simulate a small lab, run it, and say what to open next."""
    from dagster_taste.kinds.demo import LOG, MISLABELLED, write_demo, write_log
    from dagster_taste.lab.delivery import deliver
    from dagster_taste.lab.reports import panel_paths
    from dagster_taste.lab.warehouse.files import recover
    from dagster_taste.lab.warehouse.panels import history_entries
    from dagster_taste.orchestration.runner import run_backlog

    lab = chosen_lab()
    recover(lab)
    # Always the same PATH, so that a second demo replaces the first.
    folder = lab.private / "demo"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with logged_to_terminal():
        threading.Thread(target=_compile_ahead, daemon=True).start()
        click.echo("Simulating the demo's studies", err=True)
        if not (lab.inbox / LOG).exists():
            # The log as it was first typed, so that the record has a correction in it.
            write_log(folder / LOG, corrected=False)
            deliver(lab, [folder / LOG])
            run_backlog(lab, [MISLABELLED], announce)
            if (index := lab.reports / "index.html").exists():
                click.echo(f"Reports appear in {plain(str(index))} as they are done.", err=True)
        studies = write_demo(folder)
    if not run_studies(lab, studies, brief=True):
        raise SystemExit(1)

    # As it was called, since `make demo` runs a `taste` that is not on the PATH.
    program = "taste" if shutil.which("taste") == sys.argv[0] else sys.argv[0]
    taste = plain(shlex.join([program, "--lab", str(lab.root)]))
    panels = "".join(
        f"  Open {plain(str(page))} to follow the panel over time\n"
        for page in panel_paths(lab, history_entries(lab)).values()
    )
    click.echo(
        f"\nNext:\n{panels}"
        f"  Open {plain(str(lab.reports / 'index.html'))} for every study's report\n"
        f'  {taste} sql "{_QUERY}"\n'
        f"  {taste} ui          # the assets, checks and runs, in a browser\n"
        f"  {taste} run PATH    # your own session files"
    )


def _compile_ahead() -> None:
    """On a new machine, the models compile while the studies that need none are run."""
    from dagster_taste.inference.programs import compile_all
    from dagster_taste.inference.toolchain import find_toolchain

    # The first fit then tries again, and says why it failed.
    with suppress(TasteError, OSError):
        compile_all(find_toolchain())
