"""How long each product keeps, in a study that has it at several ages."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.analyses.lots.settings import LotSettings
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables


class ShelfLife(Analysis[LotSettings]):
    settings = LotSettings
    tables = declared_in(tables)
    verdicts = (headlines.SHELF_LIVES,)

    def applies(self, study: Study[LotSettings]) -> bool:
        return study.included["time"].count() > 0

    def run(self, study: Study[LotSettings], earlier: Tables) -> Results:
        from .statistics import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[LotSettings]) -> Report:
        from .report import report

        return report(published)
