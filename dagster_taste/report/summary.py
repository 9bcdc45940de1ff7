"""A study's outcome in plain words: who needs attention, and which products differ."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from dagster_taste.study import Finding, listed

Row = dict[str, Any]

_MOST_LINES = 5
_MOST_FLAGGED = 8
_MOST_ERRORS = 10


def located(finding: Finding) -> str:
    """The finding's message, led by its file and row unless it names them itself."""
    row = None if finding.source_row is None else f"row {finding.source_row}"
    place = [part for part in (finding.source_file, row) if part]
    if all(part.casefold() in finding.message.casefold() for part in place):
        return finding.message
    return f"{', '.join(place)}: {finding.message}"


def summarise(tables: Mapping[str, pl.DataFrame]) -> list[str]:
    """Lines about one study, from its rows of the published tables. Details are indented."""
    record = tables["studies"].row(0, named=True)
    findings = [Finding(**row) for row in tables["findings"].iter_rows(named=True)]
    if record["status"] != "published":
        return _setback(record, findings)
    return [
        *panel_lines(tables["panelist_performance"]),
        *alert_lines(tables["panelist_history"]),
        *product_lines(tables["product_differences"]),
        *_cautions(findings),
    ]


def product_lines(differences: pl.DataFrame, rest_in: str = "product_differences") -> list[str]:
    return [
        *_profile_differences(differences.filter(pl.col("attribute").is_not_null()), rest_in),
        *_trial_differences(differences.filter(pl.col("attribute").is_null()), rest_in),
    ]


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def _details(lines: Sequence[str], table: str, most: int = _MOST_LINES) -> list[str]:
    rest = [f"… and {len(lines) - most} more, in {table}."] if len(lines) > most else []
    return [f"  {line}" for line in [*lines[:most], *rest]]


def _setback(record: Row, findings: Sequence[Finding]) -> list[str]:
    if record["status"] == "blocked":
        errors = [located(finding) for finding in findings if finding.severity == "error"]
        lines = ["Nothing was fitted. To fix:", *_details(errors, "findings", _MOST_ERRORS)]
    else:
        lines = [*record["message"].splitlines(), "The next run will try again."]
    if record["stale"]:
        when = f"{record['published_at']:%Y-%m-%d %H:%M} UTC"
        lines.append(f"The results published on {when} are kept, marked stale.")
    return lines


def alert_lines(history: pl.DataFrame, most: int = _MOST_LINES) -> list[str]:
    alerts = history.select("panelist", "alert").drop_nulls().sort("panelist").rows()
    if not alerts:
        return []
    return [
        f"History: {counted(len(alerts), 'panelist')} did worse than in their own past.",
        *_details([f"Panelist {who}: {alert}" for who, alert in alerts], "panelist_history", most),
    ]


def _cautions(findings: Sequence[Finding]) -> list[str]:
    warnings = [located(finding) for finding in findings if finding.severity == "warning"]
    notes = sum(finding.severity == "note" for finding in findings)
    return [
        *(["Warnings:", *_details(warnings, "findings")] if warnings else []),
        *([f"{counted(notes, 'note')} in findings."] if notes else []),
    ]


def panel_lines(performance: pl.DataFrame, most: int = _MOST_FLAGGED) -> list[str]:
    if performance.is_empty():
        return []
    by_code = [pl.col("panelist").cast(pl.Int64, strict=False), pl.col("panelist")]
    flagged, watched, unknown = (
        performance.filter(pl.col("verdict") == verdict).sort(by_code)
        for verdict in ("flag", "watch", "unknown")
    )
    panel = counted(performance.height, "panelist")
    if flagged.is_empty():
        lines = [f"Panel: none of {panel} is flagged."]
    else:
        verb = "needs" if flagged.height == 1 else "need"
        lines = [f"Panel: {flagged.height} of {panel} {verb} attention."]
    reasons = [
        f"Panelist {who}: {why}" for who, why in flagged.select("panelist", "reasons").rows()
    ]
    lines += _details(reasons, "panelist_performance", most)
    for label, group in (("Worth watching", watched), ("Too little data to judge", unknown)):
        if not group.is_empty():
            lines.append(f"  {label}: {listed(group['panelist'], 10)}.")
    return lines


