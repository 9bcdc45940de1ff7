"""What a page is made of, whatever it is about."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, Self

import polars as pl

from dagster_taste.study import Settings

Tables = Mapping[str, pl.DataFrame]
Tone = Literal["good", "caution", "bad", "plain"]


@dataclass(frozen=True)
class Control:
    """Keeps the rows with the chosen value of `column`, in each dataset that has that column."""

    column: str
    label: str
    slider: bool = False
    start: str | None = None


ATTRIBUTE = Control("attribute", "Attribute")
"""A page has one of these, for all of its charts."""


@dataclass(frozen=True)
class Figure:
    """Users' text goes in `data` only, so none of it is ever read as a field or an expression.

    The first dataset offers the controls' choices, in its own order.
    """

    title: str
    caption: str
    spec: dict[str, Any]
    data: Tables
    controls: Sequence[Control] = ()
    strips: "Strips | None" = None
    """The same in plain HTML, which a page prefers: the chart library adds a megabyte."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.data.values())))

    @property
    def payload(self) -> dict[str, Any]:
        floats = pl.col(pl.Float64)
        rounded = pl.when(floats.is_finite()).then(floats.round_sig_figs(5)).name.keep()
        return {
            "spec": self.spec,
            "controls": [vars(control) for control in self.controls],
            "data": [
                {"name": name, "columns": frame.columns, "rows": frame.with_columns(rounded).rows()}
                for name, frame in self.data.items()
            ],
        }


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = "plain"
    link: str | None = None


@dataclass(frozen=True)
class Listing:
    """A table. A folded one opens on a click, and prints only when it is open."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    folded: bool = False
    searched: bool = False


@dataclass(frozen=True)
class Comparison:
    """A table of whichever two products the reader picks, starting with those of the first row.

    A row has the places in `products` of the higher and the lower, a list with any attribute,
    and the remaining cells.
    """

    title: str
    caption: str
    header: Sequence[str]
    products: Sequence[str]
    rows: Sequence[Sequence[Any]]


class Strip(NamedTuple):
    """A dot at `value` on a bar from `lo` to `hi`, with strokes at `panel` and `limit`."""

    label: str
    note: str
    value: float | None
    lo: float | None = None
    hi: float | None = None
    panel: float | None = None
    limit: float | None = None
    tone: Tone = "plain"


@dataclass(frozen=True)
class Strips:
    """A chart in plain HTML. It needs no script, and its text does not shrink on a phone."""

    title: str
    caption: str
    rows: Sequence[Strip]
    folded: bool = False

    @cached_property
    def span(self) -> tuple[float, float]:
        values = [x for row in self.rows for x in row[2:7] if isinstance(x, int | float)] or [0]
        room = 0.05 * (max(values) - min(values)) or 1
        return min(values) - room, max(values) + room

    def marks(self, row: Strip) -> Iterator[tuple[str, int, int]]:
        """Each mark's name, left edge and width, in hundredths of the strip."""
        low, high = self.span
        for name, start, end in (
            ("bar", row.lo, row.hi),
            ("panel", row.panel, row.panel),
            ("limit", row.limit, row.limit),
            ("dot", row.value, row.value),
        ):
            if start is not None and end is not None:
                left, right = (round(100 * (x - low) / (high - low)) for x in (start, end))
                yield name, left, right - left


Element = Figure | Listing | Comparison | Strips | str


class Evidence(str):
    """A line that links to its evidence, with the page's controls set as `chosen` says."""

    chosen: dict[str, str]

    @classmethod
    def of(cls, text: str, **chosen: str | None) -> Self:
        line = cls(text)
        line.chosen = {column: value for column, value in chosen.items() if value}
        return line


class About(str):
    """A line about a panelist, and perhaps an attribute. Their name links to their own page."""

    who: str
    name: str
    chosen: dict[str, str]

    @classmethod
    def of(cls, who: str, text: str | None, attribute: str | None = None) -> Self:
        name = f"Panelist {who}"
        line = cls(f"{name}: {text}" if text else name)
        line.who, line.name = who, name
        line.chosen = {"panelist": who} | ({"attribute": attribute} if attribute else {})
        return line


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Element | None]
    topics: Sequence[str] = ()
    """Those of the headlines whose evidence it holds."""

    @property
    def shown(self) -> list[Element]:
        shown = (getattr(b, "strips", None) or b for b in self.blocks)
        return [b for b in shown if b and getattr(b, "rows", True)]


@dataclass(frozen=True)
class Headline:
    """A question that a page opens with. One with a `topic` is in the terminal's summary too."""

    question: str
    text: str
    tone: Tone = "plain"
    details: Sequence[str] = ()
    notes: Sequence[str] = ()
    """They follow the details, and are never cut short."""
    topic: str | None = None
    table: str | None = None
    """The published table that it sums up."""
    groups: Mapping[str, Sequence[About]] = field(default_factory=dict)
    """People under a heading. The terminal has only their names."""


@dataclass(frozen=True)
class Measure:
    """What `product_differences` estimates: its name there, its title and its number format."""

    name: str
    title: str
    form: str
    neutral: float
    directed: bool = False
    """Whether it lies on the other side of `neutral` when the two products change places."""
    higher: tuple[str, str] = ("Higher", "By")
    """If directed, the headers over the product that is ahead, and over how far."""


@dataclass(frozen=True)
class Page:
    title: str
    facts: Sequence[str]
    headlines: Sequence[Headline] = ()
    sections: Sequence[Section] = field(default_factory=list)
    stale: str | None = None
    upward: Sequence[Cell] = ()
    """Links to the pages that list this one."""
    people: Mapping[str, str] = field(default_factory=dict)
    """The path of each panelist's own page."""
    shares_attribute: bool = True
    """Whether one control sets the attribute for all charts. Else each has its own."""
    private: bool = False
    """Whether it is one person's, to be mailed and read on a phone."""


@dataclass(frozen=True)
class Published(Generic[Settings]):
    """What a report is drawn from. `trends` has each panelist's history up to this study."""

    study: str
    tables: Tables
    settings: Settings
    trends: pl.DataFrame


@dataclass(frozen=True)
class Report:
    """An analysis's part of a study's report, and any further pages, by path."""

    sections: Sequence[Section] = ()
    method: str = ""
    pages: Iterable[tuple[str, Page]] = ()
    people: Mapping[str, str] = field(default_factory=dict)
    """The path of each panelist's own page."""
    attribute: str | None = None
    """The one that matters most, at which charts start."""
    headlines: Sequence[Headline] = ()
    """Those that take more than the tables to work out, and so are in no summary."""

    def __or__(self, later: "Report") -> "Report":
        """The later analysis knows what the earlier one found, so its private pages serve."""
        private = later if later.people else self
        return Report(
            [*self.sections, *later.sections],
            f"{self.method} {later.method}".strip(),
            private.pages,
            private.people,
            self.attribute or later.attribute,
            [*self.headlines, *later.headlines],
        )
