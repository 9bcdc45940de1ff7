"""Adding a revision to a study's record, inside the transaction that publishes it."""

import datetime
import getpass
import json
import os
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import polars as pl

from dagster_taste import kinds
from dagster_taste.lab.staging import StagedStudy
from dagster_taste.lab.warehouse.connection import Connection, literal
from dagster_taste.lab.warehouse.rows import insert, select
from dagster_taste.tables.revisions import DECISIONS, REVISIONS, SCORE_CHANGES

_SERVING = [
    "panelist",
    "session",
    "replicate",
    "time",
    "product",
    "attribute",
    "product_b",
    "batch",
]


def verdicts_query(by_code: bool = False) -> str:
    """Every verdict, as `decisions` has it. People have their aliases, unless `by_code`."""
    queries = []
    for each in kinds.verdicts():
        subject, rows = each.subject, f"main.{each.table.name}"
        if by_code and each.on_people:
            subject = "coalesce(code, panelist)"
            rows += " LEFT JOIN main.panelist_codes USING (study, panelist)"
        queries.append(
            f"SELECT study, {literal(each.topic)} AS topic, {subject} AS subject, "
            f"{each.verdict} AS verdict, reasons, "
            f"{each.verdict} = ANY({each.bad}::VARCHAR[]) AS bad FROM {rows}"
        )
    return " UNION ALL ".join(queries)


def begin_record(connection: Connection) -> None:
    """Makes revision 1 of the results that a release with no record has stored."""
    old = "FROM main.studies WHERE source IS NULL"
    connection.execute(f"""
        INSERT INTO main.decisions BY NAME
        SELECT 1 AS revision, * EXCLUDE (bad) FROM ({verdicts_query(by_code=True)})
        SEMI JOIN ({old}) USING (study);
        INSERT INTO main.revisions BY NAME
        SELECT study, study AS source, 1 AS revision, published_at, 'first' AS cause,
            (SELECT max(taste_version) FROM main.fit_diagnostics f WHERE f.study = s.study)
            AS taste_version
        FROM ({old}) s
        WHERE published_at IS NOT NULL OR study IN (SELECT study FROM main.decisions);
        UPDATE main.studies s SET source = study,
            revision = (SELECT max(revision) FROM main.revisions r WHERE r.study = s.study)
        WHERE source IS NULL
    """)


def stored_answers(connection: Connection, study: str) -> pl.DataFrame:
    """The study's scores or answers, alike for every kind, and by people's codes."""
    query = """
        SELECT * EXCLUDE (study, code) REPLACE (coalesce(code, panelist) AS panelist) FROM (
            SELECT study, panelist, session, replicate, time, product, attribute, score AS value
            FROM main.scores UNION ALL BY NAME
            SELECT study, panelist, session, product_a AS product, batch,
                coalesce(product_b, concentration::VARCHAR) AS product_b,
                count::DOUBLE AS value, coalesce(choice, answer, correct::VARCHAR) AS answer
            FROM main.judgements
        ) LEFT JOIN main.panelist_codes USING (study, panelist) WHERE study = ? ORDER BY ALL
    """
    return connection.sql(query, params=[study]).pl()


def add_revision(
    connection: Connection, staged: StagedStudy, before: pl.DataFrame | None, cause: str | None
) -> int | None:
    """Records what is now stored, and returns the new revision; None if nothing has changed.

    `before` are the `stored_answers` that it replaced, and `cause` serves where the record
    cannot tell.
    """
    study, made = staged.study.name, staged.provenance
    last = next(iter(select(connection, "revisions", study).sort("revision")[-1:].to_dicts()), {})
    revision = last.get("revision", 0) + 1
    query = f"SELECT * EXCLUDE (study, bad) FROM ({verdicts_query(by_code=True)}) WHERE study = ?"
    verdicts = connection.sql(f"{query} ORDER BY ALL", params=[study]).pl()
    changes = SCORE_CHANGES.frame()
    if before is not None and len(before):
        changes = score_changes(before, stored_answers(connection, study))
    new: dict[str, Any] = {
        "checksum": made.checksum or last.get("checksum"),
        "settings": made.settings or last.get("settings"),
        "taste_version": version("dagster-taste"),
    }
    earlier = select(connection, "decisions", study).filter(revision=revision - 1).drop("revision")
    same = set(earlier.rows()) == set(verdicts.rows()) and changes.is_empty()
    if same and new.items() <= last.items():
        revision -= 1
    else:
        files = sorted(staged.study.rows["source_file"].drop_nulls().unique())
        new |= {
            "revision": revision,
            "published_at": datetime.datetime.now(datetime.UTC).replace(tzinfo=None),
            "published_by": _user(),
            "cause": _cause(last, new, cause, len(changes) > 0),
            "files": json.dumps(files, ensure_ascii=False),
            "source": made.source or last.get("source") or study,
        }
        numbered = pl.lit(revision).alias("revision")
        frames = DECISIONS.named(verdicts.with_columns(numbered))
        frames |= SCORE_CHANGES.named(changes.with_columns(numbered)) | REVISIONS.named([new])
        insert(connection, study, frames)
    connection.execute("UPDATE main.studies SET revision = ? WHERE study = ?", [revision, study])
    return new.get("revision")


def _cause(last: dict[str, Any], new: dict[str, Any], hint: str | None, rescored: bool) -> str:
    if not last:
        return "first"
    if last["checksum"] is None:
        # An earlier release stored it, so the software is the one thing known to have changed.
        return hint or ("files" if rescored else "software")
    if last["checksum"] != new["checksum"]:
        return "files"
    return "settings" if last["settings"] != new["settings"] else hint or "software"


def _user() -> str:
    # A container's account may have no name.
    with suppress(KeyError, OSError):
        return os.environ.get("TASTE_USER") or getpass.getuser()
    return f"user {os.getuid()}"


def score_changes(before: pl.DataFrame, after: pl.DataFrame) -> pl.DataFrame:
    """From two sets of `stored_answers`. Equal rows cancel, and the rest are paired by serving."""

    def numbered(rows: pl.DataFrame, *by: str) -> pl.DataFrame:
        return rows.with_columns(nth=pl.int_range(pl.len()).over(*by))

    old, new = (numbered(rows, *before.columns) for rows in (before, after))
    removed, added = (
        numbered(one.join(other, on=old.columns, how="anti", nulls_equal=True), *_SERVING).rename(
            {"value": name, "answer": f"answer_{name}"}
        )
        for one, other, name in ((old, new, "before"), (new, old, "after"))
    )
    on = [*_SERVING, "nth"]
    both = removed.join(added, on=on, how="full", coalesce=True, nulls_equal=True)
    return SCORE_CHANGES.frame(both.sort(on))
