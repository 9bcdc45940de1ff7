"""taste design"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from dagster_taste.cli.terminal import plain
from dagster_taste.errors import UsageError
from dagster_taste.kinds import Kind

if TYPE_CHECKING:
    import polars as pl

_NAMES = "A number, or names separated by commas."
_MOST_LABELS, _MOST_ROWS = 5000, 200_000


@click.command(context_settings={"show_default": True})
@click.option("--kind", type=click.Choice(get_args(Kind)), default="profile")
@click.option("--panelists", default="12", help=_NAMES)
@click.option("--products", required=True, help=_NAMES)
@click.option(
    "--replicates", "--answers", type=click.IntRange(1, 100), default=2, help="Per person."
)
@click.option("--attributes", default="1", help=f"Profiles. {_NAMES}")
@click.option(
    "--per-sitting", type=click.IntRange(1), help="Profiles: the most that a sitting holds."
)
@click.option("--sittings", type=click.IntRange(1), help="Profiles: the most per replicate.")
@click.option("--batches", type=click.IntRange(1), default=1, help="Trials.")
@click.option("--pairs", type=click.IntRange(1), default=1, help="Preference: prepared per batch.")
@click.option("--seed", type=click.IntRange(0), help="[default: a fresh plan each time]")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new .xlsx or .csv file, or a new study folder. [default: print CSV]",
)
def design(kind: Kind, out: Path | None, **options: Any) -> None:
    """Make a balanced serving plan: a sheet that `taste run` reads once it is filled in."""
    from dagster_taste.report.workbook import xlsx
    from dagster_taste.study_files import SETTINGS_FILE

    if out and out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} exists, and may hold scores. Give a new name.")
    plan = _plan(kind, options)
    if out is None:
        click.echo(_csv(plan), nl=False)
        return
    is_folder = out.suffix.lower() not in (".csv", ".xlsx")
    sheet = out / "sheet.xlsx" if is_folder else out
    content = (
        _csv(plan).encode("utf-8-sig") if sheet.suffix.lower() == ".csv" else xlsx({"plan": plan})
    )
    sheet.parent.mkdir(parents=True, exist_ok=True)
    sheet.write_bytes(content)
    click.echo(plain(f"Wrote {plan.height} rows to {sheet}. Fill in its empty columns."))
    if is_folder:
        (out / SETTINGS_FILE).write_text(f'kind = "{kind}"\n', encoding="utf-8")
    elif "Correct" in plan.columns:
        click.echo(f'Then put it in a folder with a {SETTINGS_FILE} that says: kind = "{kind}"')


def _plan(kind: Kind, options: dict[str, Any]) -> "pl.DataFrame":
    import secrets

    import polars as pl

    from dagster_taste.analysis.same_different.groupings import MOST_PRODUCTS
    from dagster_taste.planning.profile_plan import profile_plan
    from dagster_taste.planning.trial_plan import trial_plan

    panelists = _labels(options["panelists"], "P", "--panelists", least=3)
    products = _labels(options["products"], "Product ", "--products", least=2)
    # A fixed default would give every study of a panel the same codes and orders.
    seed = secrets.randbits(32) if options["seed"] is None else options["seed"]
    trays = len(products) if kind == "profile" else len(products) * (len(products) - 1) // 2
    if len(panelists) * options["replicates"] * trays > _MOST_ROWS or len(products) > 100:
        raise UsageError(f"A plan can hold at most 100 products and {_MOST_ROWS:,} rows.")
    if kind == "same-different" and len(products) > MOST_PRODUCTS:
        raise UsageError(f"A same/different trial can hold at most {MOST_PRODUCTS} products.")
    common = panelists, products, options["replicates"], seed
    if kind != "profile":
        pairs = options["pairs"] if kind == "preference" else 1
        return trial_plan(kind, *common, options["batches"], pairs)
    plan = profile_plan(*common, options["per_sitting"], options["sittings"])
    attributes = _labels(options["attributes"], "Attribute ", "--attributes", least=1)
    if taken := {name.casefold() for name in attributes} & {c.casefold() for c in plan.columns}:
        raise UsageError(f"An attribute cannot be called {taken.pop()}: the sheet has that column.")
    return plan.with_columns(pl.lit(None, pl.Float64).alias(name) for name in attributes)


def _labels(given: str, prefix: str, option: str, least: int) -> list[str]:
    from dagster_taste.simulation.simulated import numbered

    if given.isdecimal():
        labels = numbered(prefix, min(int(given), _MOST_LABELS + 1))
    else:
        labels = [name.strip() for name in given.split(",") if name.strip()]
    if not least <= len({label.casefold() for label in labels}) == len(labels) <= _MOST_LABELS:
        raise UsageError(f"{option} takes from {least} to {_MOST_LABELS} names, each given once.")
    return labels


def _csv(plan: "pl.DataFrame") -> str:
    texts = {*plan.columns, *(cell for row in plan.rows() for cell in row if isinstance(cell, str))}
    if formulas := sorted(text for text in texts if text.startswith(("=", "+", "-", "@"))):
        raise UsageError(
            f"In a CSV file, a spreadsheet would take '{formulas[0]}' for a formula. "
            "Give --out a folder or an .xlsx file."
        )
    return plan.write_csv()
