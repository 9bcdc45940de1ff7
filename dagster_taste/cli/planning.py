"""`taste design`, `taste power` and `taste simulate`. The chosen kind does the work."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dagster_taste.cli.options import chosen_lab, lab_option
from dagster_taste.cli.terminal import plain
from dagster_taste.errors import UsageError
from dagster_taste.reading.study_files import SETTINGS_FILE, TRUTH_FILE


class ByKind(click.Command):
    """Its callback gets `kind`, that kind's options, and that kind's own callback as `work`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from dagster_taste import kinds

        offered = {
            n: own
            for n, kind in kinds.names().items()
            if (own := kind.command(ctx.command.name or ""))
        }
        about = "Each has options of its own, which --help shows when it is given."
        option = click.Option(
            ["--kind"], type=click.Choice(offered), default=next(iter(offered)), help=about
        )
        lenient = {"ignore_unknown_options": True, "allow_extra_args": True}
        chooser = click.Command(self.name, lenient, params=[option], add_help_option=False)
        kind = chooser.make_context(ctx.info_name, list(args), ctx.parent).params["kind"]
        ctx.obj, ctx.show_default = (option, offered[kind]), True
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """A kind's own option replaces a shared one of the same name."""
        offered = [ctx.obj[0], *super().get_params(ctx), *ctx.obj[1].params] if ctx.obj else []
        return list({option.name: option for option in offered}.values())

    def invoke(self, ctx: click.Context) -> Any:
        ctx.params["work"] = ctx.obj[1].callback
        return super().invoke(ctx)


if TYPE_CHECKING:
    import polars as pl

_NAMES = "A number, or names separated by commas."


@click.command(cls=ByKind)
@click.option("--panelists", default="12", help=_NAMES)
@click.option("--products", required=True, help=_NAMES)
@click.option("--replicates", "--answers", type=click.IntRange(1, 100), default=2, help="Each.")
@click.option("--seed", type=click.IntRange(0), help="[default: a fresh plan each time]")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new .xlsx or .csv file, or a new study folder. [default: print CSV]",
)
@lab_option
def design(work: Callable, kind: str, out: Path | None, seed: int | None, **options: Any) -> None:
    """Make a balanced serving plan: a sheet that `taste run` reads once it is filled in."""
    import tomlkit

    from dagster_taste import kinds
    from dagster_taste.planning.options import labels
    from dagster_taste.report.booth import booth_pages
    from dagster_taste.report.workbook import xlsx

    if out and out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} exists, and may hold scores. Give a new name.")
    options["panelists"] = labels(options["panelists"], "P", "--panelists", least=3)
    options["products"] = labels(
        options["products"], "Product ", "--products", kinds.named(kind).fewest_products, most=100
    )
    # A fixed default would give every study of a panel the same codes and orders.
    plan = work(kind, seed=secrets.randbits(32) if seed is None else seed, **options)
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
    instruction = kinds.named(kind).instructions.get(kind, "")
    for name, page in booth_pages(plan, instruction).items():
        path = sheet.with_name(f"{name}.html" if is_folder else f"{sheet.stem}-{name}.html")
        path.write_text(page, encoding="utf-8")
        click.echo(plain(f"Print the {name} from {path}."))
    if is_folder:
        settings: dict[str, object] = {"kind": kind}
        # Where cups come singly, nothing else says which product is the first.
        if "products" in kinds.named(kind).settings.model_fields and "Product" in plan:
            settings["products"] = options["products"][:2]
        (out / SETTINGS_FILE).write_text(tomlkit.dumps(settings), encoding="utf-8")
    elif len(kinds.named(kind).names) > 1:
        click.echo(f'Then put it in a folder with a {SETTINGS_FILE} that says: kind = "{kind}"')


def _csv(plan: "pl.DataFrame") -> str:
    texts = {*plan.columns, *(cell for row in plan.rows() for cell in row if isinstance(cell, str))}
    if formulas := sorted(text for text in texts if text.startswith(("=", "+", "-", "@"))):
        raise UsageError(
            f"In a CSV file, a spreadsheet would take '{formulas[0]}' for a formula. "
            "Give --out a folder or an .xlsx file."
        )
    return plan.write_csv()


@click.command(cls=ByKind)
@click.option("--target", type=click.FloatRange(0.5, 0.99), default=0.8, help="The chance wanted.")
@lab_option
def power(work: Callable, kind: str, **options: Any) -> None:
    """Say what a study of a proposed size can detect, and how large it must be."""
    if options.get("like"):
        from dagster_taste.lab.warehouse.store import stored_study

        options["like"] = stored_study(chosen_lab(), options["like"])
        if options["like"]["studies"].select("kind", "status").row(0) != (kind, "published"):
            raise UsageError(f"--like needs a published {kind} study; see --kind.")
    work(kind, **options)


@click.command(cls=ByKind)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(0), default=1)
@lab_option
def simulate(work: Callable, kind: str, folder: Path, **options: Any) -> None:
    """Write a study with a known truth into a new FOLDER."""
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Give a new folder, so that nothing is lost.")
    if options.get("like"):
        from dagster_taste.studies.reading import read_study
        from dagster_taste.studies.settings import load_lab_settings

        options["like"] = read_study(
            Path(options["like"]), load_lab_settings(chosen_lab().settings_file).study_defaults
        )
        if options["like"].kind != kind or options["like"].blocked:
            raise UsageError(f"--like needs a {kind} study that `taste check` can read.")
    work(kind, **options).write(folder)
    click.echo(plain(f"Wrote the study to {folder}, and what is true of it to {TRUTH_FILE} there."))
