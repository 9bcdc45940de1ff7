"""The commands' options. `make docs` writes them to docs/options.md."""

import click

from dagster_taste import kinds
from dagster_taste.cli import main
from dagster_taste.cli.planning import ByKind

_INTRODUCTION = """\
# Options

This page is generated from the commands by `make docs`. [Commands](commands.md) explains them.
"""


def options_page() -> str:
    lines = [_INTRODUCTION]
    for name, command in main.commands.items():
        arguments = (p.human_readable_name for p in command.params if isinstance(p, click.Argument))
        about = " ".join((command.help or "").split())
        lines += [" ".join(["## taste", name, *arguments]) + "\n", about + "\n", _table(command)]
        for kind in kinds.registered() if isinstance(command, ByKind) else ():
            if (own := kind.command(name)) is not None:
                table = _table(own) or "It adds no options.\n"
                lines += [f"### taste {name} --kind {', '.join(kind.names)}\n", table]
    return "\n".join(filter(None, lines))


def _table(command: click.Command) -> str:
    context, rows = click.Context(command, show_default=True), ""
    for option in command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            usage, meaning = (" ".join(text.split()).replace("|", r"\|") for text in record)
            rows += f"| `{usage}` | {meaning} |\n"
    return rows and "| Option | Meaning |\n|---|---|\n" + rows


if __name__ == "__main__":
    print(options_page(), end="")
