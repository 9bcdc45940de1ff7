"""What a page is made of, and how it becomes one HTML file that asks nothing of the network."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import Any, Literal

import jinja2
import polars as pl

Tables = Mapping[str, pl.DataFrame]
Tone = Literal["good", "caution", "bad", "plain"]
TONES: dict[str, Tone] = {"ok": "good", "watch": "caution", "flag": "bad", "unknown": "plain"}
DECISIONS: dict[str, Tone] = {"reject": "bad", "retest": "caution", "accept": "good"}

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


@dataclass(frozen=True)
class Control:
    """Keeps the rows with the chosen value of `column`, in each dataset that has that column."""

    column: str
    label: str
    slider: bool = False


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


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Figure | Listing | str | None]

    @property
    def shown(self) -> list[Figure | Listing | str]:
        return [b for b in self.blocks if b and not (isinstance(b, Listing) and not b.rows)]


@dataclass(frozen=True)
class Answer:
    """A question that a page opens with. One with a `topic` is in the terminal's summary too."""

    question: str
    headline: str
    tone: Tone = "plain"
    details: Sequence[str] = ()
    notes: Sequence[str] = ()
    """They follow the details, and are never cut short."""
    topic: str | None = None
    table: str | None = None
    """The published table that it sums up."""


@dataclass(frozen=True)
class Measure:
    """What `product_differences` estimates: its name there, its title and its number format."""

    name: str
    title: str
    form: str
    neutral: float
    directed: bool = False
    """Whether it lies on the other side of `neutral` when the two products change places."""


@dataclass(frozen=True)
class Page:
    title: str
    facts: Sequence[str]
    answers: Sequence[Answer] = ()
    sections: Sequence[Section] = field(default_factory=list)
    stale: str | None = None


@dataclass(frozen=True)
class Published:
    """What a report is drawn from. `trends` has each panelist's history up to this study."""

    study: str
    tables: Tables
    settings: Any
    trends: pl.DataFrame


@dataclass(frozen=True)
class Report:
    """A kind's part of a study's report, and any further pages, by path."""

    sections: Sequence[Section]
    method: str
    pages: Iterable[tuple[str, Page]] = ()


def render(page: Page) -> str:
    sections = [section for section in page.sections if section.shown]
    drawn = any(isinstance(block, Figure) for section in sections for block in section.blocks)
    scripts, allowed = _scripts() if drawn else ((), "'none'")
    return TEMPLATES.get_template("page.html").render(
        page=page, sections=sections, scripts=scripts, allowed=allowed
    )


@cache
def _scripts() -> tuple[tuple[str, ...], str]:
    """Vega and our own script, and the checksums by which the page's policy allows only them."""
    import altair as alt
    import vl_convert

    scripts = (
        vl_convert.javascript_bundle(vl_version=alt.SCHEMA_VERSION.rpartition(".")[0]),  # type: ignore[call-arg]
        (resources.files(__package__) / "templates" / "charts.js").read_text(encoding="utf-8"),
    )
    checksums = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    return scripts, " ".join(f"'sha256-{checksum}'" for checksum in checksums)