def _profile_differences(differences: pl.DataFrame, rest_in: str) -> list[str]:
    if differences.is_empty():
        return []
    verdict = pl.col("verdict")
    different = differences.filter(verdict == "different")
    attributes = counted(differences["attribute"].n_unique(), "attribute")
    if different.is_empty():
        lines = [f"Products: no pair is shown to differ on any of {attributes}."]
    else:
        lines = [
            f"Products: they differ on {different['attribute'].n_unique()} of {attributes}. "
            "The widest gaps, with 95% intervals:"
        ]
        widest = different.sort(
            -pl.col("estimate").abs(), "attribute", "product_a", "product_b"
        ).unique("attribute", keep="first", maintain_order=True)
        lines += _details([_gap(row) for row in widest.to_dicts()], rest_in)

    pairs = differences.group_by("product_a", "product_b", maintain_order=True).agg(
        apart=(verdict == "different").any(), alike=(verdict == "similar").all()
    )
    for label, group in (
        ("Similar on every attribute", pairs.filter("alike")),
        (
            "Too little evidence to call different or similar",
            pairs.filter(apart=False, alike=False),
        ),
    ):
        if not group.is_empty():
            named = (f"{a} vs {b}" for a, b in group.select("product_a", "product_b").rows())
            lines.append(f"  {label}: {listed(named)}.")
    similar = differences.filter(verdict == "similar").height
    undecided = differences.height - different.height - similar
    lines.append(
        f"  Of {counted(differences.height, 'comparison')}: {different.height} different, "
        f"{similar} similar, {undecided} inconclusive"
        + (" (the data cannot tell)." if undecided else ".")
    )
    return lines


def _gap(row: Row) -> str:
    high, low = row["product_a"], row["product_b"]
    gap, lo, hi = row["estimate"], row["lo"], row["hi"]
    if gap < 0:
        high, low, gap, lo, hi = low, high, -gap, -hi, -lo
    digits = 1 if gap >= 1 else 2
    return (
        f"{row['attribute']}: {high} is {gap:.{digits}f} above {low} "
        f"({lo:.{digits}f} to {hi:.{digits}f})."
    )


def _trial_differences(differences: pl.DataFrame, rest_in: str) -> list[str]:
    if differences.is_empty():
        return []
    rows = sorted(differences.to_dicts(), key=lambda row: row["verdict"] != "different")
    return ["Products:", *_details([_trial_pair(row) for row in rows], rest_in, 8)]


def _trial_pair(row: Row) -> str:
    a, b = row["product_a"], row["product_b"]
    pair = f"{a} vs {b}" if a and b else "The two products"
    if row["verdict"] == "inconclusive":
        answer = "inconclusive; the data cannot tell whether they differ"
    elif row["verdict"] == "different" and row["measure"] == "preference_share":
        answer = f"{a if row['estimate'] > 0.5 else b} is preferred"
    else:
        answer = row["verdict"]
    evidence = "" if row["estimate"] is None else f" {_EVIDENCE[row['measure']](row)}."
    return f"{pair}: {answer}.{evidence}"


def _interval(row: Row, form: str) -> str:
    if row["lo"] is None or row["hi"] is None:
        return ""
    return f" (95% interval {row['lo']:{form}} to {row['hi']:{form}})"


_EVIDENCE: dict[str, Callable[[Row], str]] = {
    "preference_share": lambda row: (
        f"An estimated {row['estimate']:.0%} choose {row['product_a']}{_interval(row, '.0%')}"
    ),
    "p_different": lambda row: f"The probability that they differ is {row['estimate']:.1%}",
    "d_prime": lambda row: f"d′ is {row['estimate']:.2f}{_interval(row, '.2f')}",
}
