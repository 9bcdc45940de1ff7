"""Which lots to release, to hold and to reject, over all the days of a lab or a panel."""

import datetime
from collections.abc import Mapping
from typing import Any

import polars as pl

from dagster_taste.analyses.contract import Overview
from dagster_taste.report.listings import listing, toned
from dagster_taste.report.page import Cell, Headline, Tone
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded, natural
from .tables import LOT_TONES

_ACTIONS = {"reject": "reject", "retest": "hold", "accept": "release"}
_TONES: dict[str, Tone] = {_ACTIONS[decision]: tone for decision, tone in LOT_TONES.items()}
_TONES["unconfirmed"] = "plain"
_MOST_ROWS = 300

Row = dict[str, Any]


def todays_lots(verdicts: pl.DataFrame, links: Mapping[str, str]) -> Overview:
    """The headline has the latest day's lots, and all that are still held."""
    lots = standing_lots(verdicts)
    day, lines = next((lot for lot in lots if not lot["left"]), lots[0])["day"], []
    shown = [lot for lot in lots if lot["day"] == day or lot["action"] == "hold"]
    counts = {action: [lot for lot in shown if lot["action"] == action] for action in _TONES}
    for action, own in counts.items():
        names = [lot["name"] + ("" if lot["day"] == day else f" since {lot['day']}") for lot in own]
        if names:
            lines.append(f"{action.capitalize()}: {listed(names, 12)}.")
    text = (
        f"As of {day}: {listed(f'{action} {len(own)}' for action, own in counts.items() if own)}."
    )
    tone = next(_TONES[action] for action, own in counts.items() if own)
    table = listing(
        "Every lot, newest first",
        "A held lot is settled by the next tasting of a lot of the same name.",
        [lot for n, lot in enumerate(lots) if n < _MOST_ROWS or lot["action"] == "hold"],
        {
            "Tasted": "day",
            "Lot": lambda lot: Cell(lot["name"], link=links.get(lot["study"])),
            "Do": toned("action", _TONES),
            "Why": "reasons",
        },
        folded=len(lots) > 15,
        searched=len(lots) > 15,
    )
    return Headline("Which lots can go?", text, tone, lines, topic="Lots"), table


def standing_lots(verdicts: pl.DataFrame) -> list[Row]:
    """Newest first. A held lot that was tasted again has only the row of that tasting."""
    dated = verdicts.with_columns(day=pl.coalesce("date", pl.col("published_at").dt.date()))
    dated = dated.with_columns(pl.col("day").fill_null(datetime.date.today()))
    latest: dict[tuple[str, str | None, str], Row] = {}
    rejected: dict[tuple[str, str | None, str], datetime.date] = {}
    lots: list[Row] = []
    for lot in dated.sort("day", "published_at", "study").to_dicts():
        key = lot["panel"] or lot["source"], folded(lot["series"] or ""), folded(lot["subject"])
        name = f"{lot['subject']} ({lot['series']})" if lot["series"] else lot["subject"]
        lot |= {"name": name, "action": _ACTIONS[lot["verdict"]]}
        # A published study has a message only once its rows have left their log.
        lot["left"] = lot["status"] == "published" and lot["message"] is not None
        earlier, doubt = latest.get(key), None
        if lot["left"]:
            lot["reasons"] = f"Its rows have left the log. {lot['reasons']}"
            lot["action"] = lot["action"].replace("release", "unconfirmed")
        if earlier and earlier["verdict"] == "retest":
            if lot["left"] and not earlier["left"]:
                lots.append(lot)
                continue
            lots.remove(earlier)
            lot["reasons"] = f"Retested, after being held on {earlier['day']}. {lot['reasons']}"
        if key in rejected:
            doubt = f"It was rejected on {rejected[key]}, which a retest does not undo."
        elif lot["verdict"] == "reject":
            rejected[key] = lot["day"]
        if lot["stale"]:
            doubt = "Its latest files could not be analysed."
        if doubt and lot["action"] == "release":
            lot |= {"action": "hold", "reasons": f"{doubt} {lot['reasons']}"}
        latest[key] = lot
        lots.append(lot)
    lots.sort(key=lambda lot: (list(_TONES).index(lot["action"]), natural(lot["name"])))
    return sorted(lots, key=lambda lot: lot["day"], reverse=True)
