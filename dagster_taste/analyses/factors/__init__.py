"""What each factor does, where the products are combinations of several."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.settings import ScoredSettings
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import report, tables


class Factors(Analysis[ScoredSettings]):
    settings = ScoredSettings
    tables = declared_in(tables)

    def applies(self, study: Study[ScoredSettings]) -> bool:
        return bool(study.rows["factors"].count()) and not study.rows["time"].count()

    def run(self, study: Study[ScoredSettings], earlier: Tables) -> Results:
        from .statistics import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return report.headlines(tables)

    def report(self, published: Published[ScoredSettings]) -> Report:
        return report.report(published.tables)
