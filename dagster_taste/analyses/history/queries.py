"""What a panel's history is built from, and its page is drawn from, as SQL."""

from dagster_taste.analyses.classical.tables import MAM_ANOVA
from dagster_taste.analyses.lots.tables import CONTROL_COMPARISONS, LOT_DECISIONS
from dagster_taste.analyses.profiling.tables import (
    ATTRIBUTE_MEASUREMENTS,
    PANELIST_ATTRIBUTES,
    PANELIST_MEASUREMENTS,
)
from dagster_taste.analyses.qualification.tables import DEFECT_COUNTS, PANELIST_QUALIFICATION
from dagster_taste.tables.history import HISTORY_TABLES

MEMBERS = f"""
SELECT study, panel, date FROM main.studies
WHERE panel IS NOT NULL AND date IS NOT NULL
AND study IN (
    SELECT study FROM main.{PANELIST_MEASUREMENTS.name}
    UNION SELECT study FROM main.{LOT_DECISIONS.name}
    UNION SELECT study FROM main.{PANELIST_QUALIFICATION.name}
    UNION SELECT study FROM main.targets WHERE role = 'target'
)
"""
# Of studies of one day with the very same scores, the one that was published last.
_ONE_OF_EACH = """
WITH own AS (SELECT study, date, series, published_at FROM main.studies WHERE {ours}),
twins AS (SELECT study FROM own QUALIFY count(*) OVER (PARTITION BY date, series) > 1),
sums AS (
    SELECT study, sum(hash(panelist, product, attribute, score)) AS rows
    FROM main.scores SEMI JOIN twins USING (study) GROUP BY study UNION ALL
    SELECT study, sum(hash(panelist, product_a, answer))
    FROM main.judgements SEMI JOIN twins USING (study) GROUP BY study
)
SELECT study, date, series FROM own LEFT JOIN sums USING (study)
QUALIFY rows IS NULL
OR row_number() OVER (PARTITION BY date, series, rows ORDER BY published_at DESC, study) = 1
"""
_OURS = f"study IN (SELECT study FROM ({MEMBERS}) WHERE panel = $panel)"
_UNCOUNTED = (
    f"study IN (SELECT study FROM ({MEMBERS}) ANTI JOIN counted USING (study) WHERE panel = $panel)"
)
RECORDS = {
    "studies": _ONE_OF_EACH.format(ours=_OURS),
    "measurements": f"""
        SELECT m.*, p.discrimination NOTNULL AND verdict <> 'unknown' AS judged
        FROM main.{PANELIST_MEASUREMENTS.name} m
        JOIN main.panelist_performance p USING (study, panelist) WHERE {_OURS}""",
    "slopes": f"SELECT * FROM main.{ATTRIBUTE_MEASUREMENTS.name} WHERE {_OURS}",
    # With a row of zeros for whoever was not served what most people were.
    "defects": f"""
        SELECT * FROM (SELECT study, panelist FROM main.{PANELIST_QUALIFICATION.name} WHERE {_OURS})
        JOIN (
            SELECT study, attribute, 2 * count(*) FILTER (spikes > 0) > any_value(people) AS usual
            FROM main.{DEFECT_COUNTS.name} JOIN (
                SELECT study, count(*) AS people
                FROM main.{PANELIST_QUALIFICATION.name} GROUP BY ALL
            ) USING (study) GROUP BY ALL
        ) USING (study) LEFT JOIN main.{DEFECT_COUNTS.name} USING (study, panelist, attribute)""",
    "limits": f"SELECT study, name, value FROM main.limits WHERE name <> 'margin' AND {_OURS}",
    "means": f"""
        WITH margins AS (
            SELECT study, series, attribute, value AS margin FROM main.limits
            JOIN main.studies USING (study) WHERE name = 'margin' AND {_OURS} AND study IN (
                SELECT study FROM main.product_differences WHERE measure = 'score_difference'
            )
        ), returning_products AS (
            SELECT study, product, attribute, margin FROM main.product_means
            JOIN margins USING (study, attribute) WHERE n > 0
            QUALIFY count(*) OVER (PARTITION BY series, product, attribute) > 1
        )
        SELECT study, panelist, product, attribute, margin, low AS target_lo, high AS target_hi,
            round(avg(score), 9) AS mean
        FROM main.scores JOIN returning_products USING (study, product, attribute)
        LEFT JOIN main.targets USING (study, product, attribute)
        WHERE excluded IS NULL AND role IS DISTINCT FROM 'spike' GROUP BY ALL""",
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
PAGE_SOURCES = {table.name: table.name for table in HISTORY_TABLES if "date" in table.schema} | {
    "lots": f"{CONTROL_COMPARISONS.name} JOIN {LOT_DECISIONS.name} USING (study, product) {_DATED}",
    "flags": f"(FROM panelist_performance WHERE verdict = 'flag') {_DATED}",
    "roster": "(SELECT *, last_tasted AS date, '' AS study FROM panelist_standing)",
    "studies": "studies SEMI JOIN taste.histories USING (study)",
}
