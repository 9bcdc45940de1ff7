"""Commands whose options and work come from the kind of study that `--kind` names."""

from typing import Any

import click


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
        return [ctx.obj[0], *ctx.obj[1].params, *super().get_params(ctx)] if ctx.obj else []

    def invoke(self, ctx: click.Context) -> Any:
        ctx.params["work"] = ctx.obj[1].callback
        return super().invoke(ctx)
