"""What a panel's history is built from, and its page is drawn from, as SQL."""

from dagster_taste.analyses.classical.tables import MAM_ANOVA
from dagster_taste.analyses.lots.tables import CONTROL_COMPARISONS, LOT_DECISIONS
from dagster_taste.analyses.profiling.tables import PANELIST_ATTRIBUTES, PANELIST_MEASUREMENTS
from dagster_taste.analyses.qualification.tables import PANELIST_QUALIFICATION
from dagster_taste.tables.history import HISTORY_TABLES

MEMBERS = f"""
SELECT study, panel, date FROM main.studies
WHERE panel IS NOT NULL AND date IS NOT NULL
AND study IN (
    SELECT study FROM main.{PANELIST_MEASUREMENTS.name}
    UNION SELECT study FROM main.{LOT_DECISIONS.name}
    UNION SELECT study FROM main.{PANELIST_QUALIFICATION.name}
)
"""
# Of studies of one day with the very same scores, the one that was published last.
_ONE_OF_EACH = """
WITH own AS (SELECT study, date, published_at FROM main.studies WHERE {ours}),
twins AS (SELECT study FROM own QUALIFY count(*) OVER (PARTITION BY date) > 1),
sums AS (
    SELECT study, sum(hash(panelist, product, attribute, score)) AS rows
    FROM main.scores SEMI JOIN twins USING (study) GROUP BY study UNION ALL
    SELECT study, sum(hash(panelist, product_a, answer))
    FROM main.judgements SEMI JOIN twins USING (study) GROUP BY study
)
SELECT study, date FROM own LEFT JOIN sums USING (study)
QUALIFY rows IS NULL OR row_number() OVER (PARTITION BY date, rows ORDER BY published_at DESC) = 1
"""
_OURS = f"study IN (SELECT study FROM ({MEMBERS}) WHERE panel = $panel)"
_UNCOUNTED = (
    f"study IN (SELECT study FROM ({MEMBERS}) ANTI JOIN counted USING (study) WHERE panel = $panel)"
)
RECORDS = {
    "studies": _ONE_OF_EACH.format(ours=_OURS),
    "measurements": f"SELECT * FROM main.{PANELIST_MEASUREMENTS.name} WHERE {_OURS}",
    "qualification": f"SELECT * FROM main.{PANELIST_QUALIFICATION.name} WHERE {_OURS}",
    # Counting goes through every score, so what the last history counted is kept.
    "servings": f"""
        FROM counted SEMI JOIN (FROM main.studies WHERE {_OURS}) USING (study) UNION ALL
        SELECT study, panelist, count(*) AS servings FROM (
            SELECT DISTINCT study, panelist, session, replicate, position, product, time
            FROM main.scores WHERE {_UNCOUNTED}
        ) GROUP BY ALL UNION ALL
        SELECT study, panelist, count(*) FROM main.judgements WHERE {_UNCOUNTED} GROUP BY ALL""",
    "attributes": f"""
        SELECT * FROM (
            SELECT study, attribute, median(noise) AS noise
            FROM main.{PANELIST_ATTRIBUTES.name} WHERE {_OURS} GROUP BY ALL
        ) FULL JOIN (
            SELECT study, attribute, f AS discrimination_f
            FROM main.{MAM_ANOVA.name} WHERE term = 'product' AND {_OURS}
        ) USING (study, attribute) FULL JOIN (
            SELECT study, attribute, avg((verdict = 'different')::INT) AS share_different
            FROM main.product_differences WHERE {_OURS}
            AND study IN (SELECT study FROM main.{PANELIST_MEASUREMENTS.name}) GROUP BY ALL
        ) USING (study, attribute)""",
}


_DATED = "JOIN (SELECT study, panel, date FROM studies) USING (study)"
PAGE_SOURCES = {table.name: table.name for table in HISTORY_TABLES} | {
    "lots": f"{CONTROL_COMPARISONS.name} JOIN {LOT_DECISIONS.name} USING (study, product) {_DATED}",
    "flags": f"(FROM panelist_performance WHERE verdict = 'flag') {_DATED}",
    "studies": "studies SEMI JOIN taste.histories USING (study)",
}
