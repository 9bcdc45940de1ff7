"""What study.toml and lab.toml may say of any study. Each kind adds settings of its own."""

import codecs
import datetime
import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    model_validator,
)

from dagster_taste.text.addresses import person, without_domains
from dagster_taste.text.dates import readings
from dagster_taste.text.spelling import matches

STUDY_ONLY = "study only"
"""Annotates a setting that lab.toml cannot give for every study."""


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("give the low end first, as in [0, 10]")
    return ends


def _spelt_date(given: Any) -> Any:
    if isinstance(given, datetime.datetime):
        return given.date()
    if isinstance(given, datetime.date):
        return given
    dates = {date for reading in readings([str(given).strip()]) for date in reading.values()}
    if len(dates) != 1:
        problem = "may have the day or the month first" if dates else "is not a date"
        raise ValueError(f"'{given}' {problem}; write it as in 2026-03-02")
    return dates.pop()


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Date = Annotated[datetime.date, BeforeValidator(_spelt_date)]


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError as error:
        raise ValueError(f"'{name}' is not an encoding; one example is cp1251") from error


SLOTS = (
    "panelist",
    "product",
    "attribute",
    "session",
    "replicate",
    "position",
    "time",
    "batch",
    "pair",
)


def _pattern(text: str) -> str:
    slots = re.findall(r"\{(.*?)\}", text)
    if not slots or not set(slots) <= set(SLOTS):
        raise ValueError(f"write roles in braces, as in {{product}}; they are {', '.join(SLOTS)}")
    if re.search(r"[}*][{*]", text) or len(slots) + text.count("*") > 5:
        raise ValueError("give at most five roles or stars, with some text between each two")
    return text


Pattern = Annotated[str, AfterValidator(_pattern)]
Names = Annotated[
    list[str], BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
]
NewName = Annotated[str, Field(pattern=r"\S")]


def unknown_setting(key: str, known: Collection[str]) -> str:
    (nearest,) = difflib.get_close_matches(key.lower(), known, 1, 0)
    return f"unknown setting '{key}'; did you mean '{nearest}'?"


class SettingsTable(BaseModel):
    """A TOML table in which an unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown_setting(key, cls.model_fields))
        return given


class Exclusion(BaseModel):
    """Rows that match every given label are kept and reported, but not fitted.

    A key that is no role is the header of a column.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, extra="allow")

    reason: Annotated[str, AfterValidator(without_domains)]
    panelist: Annotated[str, AfterValidator(lambda label: person(label)[0])] | None = None
    product: str | None = None
    session: str | None = None
    replicate: str | None = None
    attribute: str | None = None
    batch: str | None = None

    @property
    def labels(self) -> dict[str, str]:
        return self.model_dump(exclude={"reason", *self.cells}, exclude_none=True)

    @property
    def cells(self) -> dict[str, list[str]]:
        """By header, the values of which a row must have one."""
        return {
            header: list(map(str, given if isinstance(given, list) else [given]))
            for header, given in (self.model_extra or {}).items()
        }

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.labels or self.cells):
            raise ValueError("say what to exclude, such as a panelist or a session")
        return self


def _one_label_each(given: Any) -> Any:
    """An exclusion that lists several panelists, or the like, stands for one of each."""
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        return given
    spread = []
    for each in given:
        lists = {
            k: v for k, v in each.items() if isinstance(v, list) and k in Exclusion.model_fields
        }
        spread += [each | dict(zip(lists, one, strict=True)) for one in product(*lists.values())]
    return spread


class Columns(SettingsTable):
    """The header that fills each role, where the usual names do not apply."""

    panelist: str | list[str] | None = None
    product: str | list[str] | None = None
    session: str | list[str] | None = None
    replicate: str | None = None
    position: str | None = None
    attribute: str | None = None
    score: str | None = None
    product_a: str | list[str] | None = None
    product_b: str | list[str] | None = None
    answer: str | list[str] | None = None
    correct: str | list[str] | None = None
    time: str | None = None
    batch: str | None = None
    pair: str | None = None
    count: str | None = None
    segment: str | None = None


class Layout(SettingsTable):
    """Where the roles are, if they are not columns, and which tables hold the data."""

    headers: Pattern | None = None
    paths: Pattern | None = None
    sheets: Names = []
    skip: Names = []
    skip_rows: dict[str, list[int]] = {}
    quotes: bool = True
    fill_down: list[
        Literal["panelist", "product", "session", "replicate", "batch", "pair", "split"]
    ] = []


class Rename(SettingsTable):
    """New names for labels. Labels that get one name are merged."""

    product: dict[str, NewName] = {}
    attribute: dict[str, NewName] = {}
    panelist: dict[str, NewName] = {}
    session: dict[str, NewName] = {}


@dataclass(frozen=True)
class Origin:
    """Where a study's settings come from. Only reading knows it."""

    own: frozenset[str] = frozenset()
    """The keys that the study itself gives."""
    general: frozenset[str] = frozenset()
    """The keys that it takes from a lab.toml which does not say what kind they are for."""
    withheld: Mapping[str, Any] = field(default_factory=dict)
    """The defaults in lab.toml that it could use, but that may be meant for other studies."""


