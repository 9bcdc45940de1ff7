"""Whether groups of people, such as two sites' panels or two age groups, find the same."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.settings import ScoredSettings
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import report, tables


class Segments(Analysis[ScoredSettings]):
    settings = ScoredSettings
    tables = declared_in(tables)

    def applies(self, study: Study[ScoredSettings]) -> bool:
        return study.included["segment"].drop_nulls().n_unique() > 1

    def run(self, study: Study[ScoredSettings], earlier: Tables) -> Results:
        from .statistics import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return report.headlines(tables)

    def report(self, published: Published[ScoredSettings]) -> Report:
        return report.report(published.tables)
