"""The Mixed Assessor Model, which splits panelist × product into scaling and disagreement."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dagster_taste.analysis.classical.linear import Layout, Squares

Row = dict[str, Any]
_NO_TEST = Squares(0, 0)


def mam_anova(layout: Layout) -> Iterator[Row]:
    left, level, product = layout.residual, layout.level, layout.product
    additive, error = left(level, product), left(product)
    scaled = left(np.column_stack([level, layout.consensus]), product)
    disagreement = scaled - error
    for term, squares, against in [
        ("panelist", left(None, product) - additive, additive - error),
        ("product", left(level) - additive, disagreement),
        ("scaling", additive - scaled, disagreement),
        ("disagreement", disagreement, error),
        ("error", error, _NO_TEST),
    ]:
        f, p = squares.against(against)
        yield {"term": term, "ss": squares.ss, "df": squares.df, "f": f, "p": p}


def mam_panelists(layout: Layout) -> Iterator[Row]:
    level, line = layout.level, np.column_stack([layout.level, layout.consensus])
    beyond_products = layout.y - layout.consensus
    levels = {name: beyond_products[rows].mean() for name, rows in layout.panelists.items()}
    mean_level, panel_error = np.mean(list(levels.values())), layout.residual(layout.product)
    for panelist, rows in layout.panelists.items():
        error = layout.own_residual(rows, layout.product)
        products = layout.own_residual(rows, level) - error
        disagreement = layout.own_residual(rows, line) - error
        x = layout.consensus[rows] - layout.consensus[rows].mean()
        spread = x @ x if products.df > disagreement.df else np.nan
        slope = (x @ layout.y[rows] if products.ss else 0) / spread
        f, p = products.against(error)
        yield {
            "panelist": panelist,
            "n": len(x),
            "level": levels[panelist] - mean_level,
            "discrimination_f": f,
            "discrimination_p": p,
            "scaling": slope,
            "scaling_p": Squares((slope - 1) ** 2 * spread, 1).against(disagreement)[1],
            "agreement_r": np.clip(slope * np.sqrt(spread / (products.ss or np.nan)), -1, 1),
            "disagreement_p": disagreement.against(error)[1],
            "repeatability_sd": np.sqrt(error.mean),
            "repeatability_p": error.against(panel_error - error)[1],
        }
