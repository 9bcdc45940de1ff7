"""Which lots pass, in a profile with a control."""

from collections.abc import Iterable

from dagster_taste.analyses.contract import Analysis
from dagster_taste.report.page import Headline, Published, Report, Tables
from dagster_taste.study import Results, Study
from dagster_taste.tables.declaration import declared_in
from . import headlines, tables
from .settings import LotSettings


class Lots(Analysis[LotSettings]):
    settings = LotSettings
    tables = declared_in(tables)
    verdicts = (headlines.LOTS,)

    def applies(self, study: Study[LotSettings]) -> bool:
        return bool(study.settings.controls(study.included["product"].unique()))

    def run(self, study: Study[LotSettings], earlier: Tables) -> Results:
        from .decisions import analyse

        return analyse(study)

    def headlines(self, tables: Tables) -> Iterable[Headline]:
        return headlines.headlines(tables)

    def report(self, published: Published[LotSettings]) -> Report:
        from .report import report

        return report(published)
