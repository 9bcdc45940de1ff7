"""The charts of a panelist's own page, few enough for it to be mailed."""

import polars as pl

from dagster_taste.report.cells import number, ranged
from dagster_taste.report.listings import Columns, listing
from dagster_taste.report.page import Element, Listing, Strip, Strips
from dagster_taste.report.scatter import shortened
from dagster_taste.tables.history import ALERT_OPENINGS
from ..settings import Limits
from .panel_charts import ranges

MOST_ATTRIBUTES, _MOST_SCORES, _MOST_STUDIES = 50, 240, 12
_MEASURES = {
    "scale_use": (
        "Scale use",
        "How far apart you put the products; under 0 is backwards.",
        ("reversed", "misses"),
    ),
    "noise": ("Noise", "How much your scores scatter; lower is better.", ("noisy",)),
}


def by_attribute(attributes: pl.DataFrame, limits: Limits) -> list[Element]:
    """`attributes` has the worst first."""
    shown, cut_short = attributes.head(MOST_ATTRIBUTES), ""
    if len(shown) < len(attributes):
        cut_short = f" These are {len(shown)} of {len(attributes)}, with any problems first."
    return [
        Strips(
            f"{title}, attribute by attribute",
            f"{meaning} The dot is you, on a bar that shows how sure we are. The black stroke is "
            f"the panel, at 1, and the red one the limit.{cut_short}",
            [
                Strip(
                    shortened(row["attribute"], 60),
                    ranged(row, name),
                    row[name],
                    row[f"{name}_lo"],
                    row[f"{name}_hi"],
                    1,
                    getattr(limits, name),
                    "caution" if row["problem"] in problems else "plain",
                )
                for row in shown.drop_nulls(name).to_dicts()
            ],
        )
        for name, (title, meaning, problems) in _MEASURES.items()
    ]


def against_panel(profile: pl.DataFrame, attributes: pl.DataFrame) -> list[Element]:
    """As many attributes as there is room for. Those with a problem are open."""
    own = profile.rows_by_key("attribute", named=True)
    charts: list[Element] = []
    room = _MOST_SCORES
    for name, problem in attributes.select("attribute", "problem").head(MOST_ATTRIBUTES).rows():
        rows = own.get(name, [])[:_MOST_SCORES][::-1]
        if not rows or (room := room - len(rows)) < 0:
            continue
        strips = [
            Strip(
                shortened(row["product"], 60),
                f"you {number(row['estimate'], '.1f')}, panel {number(row['panel'], '.1f')}",
                *(row[key] for key in ("estimate", "lo", "hi", "panel")),
            )
            for row in rows
        ]
        charts.append(Strips(name, "", strips, folded=bool(charts) and not problem))
    key = (
        f"The dot is your score{ranges(profile)}. The black stroke is the panel. Following its "
        "pattern matters more than matching its level."
    )
    if len(charts) < len(own):
        key += f" There is room for {len(charts)} of {len(own)} attributes."
    return [key, *charts] if charts else []


def over_time(past: pl.DataFrame) -> list[Element]:
    """From one person's `panelist_history`. A first study is no history."""
    rows = past.drop_nulls("study_noise").tail(_MOST_STUDIES).to_dicts()

    def strip(row: dict, name: str) -> Strip:
        value, alerted = row[f"study_{name}"], ALERT_OPENINGS[name] in (row["alert"] or "")
        note = f"{number(value)}, alert" if alerted else number(value)
        return Strip(
            str(row["date"]),
            note,
            value,
            panel=row[name],
            limit=row[f"{name}_limit"],
            tone="bad" if alerted else "plain",
        )

    standing = Strips(
        "Your standing after each study",
        "How well you tell products apart, over your recent studies. The black stroke is typical.",
        [
            Strip(str(row["date"]), number(row["standing"]), row["standing"], panel=1)
            for row in rows
            if row["standing"] is not None
        ],
    )
    measures = [
        Strips(
            f"{title} in your latest studies",
            "The dot is that study, the black stroke your running figure, and the red one the "
            "limit that your own past sets.",
            [strip(row, name) for row in rows],
        )
        for name, (title, *_) in _MEASURES.items()
    ]
    return [standing, *measures] if len(rows) > 1 else []


def rates_over_time(past: pl.DataFrame) -> Listing | None:
    rates = ("study_hit_rate", "study_false_alarm_rate")
    rows = past.filter(pl.coalesce(rates).is_not_null()).tail(_MOST_STUDIES)
    columns: Columns = {
        "Tasted": "date",
        "Hits": (rates[0], ".0%"),
        "False alarms": (rates[1], ".0%"),
    }
    return (
        listing("Known answers in your latest studies", "", rows, columns)
        if len(rows) > 1
        else None
    )
