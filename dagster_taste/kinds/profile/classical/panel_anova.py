"""The three-way ANOVA of product, panelist and session."""

import numpy as np

from dagster_taste.kinds.profile.classical.linear import Factors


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
