"""Which column fills which role."""

import copy
from collections.abc import Iterable, Mapping
from typing import Self

import polars as pl

from dagster_taste.reading import cells, names
from dagster_taste.reading.log import Log, Option, Unreadable
from dagster_taste.settings import StudySettings
from dagster_taste.study import listed
from dagster_taste.text.spelling import folded

# Several columns for one of these make one label.
_JOINED = ("panelist", "product", "session")
_OF_SCORED_STUDIES = {*_JOINED, "replicate", "position", "time", "attribute", "score", "segment"}


class Roles:
    """The usual column names, with the kinds' `extra` ones and what the settings say."""

    def __init__(self, settings: StudySettings, extra: Mapping[str, tuple[str, ...]]) -> None:
        self._names = {**names.ROLE_NAMES, **extra}
        given = {
            role: [value] if isinstance(value, str) else value
            for role, value in settings.columns.model_dump(exclude_none=True).items()
            if value
        }
        self.repeated = {r: h for r, h in given.items() if len(h) > 1 and r not in _JOINED}
        """The roles that have several answers in a row. A layout stacks them under the first."""
        self.given: dict[str, list[str]] = given | {r: h[:1] for r, h in self.repeated.items()}
        self._mapped = {folded(header) for headers in given.values() for header in headers}
        self._reserved = self._mapped | set(map(folded, (*settings.ignore, *settings.attributes)))
        self._named = self._reserved | set(map(folded, settings.rename.attribute))
        self._usual = {name for usual in self._names.values() for name in usual}
        self._name_products = {
            name
            for role in ("product", "product_a", "answer", "correct", *extra)
            for name in self._names[role]
        }

    def also_named(self, more: Mapping[str, tuple[str, ...]]) -> Self:
        """These roles, with a kind's further usual names, which no other role then has."""
        roles = copy.copy(self)
        taken = {name for usual in more.values() for name in usual}
        roles._names = {
            role: (*more.get(role, ()), *(name for name in usual if name not in taken))
            for role, usual in self._names.items()
        }
        roles._usual = self._usual.union(*more.values())
        return roles

    def but_not(self, headers: Iterable[str]) -> Self:
        """These roles, which some headers do not fill whatever their names."""
        roles = copy.copy(self)
        roles._reserved = self._reserved | set(map(folded, headers))
        return roles

    def knows(self, header: str) -> bool:
        key = names.key(header)
        return key in self._usual or key in names.OTHER_PRODUCT_NAMES or self.is_mapped(header)

    def is_by_place(self, place: int) -> bool:
        """Whether the settings call a column by its place, which tells equal headers apart."""
        return names.unnamed(place) in self._named

    def is_mapped(self, header: str) -> bool:
        return folded(header) in self._mapped

    def mapped(self, role: str, headers: dict[str, str]) -> list[str]:
        """The columns that [columns] names for the role, if they are all here."""
        if role not in self.given:
            return []
        columns = {folded(text): column for column, text in headers.items()}
        wanted = list(map(folded, self.given[role]))
        return [columns[h] for h in wanted] if all(h in columns for h in wanted) else []

    def usual(self, role: str, headers: dict[str, str], surely: bool = False) -> list[str]:
        """The columns with a usual name for the role, best first."""
        usual = self._names[role]
        if role == "product" and not surely and not self.mapped(role, headers):
            named = not self._name_products.isdisjoint(map(names.key, headers.values()))
            named |= any(names.key(text) in usual for text in headers.values())
            if not named and set(self.given) <= _OF_SCORED_STUDIES:
                usual = names.OTHER_PRODUCT_NAMES
        if role == "time" and "{time}" in headers.values():
            return [column for column, text in headers.items() if text == "{time}"]
        found = [
            column
            for column, text in headers.items()
            if names.key(text) in usual and folded(text) not in self._reserved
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
                _refuse_ambiguous_role(role, usual, headers, rows, source)
                filled[role], why = usual[:1], "a usual name"
                why = "from [layout]" if headers[usual[0]] == f"{{{role}}}" else why
            else:
                continue
            for column in filled[role]:
                log.took(headers.get(column, column), role, why)
        return filled


def _refuse_ambiguous_role(
    role: str, rivals: list[str], headers: dict[str, str], rows: pl.DataFrame, source: str
) -> None:
    if len(rivals) == 1:
        return
    labels = rows.select(cells.folded(pl.col(rivals))).unique()
    if all(column.n_unique() == len(labels) for column in labels):
        return
    shown = listed(headers[column] for column in rivals)
    choices = dict.fromkeys(headers[column] for column in rivals)
    if len(choices) == 1:
        places = [names.unnamed(int(column[1:]) + 1) for column in rivals]
        by_place = [(f"If it is {each}", {"columns": {role: each}}) for each in places]
        raise Unreadable("repeated_header.role", *by_place, file=source, headers=shown, role=role)
    options: list[Option] = [
        (f"If it is {header}", {"columns": {role: header}}) for header in choices
    ]
    if role in _JOINED:
        options.append((f"If together they are the {role}", {"columns": {role: list(choices)}}))
    raise Unreadable("ambiguous_role", *options, file=source, headers=shown, role=role)
