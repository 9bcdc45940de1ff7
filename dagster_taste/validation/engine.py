"""Running a suite with Great Expectations, and wording its failures as findings."""

import copy
import threading
from typing import Any

import great_expectations as gx
import polars as pl
from great_expectations.data_context import project_manager
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from dagster_taste.rules import Rule, finding
from dagster_taste.study import Finding

_BORROWING = threading.Lock()
_SHOWN = 3


def run_suite(suite: list[dict[str, Any]], frames: dict[str, pl.DataFrame]) -> list[Finding]:
    """Runs each expectation on the frame that its `meta.frame` names. Findings keep that order.

    An empty frame has only its rows counted. A rule is silent if its `meta.unless` fails.
    """
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    # Great Expectations has one context for the whole process, which may be the user's.
    with _BORROWING:
        theirs = copy.copy(project_manager)
        try:
            context = gx.get_context(project_config=config, mode="ephemeral")
            return _run(context.data_sources.add_pandas("study"), suite, frames)
        finally:
            vars(project_manager).update(vars(theirs))


def _run(
    source: Any, suite: list[dict[str, Any]], frames: dict[str, pl.DataFrame]
) -> list[Finding]:
    by_rule = {expectation["meta"]["rule"]: expectation for expectation in suite}
    findings = {}
    for name in dict.fromkeys(expectation["meta"]["frame"] for expectation in by_rule.values()):
        frame = frames[name]
        expectations = [e for e in suite if e["meta"]["frame"] == name]
        if frame.is_empty():
            expectations = [e for e in expectations if not _columns(e)]
        if not expectations:
            continue
        columns = sorted({column for e in expectations for column in _columns(e)})
        # The index keeps the rows where no column is tested.
        tested = frame.with_row_index().select("index", *columns)
        definition = source.add_dataframe_asset(name).add_batch_definition_whole_dataframe(name)
        outcome = definition.get_batch({"dataframe": tested.to_pandas()}).validate(
            gx.ExpectationSuite(name=name, expectations=expectations),
            result_format={"result_format": "SUMMARY", "partial_unexpected_count": _SHOWN},
        )
        for result in outcome.results:
            if not result.success:
                assert result.expectation_config is not None
                rule = (result.expectation_config.meta or {})["rule"]
                if not result.result:
                    raise RuntimeError(f"Rule {rule} could not run: {result.exception_info}")
                findings[rule] = _finding(by_rule[rule], result.result, frame)
    return [
        findings[rule]
        for rule, expectation in by_rule.items()
        if rule in findings and expectation["meta"].get("unless") not in findings
    ]


def _columns(expectation: dict[str, Any]) -> list[str]:
    return [name for key, name in expectation["kwargs"].items() if key.startswith("column")]


def _finding(expectation: dict[str, Any], result: dict[str, Any], frame: pl.DataFrame) -> Finding:
    rule, example = Rule.of_expectation(expectation), expectation["meta"]["example"]
    if "observed_value" in result:
        return finding(rule, places=example.format(observed=result["observed_value"]))
    count = result["unexpected_count"]
    rows = frame[result["partial_unexpected_index_list"]].to_dicts()
    examples = [example.format_map(row) for row in rows]
    if count > len(rows):
        examples.append(f"and {count - len(rows)} more")
    file, row = rows[0].get("source_file"), rows[0].get("source_row")
    return finding(rule, file=file, row=row, places="; ".join(examples))
