"""The three-way ANOVA, and the Mixed Assessor Model, which splits its panelist × product term."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .linear import Factors, Squares

Row = dict[str, Any]
_NO_TEST = Squares(0, 0)


def mam_anova(factors: Factors) -> Iterator[Row]:
    left, level, product = factors.residual, factors.level, factors.product
    additive, error = left(level, product), left(product)
    scaled = left(np.column_stack([level, factors.consensus]), product)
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


def mam_panelists(factors: Factors) -> Iterator[Row]:
    level, line = factors.level, np.column_stack([factors.level, factors.consensus])
    beyond_products = factors.y - factors.consensus
    levels = {name: beyond_products[rows].mean() for name, rows in factors.panelists.items()}
    mean_level, panel_error = np.mean(list(levels.values())), factors.residual(factors.product)
    for panelist, rows in factors.panelists.items():
        error = factors.own_residual(rows, factors.product)
        products = factors.own_residual(rows, level) - error
        disagreement = factors.own_residual(rows, line) - error
        x = factors.consensus[rows] - factors.consensus[rows].mean()
        spread = x @ x if products.df > disagreement.df else np.nan
        slope = (x @ factors.y[rows] if products.ss else 0) / spread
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


def panel_anova(factors: Factors) -> dict[str, float]:
    """Each term's squares are what it adds to all the terms that do not contain it."""
    left, product, session, cell = factors.residual, factors.product, factors.session, factors.cell
    both = np.hstack([product, session])
    error = left(both, cell)
    product_panelist, panelist_session = left(session, cell) - error, left(product, cell) - error
    tests = {
        "product_p": (left(session) - left(session, product), product_panelist),
        "panelist_p": (left(None, cell) - left(factors.level, cell), error),
        "session_p": (left(product) - left(product, session), panelist_session),
        "product_panelist_p": (product_panelist, error),
        "product_session_p": (left(both) - error, error),
        "panelist_session_p": (panelist_session, error),
    }
    p_values = {name: term.against(against)[1] for name, (term, against) in tests.items()}
    return p_values | {"residual_sd": np.sqrt(error.mean)}
