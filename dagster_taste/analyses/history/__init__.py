"""A panel over time, from the stored results of its studies."""

import datetime
from collections.abc import Mapping

import polars as pl

from dagster_taste.tables.declaration import Table
from dagster_taste.tables.history import (
    PANEL_ATTENDANCE,
    PANEL_HISTORY,
    PANELIST_HISTORY,
    PRODUCT_HISTORY,
    STANDING_HISTORY,
)
from .known_answers import known_answer_history
from .panelists import panelist_history
from .products import product_history
from .roster import standing_rows
from .standing import relative_measurements

# Someone absent for longer than this has left the panel, as far as we can know.
_MISSES_SHOWN = 3


def history_tables(
    panel: str,
    records: Mapping[str, pl.DataFrame],
    aliases: Mapping[str, str],
    since: datetime.date = datetime.date.min,
) -> dict[str, pl.DataFrame]:
    """Frames by table name, with their `study` column, from the `queries.RECORDS`.

    Standings are slow to work out, so they are given only `since` a date.
    """
    studies = records["studies"].sort("date", "study").with_row_index("turn")

    def dated(frame: pl.DataFrame, key: str) -> pl.DataFrame:
        named = frame.with_columns(pl.col("^panelist$").replace(dict(aliases)))
        return named.join(studies, on="study").sort("turn", key, maintain_order=True)

    def stored(table: Table, rows: pl.DataFrame) -> tuple[str, pl.DataFrame]:
        framed = table.frame(rows.with_columns(panel=pl.lit(panel)))
        return table.name, framed.insert_column(0, rows["study"])

    rows = {
        (row["study"], row["panelist"]): row
        for row in panelist_history(dated(records["measurements"], "panelist"))
    }
    for row in known_answer_history(dated(records["qualification"], "panelist")):
        own = rows.setdefault((row["study"], row["panelist"]), {})
        own |= row | {"alert": " ".join(filter(None, [row["alert"], own.get("alert")])) or None}
    people = pl.DataFrame(
        list(rows.values()), schema={"study": pl.String, **PANELIST_HISTORY.schema}
    )
    people = people.sort("date", "study", "panelist")
    judged = {
        name: dated(records[name], "panelist")
        for name in ("slopes", "qualification", "defects", "servings")
    }
    judged["relative"] = dated(relative_measurements(records["measurements"]), "panelist")
    first_turn = studies.filter(pl.col("date") < since).height
    standing = pl.DataFrame(
        list(standing_rows(judged | {"limits": records["limits"]}, first_turn)),
        schema={"study": pl.String, **STANDING_HISTORY.schema},
    )
    return dict(
        [
            stored(STANDING_HISTORY, standing),
            stored(PRODUCT_HISTORY, product_history(dated(records["means"], "panelist"))),
            stored(PANELIST_HISTORY, people),
            stored(PANEL_ATTENDANCE, _attendance(dated(records["servings"], "panelist"), studies)),
            stored(PANEL_HISTORY, dated(records["attributes"], "attribute")),
        ]
    )


def _attendance(servings: pl.DataFrame, studies: pl.DataFrame) -> pl.DataFrame:
    given, turn = pl.col("servings"), pl.col("turn")
    attended = servings.group_by("panelist", "turn").agg(given.sum())
    expected = (
        attended.group_by("panelist")
        .agg(turn=pl.int_range(turn.min(), turn.max() + _MISSES_SHOWN + 1, dtype=pl.UInt32))
        .explode("turn")
    )
    return (
        expected.join(studies, on="turn")
        .join(attended, on=["panelist", "turn"], how="left")
        .with_columns(
            given.fill_null(0),
            attended=given.is_not_null(),
            usual_servings=given.median().round().over("turn"),
        )
        .sort("turn", "panelist")
    )
