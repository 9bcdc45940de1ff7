"""What a report opens with: can the data be used, who needs attention, which products differ."""

import polars as pl

from dagster_taste.report.page import Answer, Tables, Tone
from dagster_taste.report.summary import alert_lines, counted, located, panel_lines, product_lines
from dagster_taste.study import Finding

_USABLE = "Can this data be used?"
_MOST_WARNINGS = 4


def answers(tables: Tables) -> list[Answer]:
    """Stale results answer nothing about the latest files, so they stay out of the opening."""
    record = tables["studies"].row(0, named=True)
    findings = [Finding(**row) for row in tables["findings"].to_dicts()]
    if record["status"] == "blocked":
        errors = [located(finding) for finding in findings if finding.severity == "error"]
        headline = f"Not yet. Fix {counted(len(errors), 'problem')}, then run the study again."
        return [Answer(_USABLE, headline, "bad", errors)]
    if record["status"] == "failed":
        headline = "Not yet: the analysis failed. The next run will try again."
        return [Answer(_USABLE, headline, "bad", record["message"].splitlines())]
    performance = tables["panelist_performance"]
    return [
        _usable([located(finding) for finding in findings if finding.severity == "warning"]),
        *([panel_answer(performance)] if performance.height else []),
        *_changed(tables["panelist_history"]),
        product_answer(tables["product_differences"]),
    ]


def panel_answer(performance: pl.DataFrame) -> Answer:
    verdicts = set(performance["verdict"])
    tone: Tone = "bad" if "flag" in verdicts else "good" if verdicts == {"ok"} else "caution"
    headline, *details = (line.strip() for line in panel_lines(performance, performance.height))
    return Answer("Who needs attention?", _sentence(headline), tone, details)


def _changed(history: pl.DataFrame) -> list[Answer]:
    lines = [line.strip() for line in alert_lines(history, history.height)]
    return [Answer("Has anyone changed?", _sentence(lines[0]), "bad", lines[1:])] if lines else []


def product_answer(differences: pl.DataFrame) -> Answer:
    lines = product_lines(differences, "the tables") or ["Products: none could be compared."]
    headline, *details = (line.strip() for line in lines)
    if headline == "Products:":
        different = differences.filter(verdict="different").height
        verb = "is" if different == 1 else "are"
        several = f"{different} of {len(differences)} pairs {verb} shown to differ."
        headline = details.pop() if len(details) == 1 else several
    else:
        headline = _sentence(headline)
    decided = differences.filter(pl.col("verdict") != "inconclusive").drop_nulls("survives")
    if fragile := decided.filter(~pl.col("survives")).height:
        details.append(
            f"{fragile} of {counted(decided.height, 'verdict')} of different or similar would "
            "change without one of the panelists; the table of comparisons says who."
        )
    elif decided.height:
        details.append("No verdict of different or similar rests on any one panelist.")
    return Answer("Which products differ?", headline, "plain", details)


def _usable(warnings: list[str]) -> Answer:
    if not warnings:
        return Answer(_USABLE, "Yes. The data and the analysis passed every check.", "good")
    rest = len(warnings) - _MOST_WARNINGS
    more = [f"… and {rest} more, under Design findings."] if rest > 0 else []
    headline = f"Yes, with care: read {counted(len(warnings), 'warning')} first."
    return Answer(_USABLE, headline, "caution", [*warnings[:_MOST_WARNINGS], *more])


def _sentence(line: str) -> str:
    """A heading of the terminal's summary, without its topic."""
    text = line.partition(": ")[2]
    return text[:1].upper() + text[1:]
