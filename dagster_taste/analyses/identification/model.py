"""An identification test, scored as a profile's spikes and controls are. It needs no sampler."""

import polars as pl

from dagster_taste.analyses.qualification.tables import PANELIST_QUALIFICATION
from dagster_taste.analyses.qualification.verdicts import qualification_tables, with_qualification
from dagster_taste.errors import FitError
from dagster_taste.study import Results, Study
from dagster_taste.tables.scored import PANELIST_PERFORMANCE, TARGETS
from .key import right_names
from .settings import IdentificationSettings


def analyse(study: Study[IdentificationSettings]) -> Results:
    rows, settings = study.included.with_row_index("serving"), study.settings
    if rows.is_empty():
        raise FitError("Every answer is excluded, so there is nothing to count.")
    right = right_names(rows["product_a"].unique().sort().to_list(), settings)
    rows = rows.with_columns(
        order="serving",
        attribute=pl.col("product_a").replace_strict(right, return_dtype=pl.String),
        named="answer",
    )
    correct, attribute = pl.col("correct"), pl.col("attribute")
    spikes = rows.drop_nulls("attribute").with_columns(
        spiked=True, is_spike=True, marked=correct, mistaken=~correct
    )
    clean = rows.filter(attribute.is_null()).drop("attribute")
    # A control is a chance to name any of the defects.
    defects = pl.concat(
        [spikes["attribute"], clean["answer"].drop_nulls().rename("attribute")]
    ).unique()
    controls = clean.join(defects.to_frame(), how="cross").with_columns(
        spiked=False, marked=attribute.eq_missing(pl.col("answer")), mistaken=False
    )
    tables = qualification_tables(
        pl.concat([spikes, controls], how="diagonal"),
        settings,
        "sample",
        needs_controls=False,
    )
    people = tables[PANELIST_QUALIFICATION.name]
    performance = with_qualification(
        PANELIST_PERFORMANCE.frame(people.select("panelist")), people, settings.limits
    )
    key = (
        {"product": s, "attribute": name, "role": "spike" if name else "control"}
        for s, name in right.items()
    )
    return Results(tables | PANELIST_PERFORMANCE.named(performance) | TARGETS.named(key))
