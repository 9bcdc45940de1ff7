"""The flagged panelists of every study."""

from dagster_taste.lab.folder import Lab
from dagster_taste.warehouse.files import reading


def flags(lab: Lab) -> list[tuple[str, str, str]]:
    """Study, panelist and reasons."""
    with reading(lab) as connection:
        return connection.sql(
            "SELECT study, panelist, coalesce(reasons, '') FROM panelist_performance "
            "WHERE verdict = 'flag' ORDER BY ALL"
        ).fetchall()
