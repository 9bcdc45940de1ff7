"""Whether a margin from lab.toml can be trusted to decide on a study's lots or its shelf life."""

import polars as pl

from dagster_taste.reading.log import Log
from dagster_taste.settings import ScoredSettings
from dagster_taste.text.spelling import matches

# Scores may all lie low on their scale, but hardly any scale is shorter than this.
_SHORT_SCALE = 9


def check_margin(scores: pl.DataFrame, settings: ScoredSettings, log: Log) -> None:
    attributes = scores["attribute"].unique().to_list()

    def margins(of: ScoredSettings) -> dict[str, float]:
        spelt = of.spelt_out({"attribute": attributes})
        return {name: margin for name in attributes if (margin := spelt.margin_of(name))}

    own, origin = margins(settings), settings.origin
    # What the lab's defaults would give may be meant for this study, so nothing looser is taken.
    labs = margins(settings.model_copy(update=origin.withheld))
    if stricter := [margin for name, margin in labs.items() if margin < own.get(name, 0)]:
        log.settled["score_margin"] = min(stricter)
        return
    from_lab = "score_margin" if settings.score_margin else "scale"
    if settings.margin or from_lab not in origin.general:
        return
    tops = dict(scores.group_by("attribute").agg(pl.col("score").abs().max()).rows())
    scaled = matches(settings.scales, attributes)
    for name, margin in sorted(own.items()):
        reach = max(tops[name] if name in scaled else max(tops.values()), _SHORT_SCALE)
        if 4 * margin >= reach and (settings.score_margin or name not in scaled):
            option = ("To give this study's own, in score units", {"margin": round(reach / 20, 1)})
            log.add("ambiguous_scale.lab_margin", option, margin=margin, attribute=name)
            return
