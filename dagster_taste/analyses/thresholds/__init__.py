"""From which concentration people notice a substance."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.settings import StudySettings
from dagster_taste.study import Results, Study
from . import report, statistics
from .tables import THRESHOLDS


class Thresholds(Analysis[StudySettings]):
    settings = StudySettings
    tables = (THRESHOLDS,)

    def run(self, study: Study[StudySettings], earlier: Tables) -> Results:
        return statistics.best_estimates(study.included)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return report.headlines(tables)

    def report(self, published: Published[StudySettings]) -> Report:
        return report.report(published.tables)
