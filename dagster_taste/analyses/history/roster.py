"""Each person's standing on each day that they tasted, from that day's studies and earlier ones."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from dagster_taste.analyses.profiling.settings import Limits
from .authorisation import RECENT_ROUNDS, pooled_qualification
from .standing import RECENT_STUDIES, pooled_discrimination

_GRAVITY = ("unknown", "ok", "watch", "flag")
Row = dict[str, Any]


def standing_rows(records: Mapping[str, pl.DataFrame], first_turn: int) -> Iterator[Row]:
    """The rows of `standing_history` from one turn on. The records have a `turn` and a `date`."""
    depth = {"relative": RECENT_STUDIES, "qualification": RECENT_ROUNDS}
    past: dict[str, dict[str, list[Row]]] = {}
    for name, detail in (("relative", "slopes"), ("qualification", "defects")):
        is_new = pl.col("turn") >= first_turn
        earlier = (~is_new).cum_sum(reverse=True).over("panelist")
        rows = records[name].filter(earlier <= depth[name])
        details = records[detail].join(
            rows, on=["turn", "panelist"], how="semi", maintain_order="left"
        )
        for key, own in ((name, rows), (detail, details)):
            past[key] = defaultdict(list, own.rows_by_key("panelist", named=True, include_key=True))
    limits = records["limits"].rows_by_key("study")
    known: dict[tuple[str, str, int], Row] = {}

    def judged(name: str, detail: str, judge: Any, who: str, day: Any) -> Row:
        rows = [row for row in past[name][who] if row["date"] <= day][-depth[name] :]
        if (key := (name, who, rows[-1]["turn"] if rows else -1)) not in known:
            turns = {row["turn"] for row in rows}
            given = {k: v for k, v, *_ in limits.get(rows[-1]["study"], ())} if rows else {}
            details = [row for row in past[detail][who] if row["turn"] in turns]
            known[key] = judge(rows, details, Limits.model_construct(**given))
        return known[key]

    first_tested = min(records["qualification"]["date"], default=datetime.date.max)
    attended = records["servings"].unique(["turn", "panelist"], maintain_order=True)
    counted = attended.with_columns(studies=pl.int_range(1, pl.len() + 1).over("panelist"))
    counted = counted.with_columns(pl.max("studies").over("panelist", "date"))
    for row in counted.filter(pl.col("turn") >= first_turn).to_dicts():
        who, day = row["panelist"], row["date"]
        scoring = judged("relative", "slopes", pooled_discrimination, who, day)
        known_answers = judged("qualification", "defects", pooled_qualification, who, day)
        about = {"last_tasted": day, "panel_tested": day >= first_tested}
        yield row | about | _together(scoring, known_answers, day)


def _together(scoring: Row, known: Row, day: datetime.date) -> Row:
    """Known answers can make the verdict graver, and give one where no profile does."""
    verdicts = {"not qualified": "flag", "qualified": "ok"}
    verdict, reasons = scoring["verdict"], [known.get("reasons"), scoring.get("reasons")]
    if (until := known.get("qualified_until")) and until < day:
        known, reasons[0] = (
            known | {"qualification": "lapsed"},
            f"Their qualification ended on {until}.",
        )
    elif known.get("qualification") == "borderline" and verdict == "unknown":
        verdict = "watch"
    verdict = max(
        verdict, verdicts.get(known.get("qualification", ""), verdict), key=_GRAVITY.index
    )
    return (
        scoring | known | {"verdict": verdict, "reasons": " ".join(filter(None, reasons)) or None}
    )
