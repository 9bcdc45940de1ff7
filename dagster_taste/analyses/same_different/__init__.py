"""A same/different trial: which products taste alike."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables
from .settings import SameDifferentSettings


class SameDifferent(Analysis[SameDifferentSettings]):
    settings = SameDifferentSettings
    tables = declared_in(tables)
    measures = (headlines.MEASURE,)

    def run(self, study: Study[SameDifferentSettings], earlier: Tables) -> Results:
        from .model import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[SameDifferentSettings]) -> Report:
        from .report import report

        return report(published)
