"""A page as one HTML file that asks nothing of the network."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import resources
from importlib.metadata import version
from typing import Any

import jinja2
import polars as pl

from dagster_taste.atomic import replacing
from dagster_taste.cache import cache_folder
from dagster_taste.report.cells import in_order
from dagster_taste.report.page import ATTRIBUTE, Comparison, Figure, Page

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


def render(page: Page) -> str:
    sections = [section for section in page.sections if section.shown]
    blocks = [block for section in sections for block in section.shown]
    figures = [block for block in blocks if isinstance(block, Figure)]
    scripts = [_vega()] if figures else []
    if figures or any(isinstance(b, Comparison) or getattr(b, "searched", False) for b in blocks):
        scripts.append((resources.files(__package__) / "templates" / "page.js").read_text("utf-8"))
    # The page's policy allows only these.
    checksums = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    return TEMPLATES.get_template("page.html").render(
        page=page,
        sections=sections,
        drawn=bool(figures),
        shared=list(_shared(figures)) if page.shares_attribute else [],
        parts={
            topic: f"#part-{n}"
            for n, each in reversed(list(enumerate(sections, 1)))
            for topic in each.topics
        },
        scripts=scripts,
        allowed=" ".join(f"'sha256-{checksum}'" for checksum in checksums) or "'none'",
    )


def _shared(figures: list[Figure]) -> Iterator[dict[str, Any]]:
    """The page's attribute control, which offers all that any chart has."""
    column = ATTRIBUTE.column
    found = [
        (c, next(iter(f.data.values()))) for f in figures for c in f.controls if c.column == column
    ]
    # A panel's lots and its profiles may have no attribute in common.
    if found and set.intersection(*(set(rows[column]) for _, rows in found)):
        offered = pl.concat(rows.select(column) for _, rows in found).unique()
        control = found[0][0]
        yield {
            "control": vars(control) | {"start": control.start or found[0][1][column][0]},
            "values": in_order(offered, column)[column].to_list(),
        }


@cache
def _vega() -> str:
    """Bundling it takes seconds, so it is kept."""
    import altair as alt
    import vl_convert

    lite = alt.SCHEMA_VERSION.rpartition(".")[0]
    kept = cache_folder() / f"vega-{version('vl-convert-python')}-{lite}.js"
    with suppress(OSError):
        return kept.read_bytes().decode()
    bundle = vl_convert.javascript_bundle(vl_version=lite)  # type: ignore[call-arg]
    with suppress(OSError), replacing(kept) as draft:
        draft.write_bytes(bundle.encode())
    return bundle
