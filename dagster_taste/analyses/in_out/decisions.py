"""A lot's share of "out" against the limit, and against that of the control of its own sittings."""

from typing import Any

import polars as pl
from scipy.special import bdtr, bdtrc

from dagster_taste.analyses.controls import FEWEST_TASTERS
from dagster_taste.analyses.forced_choice.model.protocols import exact_interval
from dagster_taste.analyses.lots.tables import LOT_DECISIONS
from dagster_taste.stats.rates import fisher_p
from dagster_taste.study import Results, Study, counted
from .settings import InOutLimits, InOutSettings
from .tables import IN_OUT_VOTES

Votes = tuple[int, int]
"""How many tasters called it out, and how many voted."""


def analyse(study: Study[InOutSettings]) -> Results:
    rows, settings = study.included, study.settings
    # A control that is excluded still shows that one was meant to be there.
    controls = settings.controls(study.rows["product_a"].unique())
    blind = rows.filter(pl.col("product_a").is_in(controls)).drop_nulls("answer")
    votes, decisions = [], []
    for (name,), own in sorted(rows.partition_by("product_a", as_dict=True).items()):
        out, tasters = _votes(own)
        lo, hi = exact_interval(out, tasters)
        share = {"estimate": out / tasters, "lo": lo, "hi": hi} if tasters else {}
        votes.append({"product": name, "out": out, "tasters": tasters} | share)
        if name not in controls:
            beside = blind.join(own, on="session", how="semi", nulls_equal=True)
            everywhere = set(own["session"]) == set(beside["session"])
            control = (_votes(beside) if everywhere else (0, 0)) if controls else None
            decisions.append({"product": name} | decision((out, tasters), control, settings.limits))
    return Results(LOT_DECISIONS.named(decisions) | IN_OUT_VOTES.named(votes))


def _votes(rows: pl.DataFrame) -> Votes:
    people = (
        rows.drop_nulls("answer")
        .group_by("panelist")
        .agg(out=(pl.col("answer") == "out").mean() >= 0.5)
    )
    return int(people["out"].sum()), len(people)


def decision(lot: Votes, control: Votes | None, limits: InOutLimits) -> dict[str, Any]:
    (out, tasters), limit, risk = lot, limits.out_share, 1 - limits.lot_probability
    count = f"{out} of {counted(tasters, 'taster')} called it out (limit {limit:.0%})"
    if control and control[1]:
        count += f", and {control[0]} of {control[1]} the control"

    def decided(word: str, why: str = "") -> dict[str, Any]:
        return {"decision": word, "reasons": f"{count}. {why}".strip()}

    if tasters < FEWEST_TASTERS:
        return decided("retest", "It takes three tasters.")
    if control and control[1] and control[0] >= limit * control[1]:
        return decided("retest", "With the control itself out, the test says nothing.")
    if bdtrc(out - 1, tasters, limit) <= risk:
        return decided("reject")
    if control and control[1] < FEWEST_TASTERS:
        return decided("retest", "Fewer than three people tasted the control beside it.")
    if bdtr(out, tasters, limit) > risk:
        return decided("retest", "That is too near the limit for so few tasters.")
    if control and fisher_p(lot, control) <= risk:
        return decided("retest", "That is under the limit, but clearly more than the control.")
    return decided("accept")
