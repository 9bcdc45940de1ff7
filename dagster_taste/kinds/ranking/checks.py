"""The frames that checks/scored.json and checks/ranking.json look at."""

from dataclasses import replace

import polars as pl

from dagster_taste.analyses.ranking.tables import RANKING
from dagster_taste.study import Study
from dagster_taste.validation.design import SOURCE, linked_groups
from dagster_taste.validation.scored import scored_frames


def frames(study: Study) -> dict[str, pl.DataFrame]:
    rank = pl.col("score")
    # Ties for first place share its rank, or their mean rank. Excluded products held a place too.
    first = (rank.min() <= ((rank == rank.min()).sum() + 1) / 2) & (rank % 0.5 == 0).all()
    rankings = study.rows.group_by(RANKING, maintain_order=True).agg(
        pl.col(SOURCE).first(),
        products=pl.len(),
        is_ranking=first | pl.col("excluded").is_not_null().all(),
        ranks=rank.cast(pl.String).str.strip_suffix(".0").str.join(", "),
    )
    ranked = study.included.group_by(RANKING).agg("product", places=rank.n_unique())
    criteria = [
        {"attribute": name, "places": own["places"].max()} | linked_groups(own["product"].to_list())
        for (name,), own in ranked.sort("attribute").group_by("attribute", maintain_order=True)
    ]
    scale = (1, max(study.rows["product"].n_unique(), 2))
    shared = scored_frames(
        replace(study, settings=study.settings.model_copy(update={"scale": scale}))
    )
    # Agreeing with somebody on an order is no sign of copying.
    return shared | {
        "rankings": rankings,
        "criteria": pl.DataFrame(criteria),
        "ballots": shared["ballots"].clear(),
    }