class StudySettings(SettingsTable):
    """The settings of every kind of study. docs/settings.md explains them."""

    UNUSED: ClassVar[tuple[str, ...]] = ()
    """Inherited settings that a kind has no use for."""
    NOT_FROM_LAB: ClassVar[tuple[str, ...]] = ()
    """Settings that lab.toml gives a kind only in that kind's own table."""

    kind: str | None = None
    panel: str | None = None
    date: Annotated[Date | None, STUDY_ONLY] = None
    split: Annotated[Names | None, STUDY_ONLY] = None
    day_first: bool | None = None
    missing: Names = []
    labels: dict[str, float] = {}
    ignore: list[str] = []
    attributes: list[str] = []
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    seed: int = Field(default=1, ge=0, lt=2**31 - 100)
    columns: Columns = Columns()
    layout: Layout = Layout()
    rename: Rename = Rename()
    exclude: Annotated[list[Exclusion], BeforeValidator(_one_label_each), STUDY_ONLY] = []
    _origin: Origin = PrivateAttr(default_factory=Origin)

    @property
    def origin(self) -> Origin:
        return self._origin

    def with_origin(self, origin: Origin) -> Self:
        copy = self.model_copy()
        copy._origin = origin
        return copy

    def spelt_out(self, labels: Mapping[str, Collection[str]]) -> Self:
        """These settings with each wildcard replaced by the study's labels, given by role."""
        return self


class ScoredSettings(StudySettings):
    """The settings of studies whose answers are scores."""

    MARGIN_SHARE: ClassVar[float] = 0.05

    scale: Range | None = None
    scales: dict[str, Range] = {}
    margin: float | None = Field(default=None, gt=0)
    score_margin: Annotated[float | None, STUDY_ONLY] = Field(default=None, gt=0)
    blank: float | None = None

    def scale_of(self, attribute: str) -> tuple[float, float] | None:
        return self.scales.get(attribute, self.scale)

    def margin_of(self, attribute: str) -> float | None:
        """In score units: the one that is given, or else a share of the scale, if that is."""
        scale = self.scale_of(attribute)
        default = self.MARGIN_SHARE * (scale[1] - scale[0]) if scale else None
        return self.margin or self.score_margin or default

    def margins(self, scores: pl.DataFrame) -> dict[str, float | None]:
        return {name: self.margin_of(name) for name in sorted(scores["attribute"].unique())}

    def similarity_margin(self, attribute: str, observed_range: float) -> float:
        """Scores span no more than their scale, so this is never wider than the scale's margin."""
        return self.margin_of(attribute) or self.MARGIN_SHARE * observed_range

    def similarity_margins(self, scores: pl.DataFrame) -> dict[str, float]:
        span = float(max(scores["score"].unique()) - min(scores["score"].unique()))
        return {name: self.similarity_margin(name, span) for name in scores["attribute"].unique()}

    def comparable(self, scores: pl.DataFrame) -> pl.DataFrame:
        """Those scores whose means can be compared between products."""
        return scores

    def controls(self, products: Collection[str]) -> list[str]:
        """Those of the products that others are judged against."""
        return []

    def spiked(self, products: Collection[str]) -> dict[str, str]:
        """Those of the products that hold a known defect, each with its attribute."""
        return {}

    def may_decide(self, column: str, products: Collection[str]) -> bool:
        """Whether leaving this column out could pass a product, so that the user must say."""
        return False

    def spelt_out(self, labels: Mapping[str, Collection[str]]) -> Self:
        if not self.scales:
            return self
        found = matches(self.scales, labels.get("attribute", ()))
        return self.model_copy(update={"scales": {a: self.scales[n] for a, n in found.items()}})


class Schedule(SettingsTable):
    """When the nightly run starts. Dagster judges whether these are valid."""

    cron: str = "0 2 * * *"
    timezone: str = "UTC"


class Notify(SettingsTable):
    """Where word is sent. The addresses hold secrets, so they are never shown."""

    urls: Names = Field(default=[], repr=False)


class LabSettings(SettingsTable):
    """The lab's own settings, and the defaults for its studies."""

    schedule: Schedule = Schedule()
    notify: Notify = Notify()
    settle_seconds: float = Field(default=20, ge=0)
    fit_minutes: float = Field(default=20, gt=0)
    aliases: dict[str, str | dict[str, str]] = {}
    """From a code to the person's name in histories; a table holds those of one panel."""
    study_defaults: dict[str, Any] = {}
    """All else in lab.toml, as it is written."""

    def aliases_of(self, panel: str) -> dict[str, str]:
        own = self.aliases.get(panel)
        shared = {code: name for code, name in self.aliases.items() if isinstance(name, str)}
        direct = shared | (own if isinstance(own, dict) else {})

        def last(code: str) -> str:
            """A code that was changed twice leads to the latest one."""
            seen = [code]
            while seen[-1] in direct and direct[seen[-1]] not in seen:
                seen.append(direct[seen[-1]])
            return min(seen[seen.index(direct[seen[-1]]) :]) if seen[-1] in direct else seen[-1]

        return {code: last(code) for code in direct}
