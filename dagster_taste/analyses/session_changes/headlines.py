"""The warning that a product changed between sessions."""

from collections.abc import Iterator

from dagster_taste.report.cells import session_name
from dagster_taste.report.headlines import clipped
from dagster_taste.report.page import Headline, Tables
from dagster_taste.study import listed
from .tables import PRODUCT_CHANGES


def headlines(tables: Tables) -> Iterator[Headline]:
    changes = tables[PRODUCT_CHANGES.name]
    products = listed(changes["product"].unique(maintain_order=True))
    lines = [
        f"{row['product']}: {row['attribute']} {'rose' if row['change'] > 0 else 'fell'} by "
        f"{abs(row['change']):.1f} from {session_name(row['from_session'])} to "
        f"{session_name(row['to_session'])}."
        for row in changes.to_dicts()
    ]
    text = f"No: {products} changed between sessions. The means below average over that."
    question = "Did the products stay the same?"
    yield Headline(
        question, text, "caution", clipped(lines, 5), (), "Changes", PRODUCT_CHANGES.name
    )
