"""The rows that study.toml excludes, by their labels or by any column."""

import polars as pl

from dagster_taste.reading.blocks import Block
from dagster_taste.reading.labels import distinct
from dagster_taste.reading.log import Log, Unreadable, quoted
from dagster_taste.reading.study_files import SETTINGS_FILE
from dagster_taste.settings import Exclusion, unknown_setting
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded, matches

_PLACE = pl.struct("source_file", pl.col("source_row").cast(pl.Int64))


class Exclusions:
    def __init__(self, given: list[Exclusion], blocks: list[Block]) -> None:
        self._given = [
            (each, _places(each, blocks) if each.cells else None)
            for each in given
            # Rows that lack a label are dropped where the label is required.
            if each.cells or list(each.labels.values()) != [""]
        ]
        self._unread: set[str] = set()

    def others(self, faulty: pl.DataFrame) -> pl.DataFrame:
        """Those of the rows that are not excluded."""
        for exclusion, places in self._given:
            rest = faulty.filter(~_chosen(faulty, exclusion, places))
            if len(rest) < len(faulty):
                self._unread.add(_described(exclusion))
            faulty = rest
        return faulty

    def marked(self, rows: pl.DataFrame, log: Log) -> pl.DataFrame:
        """The tidy rows, with the reason in `excluded`."""
        for exclusion, places in self._given:
            what, chosen = _described(exclusion), _chosen(rows, exclusion, places)
            count, why = len(rows.filter(chosen)), exclusion.reason
            if what in self._unread:
                log.add("excluded.unreadable_rows", count=count or "The", what=what, reason=why)
            elif count:
                log.add("excluded.rows", count=count, what=what, reason=why)
            else:
                log.add("unused_setting.exclude", file=SETTINGS_FILE, what=what)
            reason = pl.when(chosen).then(pl.lit(why))
            rows = rows.with_columns(pl.col("excluded").fill_null(reason))
        return rows


def _described(exclusion: Exclusion) -> str:
    given = {role: [label] for role, label in exclusion.labels.items()} | exclusion.cells
    return listed(f"{key} {' or '.join(map(quoted, values))}" for key, values in given.items())


def _places(exclusion: Exclusion, blocks: list[Block]) -> pl.Series:
    """The files and rows whose cells match."""
    found = []
    for block in blocks:
        columns = {folded(text): column for column, text in block.headers.items()}
        if all(folded(header) in columns for header in exclusion.cells):
            rows = block.rows
            for header, values in exclusion.cells.items():
                texts = rows[columns[folded(header)]].fill_null("")
                rows = rows.filter(texts.is_in(list(matches(values, texts.unique()))))
            found.append(block.located(rows).select(_PLACE).to_series())
    if not found:
        known = {*Exclusion.model_fields, *(t for block in blocks for t in block.headers.values())}
        absent = [h for h in exclusion.cells if not matches([h], known)] or [*exclusion.cells]
        problem = unknown_setting(absent[0], sorted(known))
        raise Unreadable("bad_settings.exclude", file=SETTINGS_FILE, problem=problem)
    return pl.concat(found)


def _chosen(rows: pl.DataFrame, exclusion: Exclusion, places: pl.Series | None) -> pl.Expr:
    tests = [_has(rows, role, label) for role, label in exclusion.labels.items()]
    if places is not None:
        tests.append(_PLACE.is_in(places.implode()))
    return pl.all_horizontal(tests).fill_null(False)


def _has(rows: pl.DataFrame, role: str, name: str) -> pl.Expr:
    columns = ["product_a", "product_b"] if role == "product" and role not in rows else [role]
    columns = [column for column in columns if column in rows]
    labels = list(matches([name], distinct(rows, columns)))
    return pl.any_horizontal(pl.lit(False), *(pl.col(column).is_in(labels) for column in columns))
