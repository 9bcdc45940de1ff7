"""Which column fills which role."""

from collections.abc import Iterable, Mapping

import polars as pl

from dagster_taste.ingest import cells, names
from dagster_taste.ingest.log import Log, Unreadable, quoted
from dagster_taste.settings import StudySettings
from dagster_taste.study import listed


class Roles:
    """The usual column names, with the kinds' `extra` ones and what the settings say."""

    def __init__(self, settings: StudySettings, extra: Mapping[str, tuple[str, ...]]) -> None:
        self._names = {**names.ROLE_NAMES, **extra}
        given = settings.columns.model_dump(exclude_none=True)
        self.given: dict[str, list[str]] = {
            role: [value] if isinstance(value, str) else value for role, value in given.items()
        }
        self._mapped = {names.folded(h) for headers in self.given.values() for h in headers}
        self._spoken_for = self._mapped | {
            names.folded(header) for header in (*settings.ignore, *settings.attributes)
        }
        self._usual = {name for usual in self._names.values() for name in usual}

    def knows(self, header: str) -> bool:
        return names.key(header) in self._usual or names.folded(header) in self._mapped

    def mapped(self, role: str, headers: dict[str, str]) -> list[str]:
        """The columns that [columns] names for the role, if they are all here."""
        columns = {names.folded(text): column for column, text in headers.items()}
        columns[names.FILE_NAME] = names.FILE_NAME
        wanted = [names.folded(header) for header in self.given.get(role, [])]
        return [columns[h] for h in wanted] if all(h in columns for h in wanted) else []

    def usual(self, role: str, headers: dict[str, str]) -> list[str]:
        """The columns with a usual name for the role, best first."""
        usual = self._names[role]
        found = [
            column
            for column, text in headers.items()
            if names.key(text) in usual and names.folded(text) not in self._spoken_for
        ]
        return sorted(found, key=lambda column: usual.index(names.key(headers[column])))

    def offered(self, headers: dict[str, str]) -> dict[str, list[str]]:
        """Each role that these headers could fill, with its likeliest columns."""
        found = {r: self.mapped(r, headers) or self.usual(r, headers)[:1] for r in self._names}
        return {role: columns for role, columns in found.items() if columns}

    def assign(
        self,
        wanted: Iterable[str],
        headers: dict[str, str],
        rows: pl.DataFrame,
        source: str,
        log: Log,
    ) -> dict[str, list[str]]:
        """The columns for each wanted role that has any. Several together make one label."""
        filled = {}
        for role in wanted:
            if mapped := self.mapped(role, headers):
                filled[role], why = mapped, "named under [columns]"
            elif usual := self.usual(role, headers):
                usual = [column for column in usual if rows[column].count()] or usual[:1]
                _refuse_rivals(role, usual, headers, rows, source)
                filled[role], why = usual[:1], "a usual name"
            else:
                continue
            for column in filled[role]:
                log.took(headers.get(column, column), role, why)
        return filled


def _refuse_rivals(
    role: str, rivals: list[str], headers: dict[str, str], rows: pl.DataFrame, source: str
) -> None:
    if len(rivals) == 1:
        return
    labels = rows.select(cells.folded(pl.col(rivals))).unique()
    if all(column.n_unique() == len(labels) for column in labels):
        return
    lines = " or ".join(f"{role} = {quoted(headers[column])}" for column in rivals)
    message = (
        f"In {source}, {listed(headers[column] for column in rivals)} could each be the {role}, "
        f"and they group the rows differently. Choose in study.toml, under [columns]: {lines}."
    )
    raise Unreadable("ambiguous_role", message, source)
