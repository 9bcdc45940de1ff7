"""taste setup"""

import click

from dagster_taste.cli.terminal import plain
from dagster_taste.progress import relayed


@click.command()
def setup() -> None:
    """Install CmdStan and compile every model, as for an image or a worker."""
    from dagster_taste.cache import cache_folder
    from dagster_taste.inference.programs import compile_all
    from dagster_taste.inference.toolchain import find_toolchain

    with relayed(lambda _, text: click.echo(plain(text), err=True)):
        toolchain = find_toolchain()
        count = len(compile_all(toolchain))
    click.echo(
        plain(f"CmdStan {toolchain.version} and {count} models are ready in {cache_folder()}.")
    )
