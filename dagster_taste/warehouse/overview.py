"""Every study in one query, for lists that must stay quick in a large lab."""

from typing import Any

from dagster_taste.lab.folder import Lab
from dagster_taste.warehouse.files import reading

_QUERY = """
SELECT * FROM studies
JOIN taste.fingerprints USING (study)
LEFT JOIN (
    SELECT study, count(*) AS panelists, count(*) FILTER (verdict = 'flag') AS flagged
    FROM panelist_performance GROUP BY study
) USING (study)
LEFT JOIN (
    SELECT study, count(*) AS comparisons, count(*) FILTER (verdict = 'different') AS different
    FROM product_differences GROUP BY study
) USING (study)
ORDER BY status = 'published', published_at DESC, study
"""


def overview(lab: Lab) -> list[dict[str, Any]]:
    """Each study's record and counts of verdicts: the unpublished first, then the newest."""
    with reading(lab) as connection:
        result = connection.sql(_QUERY)
        return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def flags(lab: Lab) -> list[tuple[str, str, str]]:
    """The study, the panelist and the reasons of every flag."""
    with reading(lab) as connection:
        return connection.sql(
            "SELECT study, panelist, coalesce(reasons, '') FROM panelist_performance "
            "WHERE verdict = 'flag' ORDER BY ALL"
        ).fetchall()
