"""What study.toml and lab.toml may say of any study. Each kind adds settings of its own."""

import codecs
import datetime
import difflib
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from dagster_taste.addresses import person, without_domains
from dagster_taste.dates import readings
from dagster_taste.spelling import matches

MARGIN_SHARE = 0.05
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


class SettingsTable(BaseModel):
    """A TOML table in which an unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                (nearest,) = difflib.get_close_matches(key.lower(), cls.model_fields, 1, 0)
                raise ValueError(f"unknown setting '{key}'; did you mean '{nearest}'?")
        return given


class Exclusion(SettingsTable):
    """Rows that match every given label are kept and reported, but not fitted."""

    reason: Annotated[str, AfterValidator(without_domains)]
    panelist: Annotated[str, AfterValidator(lambda label: person(label)[0])] | None = None
    product: str | None = None
    session: str | None = None
    replicate: str | None = None
    attribute: str | None = None
    batch: str | None = None

    @property
    def labels(self) -> dict[str, str]:
        return self.model_dump(exclude={"reason"}, exclude_none=True)

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.labels:
            raise ValueError("say what to exclude, such as a panelist or a session")
        return self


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


class Layout(SettingsTable):
    """Where the roles are, if they are not columns, and which tables hold the data."""

    headers: Pattern | None = None
    paths: Pattern | None = None
    sheets: Names = []
    skip: Names = []
    fill_down: list[Literal["panelist", "product", "session", "replicate", "batch", "pair"]] = []


class Rename(SettingsTable):
    """New names for labels. Labels that get one name are merged."""

    product: dict[str, NewName] = {}
    attribute: dict[str, NewName] = {}
    panelist: dict[str, NewName] = {}
    session: dict[str, NewName] = {}


class StudySettings(SettingsTable):
    """The settings that are not one kind's own. docs/input.md explains each."""

    kind: str | None = None
    panel: str | None = None
    date: Annotated[Date | None, STUDY_ONLY] = None
    scale: Range | None = None
    scales: dict[str, Range] = {}
    margin: float | None = Field(default=None, gt=0)
    score_margin: Annotated[float | None, STUDY_ONLY] = Field(default=None, gt=0)
    blank: float | None = None
    missing: Names = []
    labels: dict[str, float] = {}
    ignore: list[str] = []
    attributes: list[str] = []
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    seed: int = Field(default=1, ge=0, lt=2**31 - 100)
    columns: Columns = Columns()
    layout: Layout = Layout()
    rename: Rename = Rename()
    exclude: Annotated[list[Exclusion], STUDY_ONLY] = []

    def scale_of(self, attribute: str) -> tuple[float, float] | None:
        return self.scales.get(attribute, self.scale)

    def margin_of(
        self, attribute: str, observed_range: float, share: float = MARGIN_SHARE
    ) -> float:
        """In score units. By default it is a share of the scale's range, or else the scores'."""
        scale = self.scale_of(attribute)
        default = share * (scale[1] - scale[0] if scale else observed_range)
        return self.margin or self.score_margin or default

    def spiked(self, products: Collection[str]) -> dict[str, str]:
        """Those of the products that hold a known defect, each with its attribute."""
        return {}

    def spelt_out(self, labels: Mapping[str, Collection[str]]) -> Self:
        """These settings with each wildcard replaced by the study's labels, given by role."""
        if not self.scales:
            return self
        found = matches(self.scales, labels.get("attribute", ()))
        return self.model_copy(update={"scales": {a: self.scales[n] for a, n in found.items()}})


class Schedule(SettingsTable):
    """When the nightly run starts. Dagster judges whether these are valid."""

    cron: str = "0 2 * * *"
    timezone: str = "UTC"


class LabSettings(SettingsTable):
    """The lab's own settings. `analysis.settings` adds the defaults for its studies."""

    schedule: Schedule = Schedule()
    settle_seconds: float = Field(default=20, ge=0)
    fit_minutes: float = Field(default=20, gt=0)
    aliases: dict[str, str | dict[str, str]] = {}
    """From a code to the person's name in histories; a table holds those of one panel."""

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

    def study_defaults(self) -> dict[str, Any]:
        defaults = self.model_dump(exclude=set(LabSettings.model_fields), exclude_unset=True)
        # The lab's margin is in score units. As a share or a d′ it would mean something else.
        if "margin" in defaults:
            defaults["score_margin"] = defaults.pop("margin")
        return defaults
