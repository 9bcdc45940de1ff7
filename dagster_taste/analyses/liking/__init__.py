"""A consumer test: which product is liked best, and what should change."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.report.scored import SCORE_DIFFERENCE
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables
from .settings import ConsumerSettings


class Liking(Analysis[ConsumerSettings]):
    settings = ConsumerSettings
    tables = declared_in(tables)
    measures = (SCORE_DIFFERENCE, headlines.SHARE_DIFFERENCE)

    def run(self, study: Study[ConsumerSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[ConsumerSettings]) -> Report:
        from .report import report

        return report(published)
